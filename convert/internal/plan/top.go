package plan

import (
	"context"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/internal/sort"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/pushdown"
	"github.com/strata/strata/pushdown/expr"
)

// The first n rows of an order need only the leading key until it is known which they are. So that
// column is read alone, to find its nth value, and the table is then scanned with a condition such as
//
//	"latitude" >= '69.993'
//
// which skips row groups and pages, and decodes the other columns only where a row passes. What
// passes, ties and all, is sorted as usual, so the result is that of reading every row.

// rowsPerWanted is how many rows a table must have for each one wanted, to repay reading the key twice.
const rowsPerWanted = 100

// read decodes the rows of a scan that a sort may need.
func (p *Plan) read(scan *pushdown.Scan, budget formats.Budget) formats.Rows {
	limit := p.steps.Limit
	if limit == nil || *limit == 0 || p.sample != nil || p.steps.Dedupes() {
		return p.sampled(scan, budget)
	}
	t := top{scan: scan, budget: budget, wanted: p.steps.Reach(), sortBy: p.steps.SortBy[:1]}
	t.key, t.descending = p.Order.Leading()
	if scan.Table().Rows()/rowsPerWanted < t.wanted || !hasLiterals(t.key.Type) || p.Order.ReadsTimes() || !scan.CanRefine() {
		return pipeline.Decode(scan, budget)
	}
	return pipeline.Produce(func(ctx context.Context, emit pipeline.Emit) error {
		condition, err := t.findCondition(ctx, p.steps.Where == "")
		if err != nil {
			return err
		}
		narrow, err := t.refine(ctx, condition, nil)
		if err != nil {
			return err
		}
		return pipeline.Each(ctx, pipeline.Decode(narrow, budget), emit)
	})
}

// A top is the search for the nth value of an order's leading key.
type top struct {
	scan       *pushdown.Scan
	budget     formats.Budget
	wanted     int64
	sortBy     []string
	key        pipeline.Column
	descending bool
}

// hasLiterals says whether a condition reads a type's values back from their text, and orders them as a sort does.
func hasLiterals(t arrow.DataType) bool {
	switch id := t.ID(); id {
	case arrow.FLOAT32, arrow.FLOAT64, arrow.STRING, arrow.DATE32, arrow.TIMESTAMP, arrow.DECIMAL128:
		return true
	default:
		return arrow.IsInteger(id)
	}
}

// findCondition returns a condition that the wanted rows meet, which may be empty.
func (t top) findCondition(ctx context.Context, mayGuess bool) (string, error) {
	if mayGuess {
		guess, err := t.guess(ctx)
		if err != nil {
			return "", err
		}
		if guess != "" {
			// A guess needs no trust: if enough rows meet it, they include the first.
			if condition, err := t.reachingNth(ctx, guess); condition != "" || err != nil {
				return condition, err
			}
		}
	}
	if t.scan.Schema().NumFields() == 1 {
		return "", nil
	}
	return t.reachingNth(ctx, "")
}

// refine leaves out a condition whose value has no literal, as a date beyond the year 9999 has none.
func (t top) refine(ctx context.Context, condition string, columns []string) (*pushdown.Scan, error) {
	scan, err := t.scan.Refine(ctx, condition, columns)
	if _, unreadable := errors.AsType[*expr.Error](err); unreadable {
		return t.scan.Refine(ctx, "", columns)
	}
	return scan, err
}

// reachingNth reads the keys that meet a condition, and returns that of coming no later than the nth.
// It is empty if there are fewer, or the nth is null.
func (t top) reachingNth(ctx context.Context, among string) (condition string, err error) {
	keys, err := t.refine(ctx, among, []string{t.key.Name})
	if err != nil {
		return "", err
	}
	order, err := sort.By(keys.Schema(), t.sortBy)
	if err != nil {
		return "", err
	}
	rows := formats.RunTasks(keys.TransientTasks(nil), keys.Widen(t.budget)) // small batches soon give a cutoff
	nth := pipeline.Skip(order.First(rows, t.wanted, t.budget), t.wanted-1)
	err = pipeline.Each(ctx, nth, func(batch arrow.RecordBatch) error {
		defer batch.Release()
		condition = t.reaching(batch.Column(0).Data())
		return nil
	})
	return condition, err
}

// reaching returns the condition that the key comes no later than a column's first value.
func (t top) reaching(values arrow.ArrayData) string {
	v, relation := column.ViewOf(values), " <= "
	if v.IsNull(0) {
		return ""
	}
	if t.descending {
		relation = " >= "
	}
	return quote(t.key.Name, `"`) + relation + quote(string(render.Text(&v)(nil, 0)), "'")
}

func quote(text, mark string) string { return mark + strings.ReplaceAll(text, mark, mark+mark) + mark }
