package convert

import (
	"context"
	"errors"
	"slices"

	"github.com/strata/strata/convert/internal/aggregate"
	"github.com/strata/strata/convert/internal/plan"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/pushdown"
	"github.com/strata/strata/pushdown/expr"
)

// A result is a plan and the scan that it was fitted to.
type result struct {
	*plan.Plan
	scan *pushdown.Scan
	rows formats.Rows
}

// attempt hands the job's rows to use, and again if their types were a guess that proves wrong.
// With final set there is no guess.
func (j *job) attempt(ctx context.Context, final bool, use func(result) error) error {
	q, err := j.steps.ScanQuery()
	if err != nil {
		return err
	}
	q.Coded = j.wantsCodes && j.steps.KeepsCodes()
	planned := false
	j.meter.begin("checking types", j.table.Bytes(), formats.Unknown)
	err = j.table.Run(ctx, q, final, func(scan *pushdown.Scan) error {
		p, err := j.steps.Fit(scan.Schema(), scan.Chosen())
		if (err != nil || p.ReadsTimes()) && !scan.IsFinal() { // the sample may lack a column, or mistake its type
			return formats.ErrWiden
		}
		if err == nil {
			err = use(result{p, scan, p.Run(scan, j.Budget)})
		}
		if planned = !errors.Is(err, formats.ErrWiden); !planned {
			j.meter.begin("checking types", j.table.Bytes(), formats.Unknown)
		}
		return err
	})
	if err != nil && !planned {
		return j.blame(ctx, q, err)
	}
	return err
}

// read is attempt for a use that reads the rows in this process.
func (j *job) read(ctx context.Context, final bool, use func(result) error) error {
	return j.attempt(ctx, final, func(r result) error {
		if err := j.rejects.begin(ctx); err != nil {
			return err
		}
		j.meter.begin("reading", j.table.Bytes(), j.rowsExpected())
		return use(r)
	})
}

// settle returns the job's rows with final types, before any is read.
func (j *job) settle(ctx context.Context) (settled result, err error) {
	err = j.attempt(ctx, true, func(r result) error {
		settled = r
		return nil
	})
	return settled, err
}

// blame rewords an error of the scan whose cause lies in a later step.
func (j *job) blame(ctx context.Context, q pushdown.Query, err error) error {
	grouping, _ := aggregate.Parse(j.GroupBy, j.Aggregates) // the query has come from it
	fault, ok := errors.AsType[*expr.Error](err)
	if ok && grouping.Gives(fault.UnknownColumn) && (fault.Text == j.Where || slices.Contains(j.Derive, fault.Text)) {
		fault.Message = option.Sprintf("{Derive} and {Where} come before {Aggregates} %s; pipe the result into `strata cat -` to use it", fault.UnknownColumn)
		return fault
	}
	if _, misused := errors.AsType[*formats.UsageError](err); !misused || !j.steps.Rearranges() {
		return err
	}
	q.Select, q.Drop = nil, nil
	if scan, failed := j.table.Plan(ctx, q); failed == nil {
		if _, truer := j.steps.Fit(scan.Schema(), scan.Chosen()); truer != nil {
			return truer
		}
	}
	return err
}
