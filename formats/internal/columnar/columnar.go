// Package columnar is what Parquet and ORC share: reading a footer in one request, gathering small
// writes, building dictionaries, and leaving nulls out.
package columnar

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/typemap"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/column"
)

// Lowered is batches in the types that are stored, but for coded columns, and a view of each. It must be released.
type Lowered struct {
	Tables  []*column.View
	batches []arrow.RecordBatch
}

// Add adds the batches of a group.
func (l *Lowered) Add(group formats.Group, mapping *typemap.Mapping) error {
	row := group.FirstRow
	for _, batch := range group.Batches {
		lowered, err := mapping.Lower(batch)
		if err != nil {
			if misfit, ok := errors.AsType[*cast.Error](err); ok {
				misfit.Row += row
			}
			return err
		}
		l.Tables, l.batches = append(l.Tables, new(column.TableOf(lowered))), append(l.batches, lowered)
		row += batch.NumRows()
	}
	return nil
}

// KeepLast releases all but the last n batches.
func (l *Lowered) KeepLast(n int) {
	done := len(l.batches) - n
	for _, batch := range l.batches[:done] {
		batch.Release()
	}
	l.Tables, l.batches = slices.Delete(l.Tables, 0, done), slices.Delete(l.batches, 0, done)
}

// Release releases all the batches.
func (l *Lowered) Release() { l.KeepLast(0) }

// At returns a value of a Fixed or Bytes buffer.
func At(b *column.Buffer, i int) []byte {
	if b.Shape == column.Bytes {
		return b.Values[b.Offsets[i]:b.Offsets[i+1]]
	}
	return b.Values[i*b.Width : (i+1)*b.Width]
}
