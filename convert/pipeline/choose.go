package pipeline

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
)

// Choose shows a step the batches that hold the first n rows, before it says what becomes of them
// all. The step must range over its rows at most once.
func Choose(rows Rows, n int64, step func(sample []arrow.RecordBatch, rows Rows) Rows) Rows {
	return Produce(func(ctx context.Context, emit Emit) error {
		reading, cancel := context.WithCancel(ctx)
		defer cancel()
		next, stop := iter.Pull2(rows(reading))
		defer stop()

		var sample []arrow.RecordBatch
		for seen := int64(0); seen < n; {
			batch, err, ok := next()
			if err != nil {
				return err
			} else if !ok {
				break
			}
			sample, seen = append(sample, batch), seen+batch.NumRows()
		}
		return Each(ctx, step(sample, func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) {
				defer context.AfterFunc(ctx, cancel)()
				for _, batch := range sample {
					if !yield(batch, nil) {
						return
					}
				}
				for batch, err, ok := next(); ok && yield(batch, err); {
					batch, err, ok = next()
				}
			}
		}), emit)
	})
}
