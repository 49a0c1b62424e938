package aggregate

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/internal/sort"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/rowkey"
)

// Tasks yield the rows to be grouped. The columns that [Plan.Coded] lists may be coded.
type Tasks = iter.Seq2[formats.Task, error]

// sampledRows tell whether the keys would outgrow a hash table that stays in cache.
const sampledRows = 1 << 16

// Run turns rows into results, in the order of their keys.
func (p *Plan) Run(tasks Tasks, budget pipeline.Budget) pipeline.Rows {
	budget = affordable(budget)
	inSteps := func(tasks Tasks) pipeline.Rows { return p.Merge(p.Partial(tasks, budget), budget) }
	isWide := func(key pipeline.Column) bool { return !rowkey.IsWhole(key.Type) }
	if len(p.keys) == 0 || slices.ContainsFunc(p.keys, isWide) || p.holistic != nil || p.positioned != nil {
		return inSteps(tasks)
	}
	return pipeline.Produce(func(ctx context.Context, emit pipeline.Emit) error {
		// The rows all end in one of three places: the hash tables, the sorting, or the sample.
		r := &router{Plan: p, budget: budget}
		defer r.close()
		switch err := pipeline.Each(ctx, inSteps(wrapTasks(tasks, r.wrap)), emit); {
		case err != nil:
			return err
		case r.sorting != nil:
			return r.sorting.drain(ctx, emit)
		}
		return pipeline.Each(ctx, inSteps(tasksOf(r.sample)), emit)
	})
}

// affordable leaves a budget no more threads than it has memory for. Each holds a table and several batches.
func affordable(budget pipeline.Budget) pipeline.Budget {
	const perThread = 16 * formats.BatchSize
	budget = budget.Share(1)
	budget.Threads = min(budget.Threads, max(int(budget.Memory/perThread), 2))
	return budget
}

func wrapTasks(tasks Tasks, wrap func(formats.Task) formats.Task) Tasks {
	return func(yield func(formats.Task, error) bool) {
		for task, err := range tasks {
			if !yield(wrap(task), err) {
				return
			}
		}
	}
}

// tasksOf hands over some batches, each in a task.
func tasksOf(batches []arrow.RecordBatch) Tasks {
	return func(yield func(formats.Task, error) bool) {
		for _, batch := range batches {
			if !yield(func(_ context.Context, emit pipeline.Emit) error { return emit(batch) }, nil) {
				return
			}
		}
	}
}

// A router holds back the first rows, until they show whether to hash the keys or to sort them.
type router struct {
	*Plan
	budget pipeline.Budget

	mu         sync.Mutex
	sample     []arrow.RecordBatch
	rows, held int64
	decided    bool
	sorting    *sorting // nil for hashing
}

// wrap returns a task that yields only the batches that are to be hashed.
func (r *router) wrap(task formats.Task) formats.Task {
	return func(ctx context.Context, hash pipeline.Emit) error {
		return task(ctx, func(batch arrow.RecordBatch) error { return r.route(ctx, batch, hash) })
	}
}

func (r *router) route(ctx context.Context, batch arrow.RecordBatch, hash pipeline.Emit) (err error) {
	for _, batch := range r.admit(batch) {
		if r.sorting != nil {
			err = r.sorting.add(ctx, batch)
		} else {
			err = hash(batch)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// admit takes over a batch, and returns those that can go on: none before the decision.
func (r *router) admit(batch arrow.RecordBatch) (batches []arrow.RecordBatch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sample = append(r.sample, batch)
	if !r.decided {
		r.rows += batch.NumRows()
		r.held += column.Footprint(batch)
		if r.rows < sampledRows && r.held < sortingRoom(r.budget) {
			return nil
		}
		r.decided = true
		if r.suitsSorting(r.sample) {
			r.sorting = r.newSorting(r.budget)
		}
	}
	batches, r.sample = r.sample, nil
	return batches
}

func (r *router) close() {
	if r.sorting != nil {
		r.sorting.spilled.Close()
	}
}

// suitsSorting says whether a sample's keys are mostly distinct, and narrow enough.
func (p *Plan) suitsSorting(sample []arrow.RecordBatch) bool {
	var keys numbering
	defer keys.free()
	for _, batch := range sample {
		keys.assign(p.keysOf(batch), int(batch.NumRows()))
	}
	t := p.newKeySorter(0)
	defer t.free()
	isTooWide := func(batch arrow.RecordBatch) bool { return !t.add(p.newPart(batch)) }
	return keys.table.Len() > sampledRows*5/8 && !slices.ContainsFunc(sample, isTooWide)
}

func sortingRoom(budget pipeline.Budget) int64 { return budget.Memory * 3 / 8 }

// A sorting groups by sorting. If the rows outgrow the keySorter, each filling becomes a run of states.
type sorting struct {
	*Plan
	threads int

	mu      sync.Mutex
	held    *keySorter
	spilled *sort.Sorter
	tooWide *reducer
}

func (p *Plan) newSorting(budget pipeline.Budget) *sorting {
	return &sorting{
		Plan: p, threads: budget.Threads,
		held: p.newKeySorter(sortingRoom(budget)), spilled: p.byKey().NewSorter(budget.Share(2)), tooWide: p.newReducer(0),
	}
}

// add takes over a batch. Calls may overlap.
func (s *sorting) add(ctx context.Context, batch arrow.RecordBatch) error {
	defer batch.Release()
	packed := s.newPart(batch)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.held.add(packed) {
		return s.spilled.Add(ctx, s.tooWide.pass(batch))
	}
	if !s.held.isFull() {
		return nil
	}
	full := s.held
	s.held = s.newKeySorter(full.room)
	return s.spilled.AddSorted(ctx, full.drain(s.threads))
}

// drain emits the results.
func (s *sorting) drain(ctx context.Context, emit pipeline.Emit) error {
	states := s.held.drain(s.threads)
	if !s.spilled.IsEmpty() {
		if err := s.spilled.AddSorted(ctx, states); err != nil {
			return err
		}
		states = s.foldEach(s.spilled.Sorted(), s.threads)
	}
	return pipeline.Each(ctx, s.results(states, s.threads), emit)
}
