package pushdown

import (
	"fmt"
	"strings"
	"time"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/pushdown/expr"
)

// A Query says what is wanted of a table.
type Query struct {
	// These come first, in this order, and the rest of the query knows the columns as they leave them.
	Unnest  []string // lists, which give a row for each element; several go side by side
	Flatten bool     // structs give way to columns named a.b
	Rename  []string // each as old=new

	Derive     []string // new columns, each as name=EXPR; later ones may use earlier ones
	Where      string   // a condition in SQL; empty means every row
	Timezone   string   // of calendar functions; empty means UTC
	NoPushdown bool     // skip nothing

	// Now is what now() and current_date give. Zero means the time when the table was opened.
	Now time.Time

	// Aggregates are calls such as n=sum(a * b) that a later step will make. The scan computes their
	// arguments, which Select names by [expr.Aggregate.Column].
	Aggregates []string

	// Select names the columns, in order; a.b is a field of a struct, and * stands for any text.
	// Nil means all, and empty none, which leaves only the number of rows.
	Select []string
	Drop   []string // named likewise, and left out

	// Keys are columns that a later step needs. Those that are not chosen follow those that are.
	Keys []string

	// Target names the format that the rows will be written in, if any. The scan then gives
	// it what it can keep: categories, and times in the unit that most readers know.
	Target string

	// Coded lets the strings that no expression reads come as Arrow dictionary arrays with int32 indices,
	// where a file stores them so. A batch's own schema then says so. Each keeps its whole dictionary in memory.
	Coded bool

	// Limited says that the rows may not be read to their end.
	Limited bool

	// Picks says that some may be passed over by their numbers, with [Scan.Pick].
	Picks bool

	// Observe, if set, is told what the scan does with each file and split, by one goroutine at a time.
	Observe func(Decision) `json:"-"`
}

func (q Query) zone() (*time.Location, error) {
	zone, err := time.LoadLocation(q.Timezone)
	if err != nil || zone == time.Local {
		return nil, formats.Usage("{Timezone}: there is no zone %q; zones have names such as Europe/Paris", q.Timezone)
	}
	return zone, nil
}

// check finds the faults that no reading could mend.
func (q Query) check() error {
	if _, err := q.zone(); err != nil {
		return err
	}
	for _, pair := range q.Rename {
		if _, name, _ := strings.Cut(pair, "="); name == "" {
			return formats.Usage("{Rename} takes a column and its new name, as in old=new, not %q", pair)
		}
	}
	if err := expr.Check(q.Derive, ""); err != nil {
		return inFlag(option.Text("{Derive}"), err)
	}
	return inFlag(option.Text("{Where}"), expr.Check(nil, q.Where))
}

func inFlag(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", flag, err)
}
