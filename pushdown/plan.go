package pushdown

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/all"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/internal/suggest"
	"github.com/strata/strata/pushdown/expr"
)

// tryPlan returns nil if the query does not fit the types as they stand.
func (t *Table) tryPlan(q Query) *Scan {
	scan, _ := t.plan(q)
	return scan
}

func (t *Table) plan(q Query) (*Scan, error) {
	merged, err := t.mergedSchema()
	if err != nil {
		return nil, err
	}
	fields := merged.Fields()
	for _, name := range slices.Sorted(maps.Keys(t.opts.Read.Text.Types)) {
		if _, err := find(fields, option.Text("{Types}"), name); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.opts.Read.Text.DateFormats)) {
		if _, err := find(fields, option.Text("{DateFormats}"), name); err != nil {
			return nil, err
		}
	}
	s := &Scan{table: t, query: q, merged: merged, fields: fields, slots: map[string]int{}, inputs: map[*expr.Column]int{}}
	s.carriers, s.within = map[int]int{}, map[int]formats.Path{}
	s.guessed, s.mappedDecisions = t.whole != nil && t.whole.Guessed, sync.OnceValue(s.judgeMapped)
	if q.Target != "" {
		if s.target, err = all.Named(q.Target); err != nil {
			return nil, err
		}
	}
	if s.view, err = newView(fields, q); err != nil {
		return nil, err
	}
	scope, err := s.bind(s.view.fields)
	if err == nil {
		err = s.choose(scope)
	}
	if err != nil {
		return nil, err
	}
	s.divide()
	if q.Coded {
		s.coded = s.codedSlots(func(int) bool { return true })
	}
	return s, nil
}

// bind compiles the query's expressions.
func (s *Scan) bind(fields []arrow.Field) (*expr.Scope, error) {
	zone, err := s.query.zone()
	if err != nil {
		return nil, err
	}
	scope := expr.NewScope(fields, zone)
	scope.TypeOf, scope.Now = s.typeInExpressions, cmp.Or(s.query.Now, s.table.opened)
	for _, definition := range s.query.Derive {
		if _, err := scope.Derive(definition); err != nil {
			return nil, inFlag(option.Text("{Derive}"), err)
		}
	}
	for _, aggregate := range s.query.Aggregates {
		if err := scope.Argument(aggregate); err != nil {
			return nil, inFlag(option.Text("{Aggregates}"), err)
		}
	}
	if s.query.Where != "" {
		s.filter, err = scope.Where(s.query.Where)
	}
	return scope, inFlag(option.Text("{Where}"), err)
}

// choose works out the scan's schema, and where each of its columns comes from.
func (s *Scan) choose(scope *expr.Scope) error {
	fields := scope.Fields()
	choices, err := s.query.Choose(fields)
	if err != nil {
		return err
	}
	s.chosen = len(choices)
	isWhole := s.query.Select == nil && len(s.query.Drop) == 0
	for _, key := range s.query.Keys {
		if isWhole || slices.ContainsFunc(choices, func(c Choice) bool { return c.Name == key && c.Keep == nil }) {
			continue
		}
		extra, err := choose(fields, []string{key})
		if err != nil {
			return err
		}
		choices = append(choices, extra...)
	}
	chosen := make([]arrow.Field, len(choices))
	for i, c := range choices {
		o := output{derived: scope.Derived(c.Path[0]), fields: c.Path[1:], choice: c}
		if o.derived == nil {
			o.slot, o.fields = s.slotOf(s.view.source(c.Path)), nil
		}
		chosen[i], s.outputs = c.Field, append(s.outputs, o)
	}
	s.traceColumns()
	s.chooseUnits(chosen)
	return s.describe(chosen)
}

// traceColumns makes the paths of the expressions' columns lead into the table, and not the view.
func (s *Scan) traceColumns() {
	var columns []*expr.Column
	if s.filter != nil {
		columns = slices.Clone(s.filter.Columns)
	}
	for _, o := range s.outputs {
		if o.derived != nil {
			columns = append(columns, o.derived.Columns...)
		}
	}
	for _, c := range columns {
		if _, traced := s.inputs[c]; !traced {
			c.Path = s.view.source(c.Path)
			s.inputs[c] = s.slotOf(c.Path)
		}
	}
}

// slotOf numbers a column of the table among those that the scan reads.
func (s *Scan) slotOf(path formats.Path) int {
	key := fmt.Sprint(path)
	if _, known := s.slots[key]; !known {
		if s.view.unnested[path[0]] {
			s.within[len(s.paths)], path = path, path[:1]
		}
		s.slots[key], s.paths = len(s.paths), append(s.paths, path)
	}
	return s.slots[key]
}

// divide sorts the columns that are read by what needs them.
func (s *Scan) divide() {
	isWanted, isTested := map[int]bool{}, map[int]bool{}
	use := func(set map[int]bool, columns []*expr.Column) {
		for _, c := range columns {
			set[s.inputs[c]] = true
		}
	}
	for _, o := range s.outputs {
		if o.derived != nil {
			use(isWanted, o.derived.Columns)
		} else {
			isWanted[o.slot] = true
		}
	}
	for _, top := range slices.Sorted(maps.Keys(s.view.unnested)) {
		s.carriers[top], isWanted[len(s.paths)] = len(s.paths), true
		s.paths = append(s.paths, formats.Path{top})
	}
	whole := s.readsWhole()
	s.wanted = s.newColumnSet(whole, func(slot int) bool { return isWanted[slot] })
	if s.all = s.wanted; s.filter == nil {
		return
	}
	use(isTested, s.filter.Columns)
	s.all = s.newColumnSet(whole, func(int) bool { return true })
	names := map[string]bool{}
	for _, field := range s.merged.Fields() {
		names[field.Name] = true
	}
	// Parts of a file are matched to the table by name, which a repeated name would mislead.
	if len(names) == s.merged.NumFields() && !s.query.NoPushdown && s.view.rounds == nil {
		s.early = s.newColumnSet(false, func(slot int) bool { return isTested[slot] })
		s.late = s.newColumnSet(false, func(slot int) bool { return !isTested[slot] })
	}
}

// readsWhole says whether every column is read. Beyond a query for all, that is so where a column
// that turns up late in text might be wanted.
func (s *Scan) readsWhole() bool {
	q := s.query
	if q.Select == nil && len(q.Drop) == 0 {
		return true
	}
	mayGrow := func(in *File) bool { return in.isInferred() && !in.Format.FixedColumns }
	return (q.Select == nil || slices.ContainsFunc(q.Select, IsPattern)) && slices.ContainsFunc(s.table.files, mayGrow)
}

// find resolves a column name that a flag gave.
func find(fields []arrow.Field, flag, name string) (formats.Path, error) {
	path, ok := formats.Find(fields, name)
	if !ok {
		return nil, formats.Usage("%s: there is no column %q; %s", flag, name, suggest.Hint(name, expr.ColumnNames(fields)))
	}
	return path, nil
}

// spelled returns a name as the table spells it, if it differs from just one column's only in case.
func spelled(fields []arrow.Field, name string) string {
	if found := formats.FindAnyCase(fields, name); len(found) == 1 {
		return dotted(found[0].Names(fields))
	}
	return name
}

func dotted(path []string) string { return strings.Join(path, ".") }
