package stream

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/codec"
	_ "github.com/strata/strata/internal/seeded"
)

func readerOf(stored []byte, c Compression) *Reader {
	return &Reader{Source: bytes.NewReader(stored), Length: int64(len(stored)), Compression: c}
}

// random returns bytes drawn from an alphabet of some size.
func random(n, alphabet int) []byte {
	r, out := rand.New(rand.NewPCG(uint64(n), 0)), make([]byte, n)
	for i := range out {
		out[i] = byte(r.IntN(alphabet))
	}
	return out
}

func TestChunkHeaderOfTheSpecification(t *testing.T) {
	w := Writer{Compression: Compression{Codec: codec.Codec{Kind: codec.Deflate}, BlockSize: 100}}
	w.Write([]byte("hello"))
	if got, err := w.Finish(); err != nil || string(got) != "\x0b\x00\x00hello" {
		t.Errorf("got %q, %v", got, err)
	}
	_, err := readerOf([]byte{0x40, 0x0d, 0x03}, w.Compression).All()
	if !errors.Is(err, formats.ErrCorrupt) || !bytes.Contains([]byte(err.Error()), []byte("100000 bytes")) {
		t.Errorf("a header alone gave %v", err)
	}
}

func TestEveryPlaceLeadsBackToItsBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]codec.Kind{codec.None, codec.Snappy, codec.LZ4, codec.Zstd}).Draw(t, "codec")
		w := Writer{Compression: Compression{Codec: codec.Codec{Kind: kind}, BlockSize: rapid.SampledFrom([]int{7, 500, 4096}).Draw(t, "block")}}
		var parts [][]byte
		var places [][]int64
		for range rapid.IntRange(1, 6).Draw(t, "parts") {
			part := random(rapid.IntRange(0, 20_000).Draw(t, "size"), rapid.SampledFrom([]int{1, 16, 256}).Draw(t, "alphabet"))
			parts, places = append(parts, part), append(places, w.Place(nil))
			w.Write(part)
		}
		stored, err := w.Finish()
		if err != nil {
			t.Fatal(err)
		}
		r := readerOf(stored, w.Compression)
		r.Expect(rapid.Int64Range(0, r.Length).Draw(t, "expected"), 1000)
		for i, part := range slices.Backward(parts) {
			r.Seek(places[i])
			if got := r.Append(nil, int64(len(part))); r.Err() != nil || !bytes.Equal(got, part) {
				t.Fatalf("part %d differs: %v", i, r.Err())
			}
		}
	})
}

func TestSparingEffortCostsLittleSpace(t *testing.T) {
	const block, size = 16 << 10, 20 * 16 << 10
	rare := make([]byte, size)
	for i := 0; i < size; i += 997 {
		rare[i] = byte(i)
	}
	words := bytes.Repeat([]byte("the same words again, "), size/22)
	for name, data := range map[string][]byte{
		"one byte": make([]byte, size), "mostly one byte": rare, "two bytes": random(size, 2), "hex": random(size, 16),
		"noise": random(size, 256), "words after noise": slices.Concat(random(3*block, 256), words),
		"words after hex": slices.Concat(random(3*block, 16), words),
	} {
		var sizes [2]int
		for level := range sizes { // level 1 is the default, spent in full
			w := Writer{Compression: Compression{Codec: codec.Codec{Kind: codec.Zstd, Level: level}, BlockSize: block}}
			w.Write(data)
			stored, err := w.Finish()
			if err != nil {
				t.Fatal(err)
			}
			sizes[level] = len(stored)
		}
		if sizes[0] > sizes[1]+sizes[1]/10 {
			t.Errorf("%s: %d bytes, against %d at full effort", name, sizes[0], sizes[1])
		}
	}
}
