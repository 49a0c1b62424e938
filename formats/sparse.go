package formats

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
)

// In a batch of records that have few of very many keys, the columns with only nulls share one array.
// Such a batch has few rows, since a filter or a sort would spell the nulls out. For an encoder that does not,
// its cost is mostly that of having the columns at all, and groups would fill up with a few hundred rows each.

// reference is about what one more use of an array takes.
const reference = 128

// sizeOf is the decoded size of a batch. Shared arrays count once if the encoder does not spell them out.
func sizeOf(batch arrow.RecordBatch, omitsNulls bool) (bytes int64, shared int) {
	nulls := map[arrow.ArrayData]bool{}
	for _, values := range batch.Columns() {
		data := values.Data()
		if nulls[data] {
			bytes, shared = bytes+reference, shared+1
			continue
		}
		if omitsNulls && data.NullN() == data.Len() {
			nulls[data] = true
		}
		view := column.ViewOf(data)
		bytes += view.Size() + view.CodedBytes()
	}
	return bytes + (batch.NumRows()+7)/8, shared
}

func isSparse(batch arrow.RecordBatch, shared int) bool { return 2*shared > int(batch.NumCols()) }

// joinSparse joins sparse batches, until the nulls that this spells out cost as much as the columns do.
func joinSparse(batches iter.Seq2[arrow.RecordBatch, error]) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		var run Group
		var own int64 // the bytes of the run that are not shared
		defer run.Release()
		flush := func() bool {
			held := run.Batches
			run.Batches, own = nil, 0
			return len(held) == 0 || yield(joined(held), nil)
		}
		for batch, err := range batches {
			if err != nil {
				yield(nil, err)
				return
			}
			bytes, shared := sizeOf(batch, true)
			bytes -= reference * int64(shared)
			if (own+bytes)*int64(len(run.Batches)+1) > reference*int64(shared) && !flush() {
				batch.Release()
				return
			}
			run.Batches, own = append(run.Batches, batch), own+bytes
			if !isSparse(batch, shared) && !flush() {
				return
			}
		}
		flush()
	}
}

// joined makes one batch of several, which it takes over.
func joined(batches []arrow.RecordBatch) arrow.RecordBatch {
	if len(batches) == 1 {
		return batches[0]
	}
	for i, batch := range batches {
		batches[i] = column.ExpandAll(batch)
	}
	schema := batches[0].Schema()
	table := column.NewTable(schema)
	defer table.Free()
	for _, batch := range batches {
		for i, values := range batch.Columns() {
			if values.NullN() < values.Len() {
				view := column.ViewOf(values.Data())
				table.Children[i].PadTo(table.Len)
				table.Children[i].Append(&view, 0, view.Len)
			}
		}
		table.Len += int(batch.NumRows())
		batch.Release()
	}
	return table.SparseBatch(schema)
}
