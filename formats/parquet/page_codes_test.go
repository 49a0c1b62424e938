package parquet

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/column"
)

// someEntries have a few that repeat, and so many bytes each that thousands overfill a chunk's dictionary.
func someEntries(r *rand.Rand, n, size int) arrow.ArrayData {
	b := column.New(arrow.BinaryTypes.String)
	for range n {
		b.PushBytes(fmt.Appendf(nil, "%0*d", r.IntN(size+1), r.IntN(3*n)))
	}
	return b.TakeArray()
}

func codedBatch(r *rand.Rand, field arrow.Field, entries arrow.ArrayData, rows, nullsInTen int) arrow.RecordBatch {
	b := column.New(column.Coded)
	for range rows {
		if field.Nullable && r.IntN(10) < nullsInTen {
			b.PushNulls(1)
		} else {
			column.Push(b, r.Int32N(int32(entries.Len())))
		}
	}
	codes := b.TakeArray()
	column.SetEntries(codes, entries)
	field.Type = column.Coded
	return column.NewBatch(arrow.NewSchema([]arrow.Field{field}, nil), []arrow.ArrayData{codes}, rows)
}

func TestCodesAreWrittenAsTheirStringsAre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		field := arrow.Field{Name: "s", Type: arrow.BinaryTypes.String, Nullable: r.IntN(4) > 0}
		var (
			mixed, plain []arrow.RecordBatch
			entries      arrow.ArrayData
		)
		for i := range 1 + r.IntN(8) {
			if i == 0 || r.IntN(3) == 0 {
				entries = someEntries(r, 1+r.IntN(1<<r.IntN(13)), 1<<r.IntN(12))
			}
			batch := codedBatch(r, field, entries, 1+r.IntN(3000), []int{0, 3, 10}[r.IntN(3)])
			batch.Retain()
			if plain = append(plain, column.ExpandAll(batch)); r.IntN(5) == 0 {
				batch = plain[i]
			}
			mixed = append(mixed, batch)
		}
		// The size of coded strings is an estimate, so only the number of rows may end a page here.
		opts := formats.WriteOptions{PageSize: 1 << 28, PageRows: 1 + r.IntN(2000), ParquetVersion: 1 + r.IntN(2), Bloom: []string{"s"}}
		schema := arrow.NewSchema([]arrow.Field{field}, nil)
		got := formattest.WriteGroups(t, Format, schema, [][]arrow.RecordBatch{mixed}, opts)
		if want := formattest.WriteGroups(t, Format, schema, [][]arrow.RecordBatch{plain}, opts); !bytes.Equal(got, want) {
			t.Fatalf("the file has %d bytes, and from strings %d", len(got), len(want))
		}
	})
}
