package expr

import (
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
)

// Evidence is what is known of some rows without reading them.
type Evidence struct {
	// Facts describes a column over these rows, or over any rows that include them.
	Facts func(*Column) Facts

	// Lacks names what shows that no row has any of a lookup's values, or returns "". It may be nil.
	Lacks func(*Lookup) string
}

// Facts are the statistics of a column. The zero value claims nothing.
type Facts struct {
	formats.Statistics
	Type arrow.DataType // of the bounds, which may be narrower than the column
	Rows int64          // that the statistics cover, if positive

	// Constant, if set, takes the place of the rest: one row of the column's type that every row equals.
	Constant arrow.ArrayData
}

// A Lookup is a column, and the values of which it must have one for some equality to hold.
type Lookup struct {
	Column *Column
	Values []formats.Value

	sorted []scalar // the same values
}

// Within returns those of the values that the column's bounds allow.
func (l *Lookup) Within(facts Facts) []formats.Value {
	s := l.Column.enclose(&pruner{Evidence: Evidence{Facts: func(*Column) Facts { return facts }}})
	if !s.isBounded() {
		return l.Values
	}
	from, _ := slices.BinarySearchFunc(l.sorted, s.min, orderScalars)
	to, found := slices.BinarySearchFunc(l.sorted, s.max, orderScalars)
	return l.Values[from : to+int(flag(found))]
}

// A Verdict says what evidence proves about a filter.
type Verdict struct {
	// Cause says why nothing was proved, and Column, unless it is nil, of which column.
	Cause  Cause
	Column *Column

	truth  truth
	reason func() string // formatted only when it is asked for
	parts  int
}

// A Cause is why evidence proves nothing.
type Cause uint8

// The causes.
const (
	NoStatistics Cause = iota
	Overlap            // the column's range holds values that match and values that do not
	MayBeNaN           // the range rules a match out, but nothing says that the column has no NaN
	Unprovable         // a range says nothing about this kind of condition
)

// None says that no row matches.
func (v Verdict) None() bool { return v.reason != nil && !v.truth.mayHold() }

// All says that every row matches.
func (v Verdict) All() bool { return v.truth == isTrue }

// Reason explains the verdict, such as "price max 90 is below 100". It is empty for the zero Verdict,
// which proves nothing.
func (v Verdict) Reason() string {
	if v.reason == nil {
		return ""
	}
	return v.reason()
}

func because(t truth, reason string) Verdict {
	return Verdict{truth: t, reason: func() string { return reason }}
}

// agrees says whether the verdict would decide as a truth does.
func (v Verdict) agrees(t truth) bool {
	return v.truth.mayHold() == t.mayHold() && v.All() == (t == isTrue)
}

// and adds the reason of another verdict, as long as they stay short enough to read.
func (v Verdict) and(other Verdict) Verdict {
	first := v.reason
	v.parts++
	if v.parts <= 2 {
		v.reason = func() string {
			a, b := first(), other.reason()
			if a == b {
				return a
			}
			return a + "; " + b
		}
	}
	return v
}

// Judge says what the evidence proves. When in doubt, it proves nothing.
func (w *Filter) Judge(e Evidence) Verdict {
	q := &pruner{e, map[value]*span{}}
	verdict := w.root.judge(q)
	for _, c := range w.Columns {
		if s := q.spans[c]; s != nil && s.mayBeNaN && s.isBounded() && !verdict.None() && !verdict.All() {
			verdict = w.judgeApartFromNaN(verdict, e, c, *s)
		}
	}
	return verdict
}

// judgeApartFromNaN tries again with a column's numbers and its NaNs as two cases. Together they
// settle nothing of x BETWEEN 5 AND 6 where x runs from 1 to 2: NaN may pass one test, and a number the other.
func (w *Filter) judgeApartFromNaN(together Verdict, e Evidence, c *Column, s span) Verdict {
	numbers, nans := s, s
	numbers.mayBeNaN = false
	nans.min, nans.max = math.Inf(1), math.Inf(1) // the narrowest span that holds NaN

	e.Lacks = nil // it has been asked
	verdict := w.root.judge(&pruner{e, map[value]*span{c: &numbers}})
	switch {
	case !verdict.None():
	case w.root.judge(&pruner{e, map[value]*span{c: &nans}}).None():
		return verdict
	default:
		together.Cause, together.Column = MayBeNaN, c
	}
	return together
}

// A pruner evaluates an expression over statistics instead of rows. Each value becomes a span that
// holds all it could be, and each condition a truth that allows for all it could give. Whatever is
// unknown widens these, so a mistake in the safe direction only costs a read.
type pruner struct {
	Evidence
	spans map[value]*span
}

func (q *pruner) span(v value) span {
	s, known := q.spans[v]
	if !known {
		s = new(v.enclose(q))
		q.spans[v] = s
	}
	return *s
}
