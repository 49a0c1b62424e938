package formats

import (
	"context"
	"iter"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
)

// RunTasks gives the batches of some tasks in order, within a quarter of the memory.
func RunTasks(tasks iter.Seq2[Task, error], budget Budget) Rows {
	const (
		working     = 4 * BatchSize // about what a task needs for the bytes that it reads and decompresses
		mostBatches = 64            // that it gets ahead by, however small
	)
	budget = budget.Share(4)

	// One more than the cores, since a task that has ended may have to wait for its predecessor.
	width := max(min(int64(budget.Threads+1), budget.Memory/(working+BatchSize)), 1)
	most := max(budget.Memory/width-working, BatchSize)

	return func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return func(yield func(arrow.RecordBatch, error) bool) {
			p := newPacer(budget.Threads, min(int64(min(budget.Threads, 4)*budget.Threads)*BatchSize, most), most)
			admitted := func(ctx context.Context) iter.Seq2[Task, error] { return p.admit(ctx, tasks) }
			for next, err := range parallel.FlatMap(ctx, int(width), mostBatches, admitted, p.run) {
				if err == nil {
					p.took(next)
				}
				if !yield(next.batch, err) {
					return
				}
			}
		}
	}
}

// A pacer decides how far tasks run ahead of whoever takes their batches in order.
//
// What waits takes fresh memory and falls out of cache, so the lead should be short. But if decoding
// is most of the work, the later tasks must get well on while the first is read, or their cores idle.
// So the lead grows with each batch that the reader had to wait for, and shrinks with each that was ready.
type pacer struct {
	running chan struct{} // each task holds pages, so no more start than there are cores

	mu                sync.Mutex
	changed           sync.Cond
	lead, least, most int64 // bytes of one task's batches that may wait
}

// A paced batch is counted among the waiting bytes of its task.
type paced struct {
	batch   arrow.RecordBatch
	size    int64
	waiting *int64
}

func newPacer(threads int, least, most int64) *pacer {
	p := &pacer{running: make(chan struct{}, threads), lead: least, least: least, most: most}
	p.changed.L = &p.mu
	return p
}

// admit yields each task once a core is free for it.
func (p *pacer) admit(ctx context.Context, tasks iter.Seq2[Task, error]) iter.Seq2[Task, error] {
	return func(yield func(Task, error) bool) {
		for task, err := range tasks {
			select {
			case p.running <- struct{}{}:
			case <-ctx.Done():
				return
			}
			if !yield(task, err) {
				return
			}
		}
	}
}

func (p *pacer) run(ctx context.Context, task Task, emit func(paced) error) error {
	defer func() { <-p.running }()
	defer context.AfterFunc(ctx, p.wake)()
	waiting := new(int64)
	return task(ctx, func(batch arrow.RecordBatch) error {
		size := column.Footprint(batch)
		p.mu.Lock()
		for *waiting >= p.lead && ctx.Err() == nil {
			p.changed.Wait()
		}
		*waiting += size
		p.mu.Unlock()
		return emit(paced{batch, size, waiting})
	})
}

func (p *pacer) took(b paced) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if *b.waiting -= b.size; *b.waiting == 0 {
		p.lead = min(p.lead+b.size, p.most)
	} else {
		p.lead = max(p.lead-b.size, p.least)
	}
	p.changed.Broadcast()
}

func (p *pacer) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changed.Broadcast()
}
