package partition

import (
	"context"
	"fmt"
	"hash"
	"io"
	"path"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/compare"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/tables"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/storage"
)

// A Task is work for one reducer: files to write, or else one of the requests.
type Task struct {
	Files        []FileSpec    `json:"files,omitempty"`
	CutRequest   *CutRequest   `json:"cut_request,omitempty"`
	OrderRequest *OrderRequest `json:"order_request,omitempty"`
}

// A FileSpec is the rows of one file.
type FileSpec struct {
	Partition int    `json:"partition"`
	Folder    string `json:"folder"`
	Index     int    `json:"index"`
	Of        int    `json:"of"`
	Round     int    `json:"round,omitempty"` // how often the partition had been cut before
	Slabs     []Slab `json:"slabs"`
	Cut       Cut    `json:"cut,omitempty"`
	InOrder   bool   `json:"in_order,omitempty"` // the slabs are in the plan's order already
}

// A Result is what came of a task.
type Result struct {
	Files   []tables.DataFile `json:"files,omitempty"`  // one for each of the task's
	Shares  []Share           `json:"shares,omitempty"` // the answer to a cut request
	Slabs   []Slab            `json:"slabs,omitempty"`  // and to an order request
	Seconds float64           `json:"seconds"`
}

// Reduce runs a task. The attempt is a positive number that no other call in the run has,
// or zero if no task will run twice.
func (j *Job) Reduce(ctx context.Context, task Task, attempt int) (result Result, err error) {
	began := time.Now()
	if task.CutRequest != nil {
		result.Shares, err = j.chooseCut(ctx, task.CutRequest)
	}
	if task.OrderRequest != nil {
		result.Slabs, err = j.reorder(ctx, task.OrderRequest, attempt)
		return result, err
	}
	for _, spec := range task.Files {
		part := tables.Part{Run: j.Staging.Run, Partition: spec.Partition, Index: spec.Index, Count: spec.Of, Round: spec.Round, Extension: j.extension}
		if attempt > 0 {
			part.Attempt = strconv.Itoa(attempt)
		}
		rows := j.Rows(spec.Slabs, spec.Cut)
		if !spec.InOrder {
			rows = j.ordered(rows)
		}
		var expected int64
		if spec.Cut == nil {
			expected, _ = totals(spec.Slabs)
		}
		record, err := j.writeFile(ctx, path.Join(spec.Folder, part.String()), rows, expected)
		if err != nil {
			return result, fmt.Errorf("%s: %w", storage.Shown(storage.Join(j.Staging.Shown, spec.Folder)), err)
		}
		result.Files = append(result.Files, record)
	}
	result.Seconds = time.Since(began).Seconds()
	return result, j.Staging.Wrap(err)
}

func (j *Job) writeFile(ctx context.Context, name string, rows pipeline.Rows, expected int64) (record tables.DataFile, err error) {
	out := storage.Stream(io.Discard)
	if !j.DryRun {
		if out, err = tables.CreateStaged(ctx, j.store, j.Staging.Staged(name)); err != nil {
			return record, err
		}
	}
	defer out.Abort()
	var sent *compare.Transcript
	if j.Verify && !j.DryRun {
		sent = new(compare.Transcript)
		defer sent.Close()
		if err := out.(storage.Rereadable).KeepCopy(); err != nil {
			return record, err
		}
	}

	file := countingWriter{out: out, sum: tables.NewChecksum()}
	if record, err = j.encode(ctx, &file, rows, expected, sent); err != nil {
		return record, err
	}
	record.Path, record.Bytes, record.Checksum = name, file.bytes, file.sum.Sum32()
	if sent != nil {
		src, err := out.(storage.Rereadable).Reread()
		if err == nil {
			err = sent.Verify(ctx, compare.Written{Source: src, Format: j.format, Options: j.Write, Limits: j.Limits}, j.share())
		}
		if err != nil {
			return record, err
		}
	}
	return record, out.Commit()
}

// encode writes rows as a file, and returns their number and bounds. The transcript may be nil,
// and the number of rows expected zero.
func (j *Job) encode(ctx context.Context, dst io.Writer, rows pipeline.Rows, expected int64, sent *compare.Transcript) (record tables.DataFile, err error) {
	opts := j.encoding
	opts.ExpectedRows = expected
	if j.isEven {
		opts.Threads = 1
	}
	w, err := j.format.NewEncoder(dst, j.written, opts)
	if err != nil {
		return record, err
	}
	if j.written != j.stored {
		rows = pipeline.Transform(rows, func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return cast.InOrder(batch, j.written) })
	}
	bounds := j.kind.NewBounds(j.stored.Fields(), j.bounded, j.Staging.Properties)
	rows = pipeline.Transform(sent.Tap(rows), func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		bounds.Add(batch)
		batch.Retain()
		return batch, nil
	})
	budget := j.share()
	if j.isEven { // then a second group in the making would only take memory
		budget.Memory = min(budget.Memory, 4*max(w.GroupSize(), formats.BatchSize))
	}
	if err := formats.Encode(ctx, rows, w, budget, func(rows int64) { record.Rows += rows }); err != nil {
		return record, err
	}
	record.Bounds = bounds.JSON()
	return record, nil
}

// share is what a task may use to sort, and again to encode. Each takes half of it.
func (j *Job) share() pipeline.Budget {
	return pipeline.Budget{Threads: j.budget.Threads, Memory: j.budget.Memory / int64(2*j.width)}
}

// A countingWriter counts bytes. It passes them on if it has somewhere to.
type countingWriter struct {
	out   io.Writer
	sum   hash.Hash32
	bytes int64
}

func (m *countingWriter) Write(p []byte) (int, error) {
	m.bytes += int64(len(p))
	if m.out == nil {
		return len(p), nil
	}
	_, _ = m.sum.Write(p) // a hash takes everything
	return m.out.Write(p)
}
