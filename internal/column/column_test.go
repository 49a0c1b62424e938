package column_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/column"
)

func TestSliceAgreesWithArrow(t *testing.T) {
	spec := formattest.Spec{}
	rapid.Check(t, func(t *rapid.T) {
		batch := spec.Batch(spec.Schema().Draw(t, "schema"), 70, rapid.Uint64().Draw(t, "seed"))
		from := rapid.IntRange(0, 70).Draw(t, "from")
		to := rapid.IntRange(from, 70).Draw(t, "to")
		got := column.Slice(batch, from, to)
		if err := formattest.CheckPlain(got); err != nil {
			t.Fatal(err)
		}
		if err := array.ValidateRecordFull(got); err != nil {
			t.Fatal(err)
		}
		if want := formattest.TableOf(batch).Rows()[from:to]; !formattest.Same(want, formattest.TableOf(got).Rows()) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestBufferIsReusedAfterEachBatch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := formattest.Spec{}.Table().Draw(t, "table")
		got, out := formattest.Table{Schema: want.Schema}, column.NewTable(want.Schema)
		for _, batch := range want.Batches {
			rows := column.TableOf(batch)
			cut := rapid.IntRange(0, rows.Len).Draw(t, "cut")
			out.Append(&rows, 0, cut)
			got.Batches = append(got.Batches, out.Batch(want.Schema))
			out.Append(&rows, cut, rows.Len)
		}
		got.Batches = append(got.Batches, out.Batch(want.Schema))
		out.Free()
		formattest.Equal(t, want, got)
	})
}

func TestArrowReadsWhatIsPushed(t *testing.T) {
	schema := formattest.FromJSON(t, "n: int16, b: bool, l: list<string>", "[]").Schema
	table := column.NewTable(schema)
	numbers, flags, lists := table.Children[0], table.Children[1], table.Children[2]
	copy(column.Extend[int16](numbers, 2), []int16{-1, 2})
	numbers.PushNulls(1)
	flags.PushNulls(1)
	column.Push(flags, true)
	column.Push(flags, false)
	lists.Children[0].PushBytes([]byte("é"))
	lists.Children[0].PushNulls(1)
	lists.PushEnd(2)
	lists.PushNulls(1)
	lists.PushEnd(2)
	table.Len = 3
	var got []string
	for _, values := range table.Batch(schema).Columns() {
		got = append(got, values.String())
	}
	if want := []string{"[-1 2 (null)]", "[(null) true false]", `[["é" (null)] (null) []]`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSetNullsAtAnyBit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		first := rapid.IntRange(0, 20).Draw(t, "first")
		present := rapid.SliceOfN(rapid.ByteRange(0, 1), 0, 70).Draw(t, "present")
		out := column.New(arrow.PrimitiveTypes.Int8)
		clear(column.Extend[int8](out, first+len(present)))
		out.SetNulls(first, present)
		got := array.MakeFromData(out.Finish())
		nulls := 0
		for row := range got.Len() {
			null := row >= first && present[row-first] == 0
			if got.IsNull(row) != null {
				t.Fatalf("row %d of %v", row, got)
			}
			if null {
				nulls++
			}
		}
		if got.NullN() != nulls {
			t.Fatalf("counted %d nulls in %v", got.NullN(), got)
		}
	})
}

func TestFindInvalidUTF8(t *testing.T) {
	for _, c := range []struct {
		values []string
		row    int
		found  bool
	}{
		{[]string{"é", "", "世"}, 0, false},
		{[]string{"a", "\xFF"}, 1, true},
		{[]string{"a", "\xC3", "\xA9"}, 1, true}, // valid only when joined
	} {
		out := column.New(arrow.BinaryTypes.Binary)
		for _, value := range c.values {
			out.PushBytes([]byte(value))
		}
		v := column.ViewOf(out.Finish())
		if row, found := v.FindInvalidUTF8(); row != c.row || found != c.found {
			t.Errorf("%q: got %d, %v", c.values, row, found)
		}
	}
}
