package pushdown

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/pushdown/expr"
)

// A string column is read as codes into its dictionary for a caller that takes codes, or so that a
// predicate is asked once for each entry. The rows that pass are then the only ones to be expanded.

// codedSlots returns those that no expression reads, and whose outputs may all be coded.
func (s *Scan) codedSlots(mayBeCoded func(output int) bool) (slots []int) {
	needsPlain := make([]bool, len(s.paths))
	for i, o := range s.outputs {
		if o.derived == nil && !mayBeCoded(i) {
			needsPlain[o.slot] = true
		}
	}
	for _, slot := range s.inputs { // of expressions
		needsPlain[slot] = true
	}
	for slot, needs := range needsPlain {
		if !needs && s.view.rounds == nil {
			slots = append(slots, slot)
		}
	}
	return slots
}

// request asks the split for some rows of a conformer's columns.
func (r *splitReader) request(c *conformer, rows formats.Selection) formats.Request {
	req := formats.Request{Columns: c.columns, Rows: rows, Predicates: c.predicates}
	if r.transience != nil {
		req.BatchSize = transientBatchSize
	} else if c == r.early {
		req.BatchSize = 2 * transientBatchSize
	}
	if c.convert != nil || c.renamed != nil {
		return req
	}
	allow := func(slot int) {
		if path := c.picks[slot]; len(path) == 1 {
			req.Coded = append(req.Coded, c.in.file.Schema().FieldIndices(c.needed.Field(path[0]).Name)...)
		}
	}
	coded := r.scan.coded
	if r.transience != nil {
		coded = r.transience.coded
	}
	for _, slot := range coded {
		allow(slot)
	}
	if c == r.early {
		for tested := range r.scan.filter.Predicates {
			allow(r.scan.inputs[tested])
		}
	}
	return req
}

// Verdicts are a predicate's answer for each entry of a dictionary.
type verdicts struct {
	entries arrow.ArrayData // only to be compared; it may have been released
	answers []byte          // nil if some entry has none
}

// withAnswers returns a set for the filter, in which each coded column that it tests gives way to its predicate's answers.
func (r *splitReader) withAnswers(set rowset) rowset {
	set = set.slice(0, set.rows)
	for tested, predicate := range r.scan.filter.Predicates {
		slot := r.scan.inputs[tested]
		data := set.columns[slot]
		if !column.IsCoded(data) {
			continue
		}
		if r.verdicts == nil {
			r.verdicts = map[*expr.Column]verdicts{}
		}
		known := r.verdicts[tested]
		if known.entries != data.Dictionary() {
			entries := column.ViewOf(data.Dictionary())
			known = verdicts{data.Dictionary(), make([]byte, entries.Len+1)} // a null has the code zero, even with no entries
			if !predicate.Answer(known.answers[:entries.Len], entries.Values, entries.Offsets) {
				known.answers = nil
			}
			r.verdicts[tested] = known
		}
		if known.answers == nil {
			set.columns[slot] = column.Expand(data)
		} else {
			set.columns[slot] = known.of(column.ViewOf(data))
		}
		data.Release()
	}
	return set
}

// of returns the answers for some codes. A null fails every predicate.
func (v verdicts) of(codes column.View) arrow.ArrayData {
	b := column.New(arrow.FixedWidthTypes.Boolean)
	defer b.Free()
	answers := column.Extend[byte](b, codes.Len)
	for row, code := range column.Values[int32](&codes)[:len(answers)] {
		answers[row] = v.answers[code]
	}
	for row := 0; codes.Valid != nil && row < len(answers); row++ {
		answers[row] &= codes.Valid[row>>3] >> (row & 7)
	}
	return b.Finish()
}

// expandTested makes strings of the columns that were coded for the filter's sake.
func (r *splitReader) expandTested(set rowset) {
	if r.scan.filter == nil {
		return
	}
	for tested := range r.scan.filter.Predicates {
		slot := r.scan.inputs[tested]
		if data := set.columns[slot]; data != nil && column.IsCoded(data) {
			set.columns[slot] = column.Expand(data)
			data.Release()
		}
	}
}

// schemaFor returns the scan's schema, with the type of any of a batch's columns that is coded.
func (r *splitReader) schemaFor(columns []arrow.ArrayData) *arrow.Schema {
	if !slices.ContainsFunc(columns, column.IsCoded) {
		return r.scan.schema
	}
	fields, isKnown := r.scan.schema.Fields(), r.codedSchema != nil
	for i, data := range columns {
		fields[i].Type = data.DataType()
		isKnown = isKnown && arrow.TypeEqual(fields[i].Type, r.codedSchema.Field(i).Type)
	}
	if !isKnown {
		r.codedSchema = arrow.NewSchema(fields, nil)
	}
	return r.codedSchema
}
