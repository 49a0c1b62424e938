//go:build !purego

package frame

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func needKernels(t testing.TB) {
	if !hasKernels {
		t.Skip("this processor runs the library")
	}
}

func counter(size int) (src []byte) {
	for i := uint64(1 << 20); len(src) < size; i++ {
		src = binary.LittleEndian.AppendUint64(src, i)
	}
	return src
}

// variety has every kind of block, of literals and of tables.
func variety(r *rand.Rand, mostBits int) []byte {
	var src []byte
	for range 1 + r.IntN(3) {
		size := r.IntN(1 << r.IntN(mostBits+1))
		src = append(src, [...]func() []byte{
			func() []byte { return copies(r, size, r.IntN(mostBits), 1+r.IntN(mostBits)) },
			func() []byte { return skewed(r, size, 1<<r.IntN(9), float64(1+r.IntN(2)*r.IntN(30))) },
			func() []byte { return words(r, size) },
			func() []byte { return counter(size) },
		}[r.IntN(4)]()...)
	}
	return src
}

func TestKernelsWriteWhatTheirTwinsDo(t *testing.T) {
	needKernels(t)
	defer func() { hasKernels = true }()
	r := rand.New(rand.NewPCG(11, 12))
	for i := range 300 {
		src := variety(r, 19)
		hasKernels = false
		want := AppendMatched(nil, src)
		if hasKernels = true; !bytes.Equal(AppendMatched(nil, src), want) {
			t.Fatalf("input %d, of %d bytes, gives another frame", i, len(src))
		}
	}
}

// writers are ours, and the library at each level, with and without a size and a checksum.
func writers() (all []func(src []byte) []byte) {
	for level := zstd.SpeedFastest; level <= zstd.SpeedBestCompression; level++ {
		w, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true),
			zstd.WithEncoderCRC(level == zstd.SpeedDefault), zstd.WithAllLitEntropyCompression(true))
		all = append(all, func(src []byte) []byte { return w.EncodeAll(src, nil) }, func(src []byte) []byte {
			var out bytes.Buffer
			w.Reset(&out)
			for part := range slices.Chunk(src, len(src)/5+1) {
				_, _ = w.Write(part)
				_ = w.Flush()
			}
			_ = w.Close()
			return out.Bytes()
		})
	}
	return append(all, func(src []byte) []byte { return AppendMatched(nil, src) }, func(src []byte) []byte { return AppendCoded(nil, src) })
}

// decodeWithin fails the test if Decode writes outside the room that it is given.
func decodeWithin(t *testing.T, room int, frames []byte) ([]byte, bool) {
	const fence = 100
	memory := bytes.Repeat([]byte{0xA5}, fence+room+Slack+fence)
	got, ok := Decode(memory[:fence:fence+room+Slack], slices.Clip(frames))
	if bytes.Count(memory[:fence], []byte{0xA5})+bytes.Count(memory[len(memory)-fence:], []byte{0xA5}) != 2*fence {
		t.Fatal("bytes outside the room were changed")
	}
	return got[fence:], ok
}

func TestDecodeReadsEveryWriter(t *testing.T) {
	needKernels(t)
	r, all := rand.New(rand.NewPCG(13, 14)), writers()
	for i := range 500 {
		src, more := variety(r, 18), variety(r, 8)
		frames, want := slices.Concat(all[i%len(all)](src), all[0](more)), slices.Concat(src, more)
		if got, ok := decodeWithin(t, len(want), frames); !ok || !bytes.Equal(got, want) {
			t.Fatalf("input %d, of %d bytes, came back as %d: %v", i, len(want), len(got), ok)
		}
		if _, ok := decodeWithin(t, r.IntN(len(want)+1)-1, frames); ok {
			t.Fatalf("input %d fitted too little room", i)
		}
	}
}

func expectAgreement(t *testing.T, frames []byte) {
	if got, ok := decodeWithin(t, 1<<15, frames); ok {
		// The library also minds the window that a frame claims, which changes no byte.
		if want, err := library.DecodeAll(frames, nil); err == nil && !bytes.Equal(got, want) {
			t.Fatalf("%x gives other bytes than the library's", frames)
		} else if err != nil && frames[4]&(1<<5) != 0 && len(got) >= len(frames) {
			t.Fatalf("%x was accepted, but: %v", frames, err)
		}
	}
}

func TestDamageIsDeclinedOrReadAsTheLibraryDoes(t *testing.T) {
	needKernels(t)
	r, all := rand.New(rand.NewPCG(15, 16)), writers()
	for i := range 200 {
		frame := all[i%len(all)](variety(r, 13))
		for range 100 {
			damaged := bytes.Clone(frame)
			damaged[r.IntN(min(len(frame), 1<<r.IntN(13)))] ^= 1 << r.IntN(8)
			expectAgreement(t, damaged)
		}
		expectAgreement(t, frame[:r.IntN(len(frame))])
	}
}

// Each table has one symbol, so the sequence's only bits are those of its offset, which are missing.
func TestAFarOffsetIsNotTakenForTheLastDistance(t *testing.T) {
	needKernels(t)
	for symbol := range byte(32) {
		expectAgreement(t, []byte{0x28, 0xB5, 0x2F, 0xFD, 1 << 5, 35, 8<<3 | 2<<1 | 1, 0, 0, 1 << 3, 'a', 1, 0x54, 1, symbol, 31, 1})
	}
}

func FuzzDecode(f *testing.F) {
	needKernels(f)
	r := rand.New(rand.NewPCG(17, 18))
	for _, write := range writers() {
		f.Add(write(variety(r, 11)))
		f.Add(write(words(r, 600)))
	}
	f.Fuzz(expectAgreement)
}

func BenchmarkDecode(b *testing.B) {
	needKernels(b)
	r := rand.New(rand.NewPCG(5, 6))
	for name, src := range map[string][]byte{
		"words": words(r, 1<<20), "counter": counter(1 << 20), "hex": skewed(r, 1<<20, 16, 1), "bytes": skewed(r, 1<<20, 256, 2),
	} {
		frame, dst := AppendMatched(nil, src), make([]byte, 0, len(src)+Slack)
		for reader, decode := range map[string]func(){
			"frame": func() { Decode(dst, frame) }, "zstd": func() { _, _ = library.DecodeAll(frame, dst) },
		} {
			b.Run(name+"/"+reader, func(b *testing.B) {
				for b.SetBytes(int64(len(src))); b.Loop(); {
					decode()
				}
			})
		}
	}
}
