package parquet

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/column"
)

// Each step is one of four, so two bits a row would do. A dictionary would take over two bytes.
func TestTimesInOrderGetNoDictionary(t *testing.T) {
	const rows, minute = 200_000, 60_000_000
	schema := arrow.NewSchema([]arrow.Field{{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_us}}, nil)
	table, r, at := column.NewTable(schema), rand.New(rand.NewPCG(1, 2)), int64(1e15)
	for table.Len = 0; table.Len < rows; table.Len++ {
		at += []int64{0, 0, 0, 0, 0, 0, 1, 1, 2, 300}[r.IntN(10)] * minute
		column.Push(table.Children[0], at)
	}
	if size := len(formattest.Write(t, Format, formattest.TableOf(table.Take(schema)), formats.WriteOptions{})); size > 3*rows/2 {
		t.Errorf("%d rows take %d bytes", rows, size)
	}
}
