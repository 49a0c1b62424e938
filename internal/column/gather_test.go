package column_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/column"
)

func TestGatherAndInterleaveCopyWhatAppendDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := formattest.Spec{}.Table().Filter(func(t formattest.Table) bool { return len(t.Batches) > 0 }).Draw(t, "table")
		var sources []*column.View
		for _, batch := range table.Batches {
			sources = append(sources, new(column.TableOf(batch)))
		}
		want, gathered, interleaved := column.NewTable(table.Schema), column.NewTable(table.Schema), column.NewTable(table.Schema)
		var picks []column.Pick
		for range 3 {
			source := rapid.IntRange(0, len(sources)-1).Draw(t, "source")
			rows := rapid.SliceOf(rapid.Int32Range(0, int32(sources[source].Len)-1)).Draw(t, "rows")
			gathered.Gather(sources[source], rows)
			for _, row := range rows {
				want.Append(sources[source], int(row), int(row)+1)
				picks = append(picks, column.Pick{Source: int32(source), Row: row})
			}
		}
		interleaved.Interleave(sources, picks[:len(picks)/2])
		interleaved.Interleave(sources, picks[len(picks)/2:])

		expected := formattest.TableOf(want.Take(table.Schema))
		for _, got := range []*column.Buffer{gathered, interleaved} {
			batch := got.Take(table.Schema)
			if err := formattest.CheckPlain(batch); err != nil {
				t.Fatal(err)
			}
			formattest.Equal(t, expected, formattest.TableOf(batch))
		}
	})
}

func TestSpansAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, batch := range (formattest.Spec{}).Table().Draw(t, "table").Batches {
			table, sum := column.TableOf(batch), int64(0)
			for row := range table.Len {
				sum += max(table.Span(row, row+1), 1)
			}
			if whole := table.Span(0, table.Len); whole != sum {
				t.Fatalf("the rows span %d bytes together, and %d one by one", whole, sum)
			}
		}
	})
}
