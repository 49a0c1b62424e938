package columnar

import (
	"bytes"
	"errors"
	"io"
	"math"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// drawArrays returns values that tie in their first bytes, in a buffer whose offsets begin late.
func drawArrays(t *rapid.T) ([][]byte, *column.Buffer) {
	value := rapid.SliceOfN(rapid.SampledFrom([]byte{0, 0, 0, 0xFF}), 0, 20)
	alike := rapid.SampledFrom([][]byte{{0, 0}, {0, 0}, {0, 0}, {0}, {0, 0, 0}, {0, 1}})
	value = rapid.SampledFrom([]*rapid.Generator[[]byte]{value, rapid.Just(value.Draw(t, "constant")), alike}).Draw(t, "kind")
	values := rapid.SliceOfN(value, 1, 200).Draw(t, "values")
	b := column.New(arrow.BinaryTypes.Binary)
	b.PushBytes([]byte("before"))
	for _, value := range values {
		b.PushBytes(value)
	}
	return values, &column.Buffer{Shape: column.Bytes, Len: len(values), Values: slices.Clip(b.Values), Offsets: b.Offsets[1:]}
}

func TestInternerAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in, numbers := NewInterner(column.New(arrow.BinaryTypes.Binary), 1<<20, 0), map[string]int32{}
		for range 3 {
			values, buffer := drawArrays(t)
			indexes := make([]int32, len(values))
			if !in.Intern(indexes, buffer) {
				t.Fatal("the dictionary is full")
			}
			for i, value := range values {
				if _, known := numbers[string(value)]; !known {
					numbers[string(value)] = int32(len(numbers))
				}
				if indexes[i] != numbers[string(value)] || !bytes.Equal(At(in.Entries, int(indexes[i])), value) {
					t.Fatalf("%x is entry %d, not %d", value, indexes[i], numbers[string(value)])
				}
			}
		}
	})
}

// The pages drift, by steps that keep them in a direct table, overflow, or drive them out of it.
func internDrifting[T int32 | int64](t *rapid.T, as arrow.DataType, centre T) {
	in, numbers := NewInterner(column.New(as), 1<<20, 1000), map[T]int32{}
	defer in.Free()
	for range 5 {
		centre += rapid.SampledFrom([]T{0, 30, -30, 3000, -3000, 1 << 30}).Draw(t, "step")
		page := column.New(as)
		defer page.Free()
		for _, offset := range rapid.SliceOfN(rapid.IntRange(-20, 20), 0, 100).Draw(t, "offsets") {
			column.Push(page, centre+T(offset))
		}
		indexes := make([]int32, page.Len)
		if !in.Intern(indexes, page) {
			t.Fatal("the dictionary is full")
		}
		for i, value := range pool.As[T](page.Values) {
			if _, known := numbers[value]; !known {
				numbers[value] = int32(len(numbers))
			}
			if indexes[i] != numbers[value] || pool.As[T](in.Entries.Values)[indexes[i]] != value {
				t.Fatalf("%d is entry %d, not %d", value, indexes[i], numbers[value])
			}
		}
	}
}

func TestInternedWordsAgreeWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		internDrifting(t, arrow.PrimitiveTypes.Int32, rapid.SampledFrom([]int32{0, math.MinInt32 + 25, math.MaxInt32 - 25}).Draw(t, "centre"))
		internDrifting(t, arrow.PrimitiveTypes.Int64, rapid.SampledFrom([]int64{0, math.MinInt64 + 25, math.MaxInt64 - 25}).Draw(t, "centre"))
	})
}

func TestPreloadedBytesAreNotReadAgain(t *testing.T) {
	file := []byte("0123456789")
	for from := range file {
		for to := from + 1; to <= len(file); to++ {
			counted := formattest.Count(file)
			src, err := Preload(counted, 6, 4)
			if err != nil {
				t.Fatal(err)
			}
			got := make([]byte, to-from)
			n, err := src.ReadAt(got, int64(from))
			if n != len(got) || !bytes.Equal(got, file[from:to]) || counted.Bytes.Load() != int64(4+max(min(to, 6)-from, 0)) {
				t.Errorf("%d to %d gave %q after reading %d bytes: %v", from, to, got, counted.Bytes.Load(), err)
			}
		}
	}
}

func TestOutputKeepsOrderAndTheFirstError(t *testing.T) {
	var got, want bytes.Buffer
	out := Output{To: &got}
	for i, size := range []int{3, 0, 60_000, 70_000, 1, 60_000, 60_000, 60_000, 60_000, 60_000, 5} {
		part := bytes.Repeat([]byte{byte(i)}, size)
		out.Write(part)
		want.Write(part)
	}
	if err := out.Flush(); err != nil || out.Offset != int64(want.Len()) || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("wrote %d bytes of %d: %v", got.Len(), want.Len(), err)
	}

	r, closed := io.Pipe()
	out = Output{To: closed, err: r.Close()}
	out.Write(make([]byte, 100_000))
	out.To = io.Discard
	out.Write([]byte("more"))
	if !errors.Is(out.Flush(), io.ErrClosedPipe) {
		t.Errorf("got %v", out.Flush())
	}
}
