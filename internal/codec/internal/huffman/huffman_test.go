package huffman

import (
	"bytes"
	"math"
	"math/rand/v2"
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

func TestADecoderReadsEveryFrame(t *testing.T) {
	decoder, err := zstd.NewReader(nil)
	if err != nil {
		t.Fatal(err)
	}
	defer decoder.Close()
	r := rand.New(rand.NewPCG(1, 2))
	inputs := [][]byte{nil, fibonacci()}
	for _, n := range []int{1, 63, 64, 65, 66, 67, 300, 5000, largestBlock, largestBlock + 1, 2*largestBlock + 70} {
		for _, alphabet := range []int{1, 2, 3, 16, 128, 129, 200, 256} {
			inputs = append(inputs, skewed(r, n, alphabet, 1), skewed(r, n, alphabet, 30))
		}
	}
	for i, src := range inputs {
		frame := AppendZstd([]byte("before"), src)
		got, err := decoder.DecodeAll(frame[len("before"):], nil)
		if err != nil || !bytes.Equal(got, src) {
			t.Fatalf("input %d, of %d bytes, came back as %d: %v", i, len(src), len(got), err)
		}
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
		if got := AppendZstd(nil, src); err != nil || len(got) > len(want)*101/100 {
			t.Errorf("an alphabet of %d takes %d bytes, against %d: %v", alphabet, len(got), len(want), err)
		}
	}
}

func BenchmarkHex(b *testing.B) {
	src := skewed(rand.New(rand.NewPCG(5, 6)), largestBlock, 16, 1)
	b.Run("frame", func(b *testing.B) {
		b.SetBytes(int64(len(src)))
		for dst := []byte(nil); b.Loop(); {
			dst = AppendZstd(dst[:0], src)
		}
	})
	b.Run("huff0", func(b *testing.B) {
		b.SetBytes(int64(len(src)))
		for scratch := new(huff0.Scratch); b.Loop(); {
			if _, _, err := huff0.Compress4X(src, scratch); err != nil {
				b.Fatal(err)
			}
		}
	})
}
