package pushdown

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/suggest"
	"github.com/strata/strata/internal/types"
)

// A Query says what is wanted of a table.
type Query struct {
	Derive     []string // new columns, each as name=EXPR; later ones may use earlier ones
	Where      string   // a condition in SQL; empty means every row
	Timezone   string   // of calendar functions; empty means UTC
	NoPushdown bool     // skip nothing

	// Select names the columns, in order; a.b is a field of a struct.
	// Nil means all, and empty none, which leaves only the number of rows.
	Select []string
}

// A Scan is a query planned against a table's schema as it stands.
type Scan struct {
	table  *Table
	needed *arrow.Schema  // the part of the table that is read, in its order
	picks  []formats.Path // into needed, or nil for all of it
	schema *arrow.Schema
}

// Plan plans a query. Its types may be guesses, in which case reading may fail with
// formats.ErrWiden; a scan from Settle does not.
func (t *Table) Plan(ctx context.Context, q Query) (*Scan, error) {
	scan, err := t.plan(q)
	if err != nil || scan.mayMissLateColumns() {
		// A column that the sample lacks, or has the wrong type for, may turn up further on.
		return t.Settle(ctx, q)
	}
	return scan, nil
}

// mayMissLateColumns says whether a selection passes over unknown keys of text that could turn out
// to be wanted: those that another file or a declared schema has, and this file's sample does not.
func (s *Scan) mayMissLateColumns() bool {
	if s.picks == nil {
		return false
	}
	needed := len(columnNames(nil, s.needed.Fields()))
	return slices.ContainsFunc(s.table.files(), func(in *input) bool {
		guessed := in.format.Text && in.file.Rows() == formats.Unknown
		return guessed && len(columnNames(nil, s.projection(in).Schema(in.file.Schema()).Fields())) < needed
	})
}

// Settle plans a query with final types, reading as much as that takes.
func (t *Table) Settle(ctx context.Context, q Query) (*Scan, error) {
	guess, _ := t.plan(q)
	err := t.each(ctx, func(in *input) error {
		switch {
		case in.file == nil:
			return nil
		case guess == nil: // the query may be at fault, so do no more than find the columns
			return in.file.Settle(ctx, formats.Projection{})
		}
		return in.file.Settle(ctx, guess.projection(in))
	})
	if err == nil {
		err = t.unify()
	}
	if err != nil {
		return nil, err
	}
	scan, err := t.plan(q)
	if err == nil && guess == nil {
		return t.Settle(ctx, q)
	}
	return scan, err
}

func (t *Table) plan(q Query) (*Scan, error) {
	merged, err := t.mergedSchema()
	if err != nil {
		return nil, err
	}
	if _, err := find(merged, "--type", slices.Sorted(maps.Keys(t.opts.Read.Text.Types))); err != nil {
		return nil, err
	}
	if q.Select == nil {
		return &Scan{table: t, needed: merged, schema: merged}, nil
	}
	paths, err := find(merged, "--select", q.Select)
	if err != nil {
		return nil, err
	}
	s := &Scan{table: t, needed: formats.Keep(paths...).Schema(merged)}
	if s.picks, err = find(s.needed, "--select", q.Select); err != nil {
		return nil, err
	}
	available, fields := s.needed.Fields(), make([]arrow.Field, len(s.picks))
	for i, path := range s.picks {
		if slices.Contains(q.Select[:i], q.Select[i]) {
			return nil, formats.Usage("--select names %q twice", q.Select[i])
		}
		fields[i] = available[path[0]]
		for _, child := range path[1:] {
			inner := types.Children(fields[i].Type)[child]
			inner.Nullable = inner.Nullable || fields[i].Nullable
			fields[i] = inner
		}
		fields[i].Name = q.Select[i]
	}
	metadata := merged.Metadata()
	s.schema = arrow.NewSchema(fields, &metadata)
	return s, nil
}

// find resolves the column names that a flag gave.
func find(schema *arrow.Schema, flag string, names []string) ([]formats.Path, error) {
	fields, paths := schema.Fields(), make([]formats.Path, len(names))
	for i, name := range names {
		var ok bool
		if paths[i], ok = formats.Find(fields, name); !ok {
			return nil, formats.Usage("%s: there is no column %q; %s", flag, name, suggest.Hint(name, columnNames(nil, fields)))
		}
	}
	return paths, nil
}

// columnNames lists every name that find resolves.
func columnNames(prefix []string, fields []arrow.Field) (names []string) {
	for _, field := range fields {
		path := append(slices.Clip(prefix), field.Name)
		if names = append(names, dotted(path)); field.Type.ID() == arrow.STRUCT {
			names = append(names, columnNames(path, types.Children(field.Type))...)
		}
	}
	return names
}

func dotted(path []string) string { return strings.Join(path, ".") }

// Schema describes the batches that the scan yields.
func (s *Scan) Schema() *arrow.Schema { return s.schema }

// A Task decodes one split into batches of the scan's schema, and hands them to yield.
type Task = func(ctx context.Context, yield func(arrow.RecordBatch) error) error

// Tasks yields the scan's work in row order. Tasks may run at once, but must be started in that order.
func (s *Scan) Tasks() iter.Seq2[Task, error] {
	return func(yield func(Task, error) bool) {
		for _, in := range s.table.files() {
			reader, err := s.newFileReader(in)
			if err != nil {
				yield(nil, in.fail(err))
				return
			}
			var rowsBefore int64
			for split, err := range in.file.Splits() {
				if err != nil {
					yield(nil, in.fail(err))
					return
				}
				if !yield(reader.task(split, rowsBefore), nil) {
					return
				}
				if rows := split.Extent().Rows; rows == formats.Unknown || rowsBefore == formats.Unknown {
					rowsBefore = formats.Unknown
				} else {
					rowsBefore += rows
				}
			}
		}
	}
}
