package convert

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/storage"
	"github.com/strata/strata/pushdown"
)

// A job is the reading side of a run.
type job struct {
	Input
	table   *pushdown.Table
	query   pushdown.Query
	rejects *rejects // nil unless asked for
	meter   *meter
}

// start opens the input of a job that will write the given file, if any.
func start(ctx context.Context, in Input, output string) (j *job, err error) {
	j = &job{Input: in, meter: newMeter(in.Progress)}
	j.query = pushdown.Query{Derive: in.Derive, Where: in.Where, Timezone: in.Timezone, NoPushdown: in.NoPushdown, Select: in.Select}
	opts := pushdown.Options{
		Read:      formats.ReadOptions{Text: in.Text, Limits: in.Limits, Threads: in.Threads, Note: in.Note},
		Schema:    in.Schema,
		Format:    in.Format,
		Stdin:     in.Stdin,
		BytesRead: &j.meter.bytes,
	}
	if opts.Stdin == nil {
		opts.Stdin = os.Stdin
	}
	if in.Limit != nil && in.Where == "" {
		if opts.Read.Text.MaxRows = max(*in.Limit, 1); *in.Limit < 0 {
			err = formats.Usage("--limit cannot be negative")
		}
	}
	if in.Rejects != "" {
		j.rejects = &rejects{}
		opts.Reject = j.rejects.add
	}
	if err == nil {
		j.table, err = pushdown.Open(ctx, in.Paths, opts)
	}
	if err == nil && in.Rejects != "" {
		if j.table.Reads(in.Rejects) || storage.SameFile(in.Rejects, output) {
			err = formats.Usage("--rejects %s names a file that the job reads or writes already", in.Rejects)
		} else {
			err = j.rejects.create(ctx, in)
		}
	}
	if err != nil {
		j.close()
		return nil, err
	}
	return j, nil
}

func (j *job) plan(ctx context.Context, settled bool) (*pushdown.Scan, error) {
	j.meter.begin("checking types", j.table.Bytes(), formats.Unknown)
	if settled {
		return j.table.Settle(ctx, j.query)
	}
	return j.table.Plan(ctx, j.query)
}

// attempt hands the rows to consume. If their types were a guess that proves wrong,
// it settles them, calls restart, and hands over the rows again.
func (j *job) attempt(ctx context.Context, settled bool, restart func() error, consume func(*arrow.Schema, pipeline.Rows) error) error {
	scan, err := j.plan(ctx, settled)
	if err == nil {
		err = j.rejects.begin(ctx)
	}
	if err != nil {
		return err
	}
	rows := pipeline.Decode(scan, j.Budget)
	if j.Limit != nil {
		rows = pipeline.Limit(rows, *j.Limit)
	}
	j.meter.begin("reading", j.table.Bytes(), j.rowsExpected())
	switch err = consume(scan.Schema(), rows); {
	case !errors.Is(err, formats.ErrWiden):
		return err
	case settled:
		return fmt.Errorf("%w, though every row was checked: the file must have changed meanwhile", err)
	}
	if err := restart(); err != nil {
		return err
	}
	return j.attempt(ctx, true, restart, consume)
}

// drain passes over the rows, only to count them and set the malformed ones aside.
func (j *job) drain(ctx context.Context) error {
	j.query.Select = []string{}
	err := j.attempt(ctx, false, func() error { return nil }, func(_ *arrow.Schema, rows pipeline.Rows) error {
		for batch, err := range rows(ctx) {
			if err != nil {
				return err
			}
			j.meter.addRows(batch.NumRows())
			batch.Release()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return j.finish(ctx)
}

// rowsExpected is how many rows the job will see, or formats.Unknown.
func (j *job) rowsExpected() int64 {
	rows := j.table.Rows()
	if j.Limit != nil {
		return min(rows, *j.Limit)
	}
	return rows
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
