package pushdown

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/parallel"
)

// transientBatchSize lets a batch, and what is computed from it, stay in a core's own cache.
const transientBatchSize = formats.BatchSize / 8

// A transience is how the splits of transient tasks are read.
type transience struct {
	coded []int // the slots that may be
}

// TransientTasks is Tasks for a caller that uses each batch at once, within the task, so that small ones
// are best. Where a file stores them so, the string columns at some places of the schema may come as
// Arrow dictionary arrays with int32 indices. The batch's own schema then says so.
func (s *Scan) TransientTasks(coded []int) iter.Seq2[Task, error] {
	return s.tasks(&transience{s.codedSlots(func(output int) bool { return slices.Contains(coded, output) })})
}

// tasks returns the split's task. If it is transient, and the table has too few splits to go round
// the cores, there are several that share the rows. Where their batches end then depends on the cores.
func (r *splitReader) tasks() (tasks []Task) {
	parts := r.parts()
	if parts < 2 {
		return []Task{r.run}
	}
	rows := r.Extent().Rows
	for i := range parts {
		part, own := *r, formats.Range{From: rows / parts * i, To: rows / parts * (i + 1)}
		if i == parts-1 {
			own.To = rows
		}
		tasks = append(tasks, func(ctx context.Context, yield func(arrow.RecordBatch) error) error {
			part.yield = yield
			return part.blame(part.read(ctx, part.wanted, formats.Selection{own}, part.emit))
		})
	}
	return tasks
}

func (r *splitReader) parts() int64 {
	const leastRows = 1 << 17 // which repay decoding the dictionaries again
	t := r.scan.table
	if r.transience == nil || r.scan.filter != nil || r.scan.query.Observe != nil || len(t.files) > 1 {
		return 1
	}
	rows, all := r.Extent().Rows, r.in.Rows()
	if rows < 2*leastRows || all < rows || !r.in.file.Survey().PicksRows {
		return 1
	}
	cores := float64(parallel.Threads(t.opts.Read.Threads))
	return min(rows/leastRows, int64(math.Ceil(cores*float64(rows)/float64(all))))
}
