package encoding

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	_ "github.com/strata/strata/internal/seeded"
)

// drawRuns mixes repeats, even steps and noise, of up to so many bits.
func drawRuns(t *rapid.T, width int) (values []int64) {
	for range rapid.IntRange(0, 6).Draw(t, "runs") {
		value, step := rapid.Uint64().Draw(t, "first"), rapid.SampledFrom([]uint64{0, 0, 1, 1 << 63}).Draw(t, "step")
		factor := rapid.SampledFrom([]uint64{1, 1, 6364136223846793005}).Draw(t, "factor")
		for range rapid.IntRange(1, 400).Draw(t, "length") {
			values, value = append(values, int64(value&(1<<width-1))), value*factor+step
		}
	}
	return values
}

func narrowed(wide []int64) []int32 {
	values := make([]int32, len(wide))
	for i, value := range wide {
		values[i] = int32(value)
	}
	return values
}

func TestHybridRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(0, 32).Draw(t, "width")
		want := narrowed(drawRuns(t, width))
		h := NewHybrid(slices.Clip(AppendHybrid(nil, want, width)), width)
		for len(want) > 0 {
			got := make([]int32, rapid.IntRange(1, len(want)).Draw(t, "count"))
			if rapid.Bool().Draw(t, "skip") {
				if err := h.Skip(len(got)); err != nil {
					t.Fatal(err)
				}
			} else if err := h.Read(got); err != nil || !slices.Equal(got, want[:len(got)]) {
				t.Fatalf("got %v, not %v: %v", got, want[:len(got)], err)
			}
			want = want[len(got):]
		}
	})
}

func TestPackingAgreesWithABitAtATime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(1, 64).Draw(t, "width")
		values := drawRuns(t, width)
		want := make([]byte, (len(values)+7)/8*width)
		for bit := range len(values) * width {
			want[bit/8] |= byte(values[bit/width]>>(bit%width)&1) << (bit % 8)
		}
		if got := appendPacked(nil, values, width); !bytes.Equal(got, want) {
			t.Fatalf("packed %x, not %x", got, want)
		}
		run, _ := cutPacked(want, len(values), width)
		got := make([]int64, len(values))
		unpack(&run, got)
		if !slices.Equal(got, values) {
			t.Fatalf("unpacked %v, not %v", got, values)
		}
	})
}

// expectValues reads and skips its way through a page, and then finds that it has ended.
func expectValues(t *rapid.T, e meta.Encoding, physical meta.Type, page []byte, want *column.Buffer) {
	d, err := NewDecoder(e, physical, want.Width, slices.Clip(page))
	for at := 0; at < want.Len && err == nil; {
		n := rapid.IntRange(1, want.Len-at).Draw(t, "count")
		got, part := NewBuffer(physical, want.Width), NewBuffer(physical, want.Width)
		part.Append(&column.View{Values: want.Values, Offsets: want.Offsets}, at, at+n)
		at += n
		if physical == meta.ByteArray && d.Size(n) != int64(len(part.Values)) {
			t.Fatalf("%v: the size is %d, not %d", e, d.Size(n), len(part.Values))
		}
		if rapid.Bool().Draw(t, "skip") {
			err = d.Skip(n)
		} else if err = d.Read(got, n); !bytes.Equal(got.Values, part.Values) || !slices.Equal(got.Offsets, part.Offsets) {
			t.Fatalf("%v: got %x, not %x: %v", e, got.Values, part.Values, err)
		}
	}
	if err != nil {
		t.Fatalf("%v: %v", e, err)
	}
	if err := d.Skip(1); !errors.Is(err, formats.ErrCorrupt) {
		t.Fatalf("%v: going past the end gave %v", e, err)
	}
}

func fixed[T int32 | int64](values []T, width int) *column.Buffer {
	return &column.Buffer{Shape: column.Fixed, Width: width, Len: len(values), Values: pool.Bytes(values)}
}

func TestIntegersRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wide := drawRuns(t, rapid.IntRange(0, 64).Draw(t, "width"))
		expectValues(t, meta.DeltaBinaryPacked, meta.Int64, AppendDeltas(nil, wide), fixed(wide, 8))
		expectValues(t, meta.DeltaBinaryPacked, meta.Int32, AppendDeltas(nil, narrowed(wide)), fixed(narrowed(wide), 4))
		expectValues(t, meta.Plain, meta.Int64, AppendPlain(nil, fixed(wide, 8)), fixed(wide, 8))
	})
}

func TestArraysRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := NewBuffer(meta.ByteArray, 0)
		for _, value := range rapid.SliceOfN(rapid.SliceOfN(rapid.Byte(), 0, 2*blockSize), 0, 300).Draw(t, "values") {
			values.PushBytes(value)
		}
		expectValues(t, meta.Plain, meta.ByteArray, AppendPlain(nil, values), values)
		expectValues(t, meta.DeltaLengthByteArray, meta.ByteArray, AppendDeltaLengths(nil, values), values)
	})
}

func TestExamplesOfTheSpecification(t *testing.T) {
	counting, got := []int32{0, 1, 2, 3, 4, 5, 6, 7}, make([]int32, 8)
	if got := AppendHybrid(nil, counting, 3); string(got) != "\x03\x88\xc6\xfa" {
		t.Errorf("the hybrid is %x", got)
	}
	if old, _, err := CutBitPacked([]byte{0x05, 0x39, 0x77}, 8, 3); err != nil || old.Read(got) != nil || !slices.Equal(got, counting) {
		t.Errorf("BIT_PACKED gave %v, %v", got, err)
	}

	prefixed := append(AppendDeltas(AppendDeltas(nil, []int32{0, 2, 0, 3}), []int32{4, 2, 6, 5}), "axislebabbleyhood"...)
	for _, c := range []struct {
		encoding     meta.Encoding
		physical     meta.Type
		width, count int
		page, want   string
	}{
		{meta.DeltaBinaryPacked, meta.Int32, 4, 8, "\x08\x01\x08\x0e\x03\x02\xc0\x3f", string(pool.Bytes([]int32{7, 5, 3, 1, 2, 3, 4, 5}))},
		{meta.DeltaByteArray, meta.ByteArray, 0, 4, string(prefixed), "axisaxlebabblebabyhood"},
		{meta.ByteStreamSplit, meta.Float, 4, 3, "\xaa\x00\xa3\xbb\x11\xb4\xcc\x22\xc5\xdd\x33\xd6", "\xaa\xbb\xcc\xdd\x00\x11\x22\x33\xa3\xb4\xc5\xd6"},
		{meta.Plain, meta.Boolean, 0, 4, "\x0d", "\x01\x00\x01\x01"},
		{meta.RLE, meta.Boolean, 0, 3, "\x02\x00\x00\x00\x06\x01", "\x01\x01\x01"},
	} {
		got := NewBuffer(c.physical, c.width)
		d, err := NewDecoder(c.encoding, c.physical, c.width, []byte(c.page))
		if err != nil || d.Read(got, c.count) != nil || string(got.Values) != c.want {
			t.Errorf("%v gave %q, not %q: %v", c.encoding, got.Values, c.want, err)
		}
	}
}

func dictionaryOf(entries ...string) *Dictionary {
	buffer := NewBuffer(meta.ByteArray, 0)
	for _, entry := range entries {
		buffer.PushBytes([]byte(entry))
	}
	return NewDictionary(buffer)
}

func TestIndexesMustLieInTheDictionary(t *testing.T) {
	d, err := dictionaryOf("a", "", "bc").Decoder(AppendHybrid([]byte{2}, []int32{2, 1, 0, 3}, 2))
	got := NewBuffer(meta.ByteArray, 0)
	if err != nil || d.Read(got, 3) != nil || string(got.Values) != "bca" {
		t.Fatalf("got %q, %v", got.Values, err)
	}
	if err := d.Read(got, 1); !errors.Is(err, formats.ErrCorrupt) {
		t.Errorf("entry 3 of 3 gave %v", err)
	}
}

func FuzzDecoders(f *testing.F) {
	integers := AppendDeltas(nil, []int32{0, 1, 2, 1})
	f.Add(uint8(meta.DeltaBinaryPacked), uint8(meta.Int64), integers)
	f.Add(uint8(meta.DeltaByteArray), uint8(meta.ByteArray), slices.Concat(integers, AppendDeltas(nil, []int32{2, 1, 1, 0}), []byte("abcd")))
	f.Add(uint8(meta.RLEDictionary), uint8(meta.ByteArray), AppendHybrid([]byte{1}, []int32{0, 1, 1}, 1))
	f.Add(uint8(meta.PlainDictionary), uint8(meta.ByteArray)+2*8, []byte{1, 6, 1, 6, 0, 6, 1, 6, 0, 1, 0, 0, 0, 'a', 0, 0, 0, 0})
	f.Add(uint8(meta.ALP), uint8(meta.Float), []byte{0, 0, 3, 2, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 5, 0, 0, 0, 4, 0x21})
	f.Fuzz(func(t *testing.T, e, kind uint8, page []byte) {
		physical := meta.Type(kind % 8)
		width := [...]int{0, 4, 8, 12, 4, 8, 0, 3}[physical]
		d, err := NewDecoder(meta.Encoding(e), physical, width, page)
		if meta.Encoding(e).UsesDictionary() && physical == meta.ByteArray {
			d, err = dictionaryOf("a", string(page)).Decoder(page)
		}
		for n := 1; n < 1000 && err == nil; n *= 3 {
			got := NewBuffer(physical, width)
			d.Size(n)
			if err = d.Read(got, n); err == nil && got.Len != n {
				t.Fatalf("asked for %d values and got %d", n, got.Len)
			} else if err == nil {
				err = d.Skip(n)
			}
			if picker := (&Picker{Decoder: d}); err == nil {
				err = picker.Pick(2*n+2, []int32{int32(n), int32(2*n + 1)}, func() error { return picker.Read(got, 2) })
			}
		}
	})
}

func FuzzBitmapsAgreeWithLevels(f *testing.F) {
	f.Add(AppendRun(AppendHybrid(AppendRun(nil, 1, 70, 1), slices.Repeat([]int32{0, 1, 1}, 48), 1), 0, 900, 1))
	f.Fuzz(func(t *testing.T, runs []byte) {
		quick, slow := NewHybrid(runs, 1), NewHybrid(runs, 1)
		for n := 1; n < 1000; n *= 3 {
			bitmap, levels := make([]uint64, n/64+2), make([]int32, n)
			ones, err := quick.ReadBitmap(bitmap, n)
			if failed := slow.Read(levels); (err == nil) != (failed == nil) {
				t.Fatalf("got %v, want %v", err, failed)
			} else if err != nil {
				return
			}
			for i, level := range levels {
				bitmap[i/64] ^= uint64(level) << (i % 64)
				ones -= int(level)
			}
			if ones != 0 || slices.Max(bitmap) != 0 {
				t.Fatalf("%d levels differ at the bits %x, and by %d ones", n, bitmap, ones)
			}
		}
	})
}
