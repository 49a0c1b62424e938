package frame

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// skewed draws from an alphabet whose later bytes are rarer, the more so the higher the power.
func skewed(r *rand.Rand, n, alphabet int, power float64) []byte {
	src, first := make([]byte, n), r.IntN(257-alphabet)
	for i := range src {
		src[i] = byte(first + int(math.Pow(r.Float64(), power)*float64(alphabet)))
	}
	return src
}

func expectFrames(t *testing.T, src []byte) {
	t.Helper()
	hints := Hints{IsText: len(src)%2 == 0, Head: len(src) % 3 * len(src) / 3, Stride: len(src) % 5 / 3 * (len(src) % 41)}
	for _, appendFrame := range []func(dst, src []byte) []byte{hints.AppendCoded, hints.AppendMatched} {
		frame := appendFrame([]byte("before"), src)
		if got, err := library.DecodeAll(frame[len("before"):], nil); err != nil || !bytes.Equal(got, src) {
			t.Fatalf("%d bytes, %.20x..., came back as %d: %v", len(src), src, len(got), err)
		}
	}
}

var library, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))

// copies mixes noise and copies of what came before, each of up to so many bits of length.
func copies(r *rand.Rand, size, noiseBits, copyBits int) []byte {
	src := []byte{0}
	for len(src) < size {
		src = append(src, skewed(r, r.IntN(1<<r.IntN(noiseBits+1)), 200, 2)...)
		distance := 1 + r.IntN(min(len(src), 1<<r.IntN(20)))
		for range r.IntN(1 << r.IntN(copyBits+1)) {
			src = append(src, src[len(src)-distance])
		}
	}
	return src
}

func TestMatchesOfEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for i := range 300 {
		expectFrames(t, copies(r, 1<<r.IntN(19), i%18, 1+r.IntN(18)))
	}
}

// integers has a few other bytes, and then words that differ in so many bits, around a level that sometimes jumps.
func integers(r *rand.Rand, n, bits, jumpEvery int) []byte {
	src, level := skewed(r, r.IntN(1<<r.IntN(11)), 256, 1), r.Uint64()>>r.IntN(65)
	for range n {
		if r.IntN(jumpEvery) == 0 {
			level = r.Uint64() >> r.IntN(65)
		}
		src = binary.LittleEndian.AppendUint64(src, level^r.Uint64()>>(64-bits))
	}
	return src
}

func TestIntegersOfEveryWidth(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 14))
	for i := range 400 {
		expectFrames(t, integers(r, r.IntN(1<<r.IntN(17)), i%50, 1<<(4+r.IntN(14))))
	}
	src := integers(r, 8192, 20, 1<<30)
	if got, want := len(Hints{}.AppendCoded(nil, src)), len(fastest.EncodeAll(src, nil)); got > want {
		t.Errorf("they take %d bytes, against %d", got, want)
	}
}

// Sixteen digits take four bits each, and the lengths next to nothing.
func TestHashesOfOneLength(t *testing.T) {
	const hashes, digits = 9000, 32
	r, src := rand.New(rand.NewPCG(15, 16)), []byte("levels")
	for range hashes {
		src = fmt.Appendf(binary.LittleEndian.AppendUint32(src, digits), "%016x%016x", r.Uint64(), r.Uint64())
	}
	frame := Hints{Head: len("levels"), Stride: 4 + digits}.AppendCoded(nil, src)
	if got, err := library.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, src) || len(frame) > hashes*(digits+2)/2 {
		t.Errorf("%d bytes came back as %d from %d: %v", len(src), len(got), len(frame), err)
	}
}

func TestStringsOfEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(17, 18))
	for length := range longestRecord + 8 {
		src := skewed(r, r.IntN(700), 200, 1)
		hints := Hints{Head: len(src), Stride: lengthSize + length}
		for range r.IntN(1 << (7 + length%7)) {
			src = append(binary.LittleEndian.AppendUint32(src, uint32(length)), skewed(r, length, 1<<(length%9), 1)...)
		}
		if length%3 == 0 && len(src) > 0 { // the hint may be wrong
			src[r.IntN(len(src))]++
		}
		if got, err := library.DecodeAll(hints.AppendCoded(nil, src), nil); err != nil || !bytes.Equal(got, src) {
			t.Fatalf("%d bytes of strings of %d came back as %d: %v", len(src), length, len(got), err)
		}
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(copies(rand.New(rand.NewPCG(1, 1)), 500, 4, 6), uint8(1))
	f.Fuzz(func(t *testing.T, src []byte, times uint8) { expectFrames(t, bytes.Repeat(src, int(times))) })
}

func words(r *rand.Rand, size int) (src []byte) {
	vocabulary := bytes.Fields([]byte("leave the parcel with a neighbour if nobody is at home or call before noon, fragile"))
	for len(src) < size {
		src = append(append(src, vocabulary[r.IntN(len(vocabulary))]...), ' ')
	}
	return src
}

var fastest, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))

func TestMatchingIsAsGoodAsAnotherCoders(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	var codes, counter []byte
	for i := range 20_000 {
		codes, counter = fmt.Appendf(codes, "SKU-%06d", r.IntN(50_000)), binary.LittleEndian.AppendUint64(counter, uint64(i/3))
	}
	for name, src := range map[string][]byte{"words": words(r, 200_000), "copies": copies(r, 200_000, 4, 7), "codes": codes, "counter": counter} {
		got, want := len(Hints{}.AppendMatched(nil, src)), len(fastest.EncodeAll(src, nil))
		if got > want*105/100 {
			t.Errorf("%s take %d bytes, against %d", name, got, want)
		}
	}
}

// BenchmarkEncoder sets this encoder beside the library's fastest level, on pages of typical columns.
func BenchmarkEncoder(b *testing.B) {
	const size = 8 * largestBlock
	r := rand.New(rand.NewPCG(5, 6))
	var codes []byte
	for len(codes) < size {
		codes = fmt.Appendf(codes, "SKU-%06d", r.IntN(50_000))
	}
	peer, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithAllLitEntropyCompression(true))
	for _, column := range []struct {
		name string
		src  []byte
		ours func(dst, src []byte) []byte
	}{{"words", words(r, size), Hints{}.AppendMatched}, {"codes", codes, Hints{}.AppendMatched}, {"hex", skewed(r, size, 16, 1), Hints{}.AppendCoded}} {
		run := func(name string, appendFrame func(dst, src []byte) []byte) {
			b.Run(column.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(column.src)))
				var dst []byte
				for b.Loop() {
					dst = dst[:0]
					for page := range slices.Chunk(column.src, largestBlock) {
						dst = appendFrame(dst, page)
					}
				}
				b.ReportMetric(float64(len(column.src))/float64(len(dst)), "ratio")
			})
		}
		run("strata", column.ours)
		run("klauspost", func(dst, src []byte) []byte { return peer.EncodeAll(src, dst) })
	}
}

func TestADecoderReadsEveryFrame(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	inputs := [][]byte{nil, fibonacci()}
	for _, n := range []int{1, 63, 64, 65, 66, 67, 255, 256, 5000, 65_791, 65_792, largestBlock, largestBlock + 1, 2*largestBlock + 70} {
		for _, alphabet := range []int{1, 2, 3, 16, 128, 129, 200, 256} {
			inputs = append(inputs, skewed(r, n, alphabet, 1), skewed(r, n, alphabet, 30))
		}
	}
	for _, src := range inputs {
		expectFrames(t, src)
	}
}

// fibonacci has the counts that make the deepest tree.
func fibonacci() (src []byte) {
	for symbol, a, b := byte(0), 1, 1; symbol < 24; symbol, a, b = symbol+1, b, a+b {
		src = append(src, bytes.Repeat([]byte{symbol}, a)...)
	}
	return src
}

func TestFramesAreAsSmallAsAnotherCoders(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, alphabet := range []int{5, 16, 100, 256} {
		src := skewed(r, 100_000, alphabet, 4)
		want, _, err := huff0.Compress4X(src, new(huff0.Scratch))
		if got := (Hints{}).AppendCoded(nil, src); err != nil || len(got) > len(want)*101/100 {
			t.Errorf("an alphabet of %d takes %d bytes, against %d: %v", alphabet, len(got), len(want), err)
		}
	}
}
