package formats

import (
	"cmp"
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/parallel"
)

// Decoding and encoding use all cores, keep the rows in order, and bound the memory between the two.
//
//	split ─ batches ┐                 ┌ group ─ encode ┐
//	split ─ batches ┼─ in order ─ cut ┼ group ─ encode ┼─ in order ─ append
//	split ─ batches ┘                 └ group ─ encode ┘
//
// Where batches and groups begin depends on the data alone, so the output is the same, byte for
// byte, on any number of threads.

// DefaultMemory is the budget unless another is set.
const DefaultMemory = 1 << 30

// A Budget is what a job may use. Zero means all cores, and DefaultMemory.
type Budget struct {
	Threads int
	Memory  int64
}

// Share is the budget with all its defaults filled in, and one part in n of its memory.
func (b Budget) Share(n int64) Budget {
	return Budget{parallel.Threads(b.Threads), max(cmp.Or(b.Memory, DefaultMemory)/n, 1)}
}

// GroupSize is the default size of a row group, or less if the budget could not hold a few of those.
func (b Budget) GroupSize() int64 { return min(DefaultGroupSize, max(b.Share(8).Memory, BatchSize)) }

// Rows is a sequence of batches that starts when it is ranged over, and ends with its context.
// Whoever receives a batch releases it.
type Rows = func(context.Context) iter.Seq2[arrow.RecordBatch, error]

// A Task decodes one split, and hands its batches to yield.
type Task = func(ctx context.Context, yield func(arrow.RecordBatch) error) error

// Decode reads the whole of a file.
func Decode(file File, budget Budget) Rows {
	return RunTasks(func(yield func(Task, error) bool) {
		for split, err := range file.Splits() {
			task := func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
				return split.Read(ctx, Request{}, emit)
			}
			if !yield(task, err) {
				return
			}
		}
	}, budget)
}

// Encode writes rows in plain form, within half of the memory, and closes the encoder.
// It tells appended the number of rows in each unit. An encoder that has the method Abilities gets groups to suit them.
func Encode(ctx context.Context, rows Rows, e Encoder, budget Budget, appended func(rows int64)) error {
	// A group is held decoded and encoded, while the next one gathers.
	budget = budget.Share(2)
	cost := 2 * max(e.GroupSize(), 2*BatchSize)
	width := 2 * budget.Threads
	if e.GroupSize() > BatchSize {
		width = max(budget.Threads/2, 2) // each spreads its columns over the cores
	}
	width = max(min(width, int((budget.Memory-cost/2)/cost)), 1)

	if _, takesParts := e.(PartEncoder); takesParts && e.GroupSize() > partSize {
		width++ // the group that gathers is then among them
	}

	type encoded struct {
		Unit
		rows int64
	}
	encode := func(ctx context.Context, group gathered) (encoded, error) {
		unit, rows, err := group.encode(ctx, e)
		return encoded{unit, rows}, err
	}
	for unit, err := range parallel.Map(ctx, width, groups(rows, e), encode) {
		if err == nil {
			err = e.Append(unit.Unit)
		}
		if err != nil {
			return err
		}
		appended(unit.rows)
	}
	return e.Close()
}

// Release releases the batches.
func (g *Group) Release() {
	for _, batch := range g.Batches {
		batch.Release()
	}
}
