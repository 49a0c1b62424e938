// Package pipeline decodes and encodes on all cores, keeps the rows in order, and bounds the memory
// between the two.
//
//	task ─ batches ┐                 ┌ group ─ encode ┐
//	task ─ batches ┼─ in order ─ cut ┼ group ─ encode ┼─ in order ─ append
//	task ─ batches ┘                 └ group ─ encode ┘
//
// Where batches and groups begin depends on the data alone, so the output is the same, byte for
// byte, on any number of threads.
package pipeline

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/pushdown"
)

// DefaultMemory is the budget unless another is set.
const DefaultMemory = 1 << 30

// ArrayOverhead is about the memory that holding an array takes, beyond its values.
const ArrayOverhead = 512

// A Budget is what a job may use. Zero means all cores, and DefaultMemory.
type Budget struct {
	Threads int
	Memory  int64
}

func (b Budget) threads() int  { return parallel.Threads(b.Threads) }
func (b Budget) memory() int64 { return cmp.Or(b.Memory, DefaultMemory) }

// Share is the budget with all its defaults filled in, and one part in n of its memory.
func (b Budget) Share(n int64) Budget { return Budget{b.threads(), max(b.memory()/n, 1)} }

// GroupSize is the default size of a row group, or less if the budget could not hold a few of those.
func (b Budget) GroupSize() int64 {
	return min(formats.DefaultGroupSize, max(b.memory()/8, formats.BatchSize))
}

// Rows is a sequence of batches that starts when it is ranged over, and ends with its context.
// Whoever receives a batch releases it.
type Rows = func(context.Context) iter.Seq2[arrow.RecordBatch, error]

// Decode runs a scan's tasks in parallel, within a quarter of the memory.
func Decode(scan *pushdown.Scan, budget Budget) Rows {
	return decode(scan.Tasks, budget, func(ctx context.Context, task pushdown.Task, emit Emit) error { return task(ctx, emit) })
}

// DecodeFile is Decode for the whole of one file.
func DecodeFile(file formats.File, budget Budget) Rows {
	return decode(file.Splits, budget, func(ctx context.Context, split formats.Split, emit Emit) error {
		return split.Read(ctx, formats.Request{}, emit)
	})
}

func decode[Task any](tasks func() iter.Seq2[Task, error], budget Budget, run func(context.Context, Task, Emit) error) Rows {
	// A task needs about this many batches' worth for the bytes that it reads and decompresses.
	const working = 4
	batches := int(budget.memory() / 4 / formats.BatchSize)

	// One more than the cores, since a task may have to wait for its predecessor.
	width := max(min(budget.threads()+1, batches/(working+1)), 1)

	// Running far ahead spoils the cache, and pays only when many cores wait on large splits.
	backlog := max(min(batches/width-working, 4*budget.threads()), 1)

	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return parallel.FlatMap(ctx, width, backlog, func(context.Context) iter.Seq2[Task, error] { return tasks() }, run)
	}
}

// Limit ends rows after the first n.
func Limit(rows Rows, n int64) Rows {
	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			left := n
			if left == 0 {
				return
			}
			for batch, err := range rows(ctx) {
				if err != nil {
					yield(nil, err)
					return
				}
				if whole := batch; batch.NumRows() > left {
					batch = column.Slice(whole, 0, int(left))
					whole.Release()
				}
				if left -= batch.NumRows(); !yield(batch, nil) || left == 0 {
					return
				}
			}
		}
	}
}

// Skip leaves out the first n rows.
func Skip(rows Rows, n int64) Rows {
	return Produce(func(ctx context.Context, emit Emit) error {
		left := n
		return Each(ctx, rows, func(batch arrow.RecordBatch) error {
			if left == 0 {
				return emit(batch)
			}
			defer batch.Release()
			skipped := min(left, batch.NumRows())
			if left -= skipped; skipped == batch.NumRows() {
				return nil
			}
			return emit(column.Slice(batch, int(skipped), int(batch.NumRows())))
		})
	})
}

// Transform replaces each batch with the new reference that change makes of it.
func Transform(rows Rows, change func(arrow.RecordBatch) (arrow.RecordBatch, error)) Rows {
	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			for batch, err := range rows(ctx) {
				if original := batch; err == nil {
					batch, err = change(original)
					original.Release()
				}
				if !yield(batch, err) || err != nil {
					return
				}
			}
		}
	}
}

// Map is Transform on so many goroutines. Change takes over its batch, and may return nil for no rows.
func Map(rows Rows, threads int, change func(arrow.RecordBatch) (arrow.RecordBatch, error)) Rows {
	work := func(_ context.Context, batch arrow.RecordBatch) (arrow.RecordBatch, error) { return change(batch) }
	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			for batch, err := range parallel.Map(ctx, parallel.Threads(threads), rows, work) {
				if (batch != nil || err != nil) && !yield(batch, err) {
					return
				}
			}
		}
	}
}

// An Emit takes over a batch. After an error it wants no more.
type Emit = func(arrow.RecordBatch) error

var errUnwanted = errors.New("no more rows are wanted")

// Produce makes rows of a function that emits them, and returns at the first error from emit.
func Produce(produce func(ctx context.Context, emit Emit) error) Rows {
	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			err := produce(ctx, func(batch arrow.RecordBatch) error {
				if !yield(batch, nil) {
					return errUnwanted
				}
				return nil
			})
			if err != nil && !errors.Is(err, errUnwanted) {
				yield(nil, err)
			}
		}
	}
}

// Each hands every batch to emit, and returns the first error.
func Each(ctx context.Context, rows Rows, emit Emit) error {
	for batch, err := range rows(ctx) {
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Encode writes rows, within half of the memory, and closes the writer.
// It tells appended the number of rows in each unit.
func Encode(ctx context.Context, rows Rows, w formats.Writer, budget Budget, appended func(rows int64)) error {
	// A group is held decoded and encoded, while the next one gathers.
	cost := 2 * max(w.GroupSize(), 2*formats.BatchSize)
	width := 2 * budget.threads()
	if w.GroupSize() > formats.BatchSize {
		width = max(budget.threads()/2, 2) // each spreads its columns over the cores
	}
	width = max(min(width, int(budget.memory()/2/cost)), 1)

	type encoded struct {
		formats.Unit
		rows int64
	}
	encode := func(ctx context.Context, group formats.Group) (encoded, error) {
		unit, err := w.Encode(ctx, group)
		rows := group.Rows()
		for _, batch := range group.Batches {
			batch.Release()
		}
		return encoded{unit, rows}, err
	}
	for unit, err := range parallel.Map(ctx, width, groups(rows, w.GroupSize()), encode) {
		if err == nil {
			err = w.Append(unit.Unit)
		}
		if err != nil {
			return err
		}
		appended(unit.rows)
	}
	return w.Close()
}
