package convert

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/internal/plan"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/tables"
	"github.com/strata/strata/internal/storage"
	"github.com/strata/strata/pushdown"
)

// A job is the reading side of a run.
type job struct {
	Input
	steps   plan.Steps
	opts    pushdown.Options
	listed  *tables.Snapshot // if set, what is read in place of Paths
	table   *pushdown.Table
	rejects *rejects // nil unless asked for
	meter   *meter

	wantsCodes bool // whoever takes the rows can use a file's dictionary codes
}

// TableOptions returns the options that the input's table is opened with.
func (in Input) TableOptions() pushdown.Options {
	opts := pushdown.Options{
		Read:   formats.ReadOptions{Text: in.Text, Limits: in.Limits, Threads: in.Threads, Memory: in.Memory, Note: in.Note},
		Schema: in.Schema, Format: in.Format, RawFiles: in.RawFiles, AsOf: in.AsOf, ExternalFiles: in.ExternalFiles, Salvage: in.Salvage,
	}
	opts.Stdin = cmp.Or[io.Reader](in.Stdin, os.Stdin)
	if opts.FilenameColumn = in.FilenameColumn; in.PartitionedAs != "" {
		opts.Folders = folderReader(in.PartitionedAs)
	}
	steps := in.steps()
	if steps.Groups() {
		opts.Read.Text.KeepOffsets = false // one instant is one key, however it was written
	}
	if in.Limit != nil && in.Where == "" && in.Sample == "" && !steps.Rearranges() {
		opts.Read.Text.MaxRows = max(steps.Reach(), 1)
	}
	return opts
}

// newJob prepares a job, whose steps and options may be changed until it is opened. It must be closed.
func newJob(in Input) *job {
	j := &job{Input: in, steps: in.steps(), opts: in.TableOptions(), meter: newMeter(in.Progress)}
	j.opts.OnRead = func(_ *pushdown.File, _, length int64) { j.meter.bytes.Add(length) }
	if in.Rejects != "" {
		j.rejects = &rejects{}
		j.opts.Reject = j.rejects.add
	}
	return j
}

// open opens the input of a job that will write the given file, if any.
func (j *job) open(ctx context.Context, output string) (err error) {
	if _, err := j.steps.ScanQuery(); err != nil {
		return err
	}
	j.opts.Read.Text.KeepText = beforeRenaming(j.opts.Read.Text.KeepText, j.Rename)
	switch {
	case j.Records != nil:
		j.table, err = pushdown.OpenRecords(j.Records, j.opts)
	case j.listed != nil:
		j.table, err = pushdown.OpenSnapshot(ctx, *j.listed, j.opts)
	default:
		j.table, err = pushdown.Open(ctx, j.Paths, j.opts)
	}
	switch {
	case err != nil || j.Rejects == "":
		return err
	case j.table.Reads(j.Rejects) || storage.SameFile(j.Rejects, output):
		return formats.Usage("{Rejects} %s names a file that the job reads or writes already", j.Rejects)
	}
	return j.rejects.create(ctx, j.Input)
}

// drain passes over the rows, only to count them and set the malformed ones aside.
func (j *job) drain(ctx context.Context) error {
	if j.steps.SortBy, j.steps.ClusterBy = nil, nil; !j.Distinct {
		j.steps.Select = []string{}
	}
	err := j.read(ctx, false, func(r result) error {
		return pipeline.Each(ctx, r.rows, func(batch arrow.RecordBatch) error {
			j.meter.addRows(batch.NumRows())
			batch.Release()
			return nil
		})
	})
	if err != nil {
		return err
	}
	return j.finish(ctx)
}

// rowsExpected is how many rows the job will pass on as it reads them, or formats.Unknown.
func (j *job) rowsExpected() int64 {
	if j.steps.Rearranges() {
		return formats.Unknown
	}
	return j.rowsWritten()
}

// rowsWritten is how many rows the job will give in the end, or formats.Unknown.
func (j *job) rowsWritten() int64 {
	if j.Where != "" || len(j.Unnest) > 0 {
		return formats.Unknown
	}
	return j.steps.Count(j.table.Rows())
}

// finish publishes the rejected rows, which must be safe before the output that lacks them is.
func (j *job) finish(ctx context.Context) error {
	if err := ctx.Err(); err != nil || j.rejects == nil {
		return err
	}
	if err := j.rejects.commit(); err != nil {
		return err
	}
	if j.rejects.count > 0 && j.Note != nil {
		j.Note(fmt.Sprintf("malformed rows set aside in %s: %d", j.Rejects, j.rejects.count))
	}
	return nil
}

func (j *job) report() Report {
	report := Report{Rows: j.meter.rows.Load()}
	if j.rejects != nil {
		report.Rejected = j.rejects.count
	}
	return report
}

func (j *job) close() {
	j.meter.stop()
	if j.rejects != nil && j.rejects.dst != nil {
		j.rejects.dst.Abort()
	}
	if j.table != nil {
		j.table.Close()
	}
}
