package pipeline

import (
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
)

// A Batcher copies rows into batches of one size. Where those end depends on the rows
// alone, not on the pieces that they came in.
type Batcher struct {
	Size int64 // at first formats.BatchSize

	schema *arrow.Schema
	emit   Emit
	table  *column.Buffer
	held   int64
}

// NewBatcher returns a batcher that hands its batches to emit.
func NewBatcher(schema *arrow.Schema, emit Emit) *Batcher {
	return &Batcher{Size: formats.BatchSize, schema: schema, emit: emit, table: column.NewTable(schema)}
}

// Add copies the rows of a table from one index up to another.
func (b *Batcher) Add(table *column.View, from, to int) error {
	for from < to {
		end, room := to, b.Size-b.held
		if table.Span(from, to) > room {
			end = from + sort.Search(to-from, func(n int) bool { return table.Span(from, from+n) >= room })
		}
		b.table.Append(table, from, end)
		if b.held += table.Span(from, end); b.held >= b.Size {
			if err := b.Flush(); err != nil {
				return err
			}
		}
		from = end
	}
	return nil
}

// Flush emits the rows that are held, if any.
func (b *Batcher) Flush() error {
	if b.table.Len == 0 {
		return nil
	}
	b.held = 0
	return b.emit(b.table.Batch(b.schema))
}
