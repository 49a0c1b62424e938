package inspect

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/inspect/internal/bounds"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/pushdown"
)

// A Profile says how a column's values are spread. Every count is exact.
type Profile struct {
	Rows, Nulls int64
	Distinct    Count // unknown if there are too many to hold

	// Histogram has equal ranges of finite numbers or times, each named by its least value.
	Histogram []Frequency

	// Top has the commonest values. Where Distinct is unknown, only those common enough to be sure of.
	Top []Frequency
}

// A Frequency is how often something occurs.
type Frequency struct {
	Label string
	Count int64
}

const (
	histogramBars, topValues = 10, 10

	mostCounted = 8 << 20 // bytes of values that are counted at once
	perCounter  = 64
)

// ProfileColumn reads a column of a file or table twice: for its range and its common values, and to count them.
func ProfileColumn(ctx context.Context, name, columnName string, opts pushdown.Options) (*Profile, error) {
	table, err := pushdown.Open(ctx, []string{name}, opts)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	scan, err := table.Settle(ctx, pushdown.Query{Select: []string{columnName}})
	if err != nil {
		return nil, err
	}
	p := &profiler{counts: map[string]*int64{}, least: math.Inf(1), most: math.Inf(-1), kind: scan.Schema().Field(0).Type}
	decoded := pipeline.Decode(scan, pipeline.Budget{Threads: opts.Read.Threads, Memory: 4 * mostCounted})
	if err := p.visit(ctx, decoded, p.explore); err != nil {
		return nil, err
	}
	p.prepareBars()
	for _, count := range p.counts {
		*count = 0
	}
	if err := p.visit(ctx, decoded, p.count); err != nil {
		return nil, err
	}
	p.rank()
	return &p.Profile, nil
}

type profiler struct {
	Profile
	kind arrow.DataType

	counts    map[string]*int64
	held      int
	thinnings int64 // a value that is not among the counts occurs at most so often

	least, most, step float64
}

// visit hands over each value that is not null, as text and as a number, which is NaN if it is none.
func (p *profiler) visit(ctx context.Context, rows pipeline.Rows, use func(text []byte, number float64)) error {
	p.Rows, p.Nulls = 0, 0
	var text []byte
	return pipeline.Each(ctx, rows, func(batch arrow.RecordBatch) error {
		defer batch.Release()
		v := column.ViewOf(batch.Column(0).Data())
		spell := render.Text(&v)
		p.Rows += int64(v.Len)
		for row := range v.Len {
			if v.HoldsNull(row) {
				p.Nulls++
				continue
			}
			text = spell(text[:0], row)
			use(text, numberOf(&v, row, text))
		}
		return nil
	})
}

func numberOf(v *column.View, row int, text []byte) float64 {
	switch id := v.Type.ID(); {
	case id == arrow.DATE32, id == arrow.TIME32:
		return float64(column.Values[int32](v)[row])
	case id == arrow.TIMESTAMP, id == arrow.TIME64, id == arrow.DURATION:
		return float64(column.Values[int64](v)[row])
	case arrow.IsInteger(id), arrow.IsFloating(id), arrow.IsDecimal(id):
		if number, err := strconv.ParseFloat(string(text), 64); err == nil && !math.IsInf(number, 0) {
			return number
		}
	}
	return math.NaN()
}

// explore finds the range, and the candidates for the commonest values as Misra and Gries do:
// when there is no room for another, every count goes down by one, and those at zero make way.
func (p *profiler) explore(text []byte, number float64) {
	if !math.IsNaN(number) {
		p.least, p.most = min(p.least, number), max(p.most, number)
	}
	if count := p.counts[string(text)]; count != nil {
		*count++
		return
	}
	p.counts[string(text)] = new(int64(1))
	if p.held += len(text) + perCounter; p.held <= mostCounted {
		return
	}
	p.thinnings++
	maps.DeleteFunc(p.counts, func(value string, count *int64) bool {
		if *count--; *count == 0 {
			p.held -= len(value) + perCounter
		}
		return *count == 0
	})
}

func (p *profiler) prepareBars() {
	if p.least >= p.most {
		return
	}
	id := p.kind.ID()
	isWhole := !arrow.IsFloating(id) && !arrow.IsDecimal(id)
	if p.step = p.most/histogramBars - p.least/histogramBars; isWhole {
		p.step = math.Ceil((p.most - p.least + 1) / histogramBars)
	}
	for bar := range histogramBars {
		from := p.least + float64(bar)*p.step
		if from > p.most {
			break
		}
		label := strconv.FormatFloat(from, 'g', 7, 64)
		if arrow.IsInteger(id) {
			label = strconv.FormatFloat(from, 'f', 0, 64)
		} else if isWhole {
			label = bounds.Spell(int64(from), p.kind)
		}
		p.Histogram = append(p.Histogram, Frequency{Label: label})
	}
}

func (p *profiler) count(text []byte, number float64) {
	if count := p.counts[string(text)]; count != nil {
		*count++
	}
	if len(p.Histogram) > 0 && !math.IsNaN(number) {
		bar := len(p.Histogram) - 1
		for bar > 0 && number < p.least+float64(bar)*p.step {
			bar--
		}
		p.Histogram[bar].Count++
	}
}

func (p *profiler) rank() {
	if p.Distinct = Count(len(p.counts)); p.thinnings > 0 {
		p.Distinct = formats.Unknown
	}
	for value, count := range p.counts {
		if *count > p.thinnings {
			p.Top = append(p.Top, Frequency{value, *count})
		}
	}
	slices.SortFunc(p.Top, func(a, b Frequency) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label)) })
	p.Top = slices.Clone(p.Top[:min(len(p.Top), topValues)])
}
