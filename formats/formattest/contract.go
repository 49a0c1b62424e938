package formattest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
)

// Contract checks that random tables come back from a format with the same types and values, and
// that the files pass CheckFile. Each is written with one of the options, or with the defaults.
func Contract(t *testing.T, format formats.Format, spec Spec, options ...formats.WriteOptions) {
	t.Helper()
	options = append([]formats.WriteOptions{{}}, options...)
	rapid.Check(t, func(t *rapid.T) {
		table := spec.Table().Draw(t, "table")
		opts := rapid.SampledFrom(options).Draw(t, "options")
		var data []byte
		if rapid.Bool().Draw(t, "one group") {
			data = WriteGroups(t, format, table.Schema, [][]arrow.RecordBatch{table.Batches}, opts)
		} else {
			data = Write(t, format, table, opts)
		}
		Equal(t, table, CheckFile(t, format, data))
	})
}

// CheckFile reads a file, and checks all else that the format says of it against those rows:
// counts, projections, selections, statistics, pages, probes and layout. It returns the rows.
func CheckFile(t T, format formats.Format, data []byte) Table {
	t.Helper()
	if len(format.Magic) > 0 && !slices.ContainsFunc(format.Magic, func(magic string) bool { return strings.HasPrefix(string(data), magic) }) {
		t.Fatalf("the file begins with %.8q, which is none of the format's magic bytes", data)
	}
	// A split of unknown length can be read only once, so each pass opens the file anew.
	reopen := func() formats.File { return Open(t, format, data, formats.ReadOptions{}) }
	r := rand.New(rand.NewPCG(uint64(len(data)), 0))

	file := reopen()
	table := Table{Schema: file.Schema()}
	var rows []any
	for split, err := range file.Splits() {
		must(t, err, "Splits")
		extent := split.Extent()
		place := fmt.Sprintf("%s %d", extent.Kind, extent.Index)
		part, err := readSplit(file, split, formats.Request{})
		must(t, err, place)
		partRows := part.Rows()
		must(t, checkSplit(file, split, partRows, int64(len(data)), r), place)
		table.Batches, rows = append(table.Batches, part.Batches...), append(rows, partRows...)
	}
	if n := file.Rows(); n != formats.Unknown && n != int64(len(rows)) {
		t.Fatalf("the file claims %d rows and has %d", n, len(rows))
	}
	for _, path := range paths(table.Schema.Fields()) {
		must(t, checkStatistics(file.Statistics(path), valuesAt(rows, path)), fmt.Sprint("the file's statistics of column ", path))
	}
	for _, columns := range []formats.Projection{{}, randomProjection(table.Schema, r), randomProjection(table.Schema, r)} {
		got, err := ReadFile(reopen(), formats.Request{Columns: columns})
		must(t, cmpRows(got, project(rows, columns), err), fmt.Sprint("reading columns ", columns))
	}
	must(t, checkStopping(reopen()), "stopping a read")
	must(t, checkLayouts(reopen(), int64(len(data))), "Layout")
	return table
}

func cmpRows(got Table, want []any, err error) error {
	if err != nil {
		return err
	}
	if d := diffRows(got.Schema, want, got.Rows()); d != "" {
		return errors.New(d)
	}
	return nil
}

func checkSplit(file formats.File, split formats.Split, rows []any, size int64, r *rand.Rand) error {
	extent := split.Extent()
	switch {
	case extent.Offset < 0 || extent.Length < 0 || extent.Offset+extent.Length > size:
		return fmt.Errorf("%+v lies outside the file", extent)
	case extent.Rows == formats.Unknown:
		return nil
	case extent.Rows != int64(len(rows)):
		return fmt.Errorf("it claims %d rows and has %d", extent.Rows, len(rows))
	}
	for _, path := range paths(file.Schema().Fields()) {
		if err := checkIndexes(split, path, valuesAt(rows, path), r); err != nil {
			return fmt.Errorf("column %v: %w", path, err)
		}
	}
	for _, req := range []formats.Request{
		{Rows: formats.Selection{}},
		{Rows: randomSelection(extent.Rows, r)},
		{Rows: randomSelection(extent.Rows, r), Columns: randomProjection(file.Schema(), r)},
		{Rows: randomSelection(extent.Rows, r), Columns: formats.Projection{}},
	} {
		var want []any
		for _, selected := range req.Rows {
			want = append(want, rows[selected.From:selected.To]...)
		}
		got, err := readSplit(file, split, req)
		if err := cmpRows(got, project(want, req.Columns), err); err != nil {
			return fmt.Errorf("reading %+v: %w", req, err)
		}
	}
	return nil
}

// checkStopping checks that a read ends at the first error from yield, and returns it.
func checkStopping(file formats.File) error {
	stop, calls := errors.New("stop"), 0
	for split, err := range file.Splits() {
		if err == nil {
			err = split.Read(context.Background(), formats.Request{}, func(batch arrow.RecordBatch) error {
				batch.Release()
				calls++
				return stop
			})
		}
		if calls > 1 || calls == 1 && !errors.Is(err, stop) {
			return fmt.Errorf("yield failed and was called %d times, and Read returned %q", calls, fmt.Sprint(err))
		}
		if calls == 1 {
			break
		}
	}
	return nil
}

// paths lists every column and every field of a struct within one.
func paths(fields []arrow.Field) (all []formats.Path) {
	for i, field := range fields {
		all = append(all, formats.Path{i})
		if inner, ok := field.Type.(*arrow.StructType); ok {
			for _, rest := range paths(inner.Fields()) {
				all = append(all, append(formats.Path{i}, rest...))
			}
		}
	}
	return all
}

func valuesAt(rows []any, path formats.Path) []any {
	values := slices.Clone(rows)
	for _, field := range path {
		for row, value := range values {
			if value != nil {
				values[row] = value.([]any)[field]
			}
		}
	}
	return values
}

func project(structs []any, columns formats.Projection) []any {
	projected := make([]any, len(structs))
	for row, value := range structs {
		projected[row] = projectValue(value, columns)
	}
	return projected
}

func projectValue(value any, columns formats.Projection) any {
	if value == nil || columns == nil {
		return value
	}
	kept := []any{}
	for i, field := range value.([]any) {
		if inner, ok := columns.Field(i); ok {
			kept = append(kept, projectValue(field, inner))
		}
	}
	return kept
}

func randomProjection(schema *arrow.Schema, r *rand.Rand) formats.Projection {
	all := paths(schema.Fields())
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return formats.Keep(all[:min(len(all), 1+r.IntN(3))]...)
}

func randomSelection(rows int64, r *rand.Rand) formats.Selection {
	selection, stride := formats.Selection{}, 1+rows>>r.IntN(6)
	for from := r.Int64N(stride); from < rows; from += r.Int64N(stride) {
		to := min(rows, from+1+r.Int64N(stride))
		selection, from = append(selection, formats.Range{From: from, To: to}), to
	}
	return selection
}

func checkLayouts(file formats.File, size int64) error {
	for _, depth := range []int{-1, 0, 1, 2} {
		root, err := file.Layout(context.Background(), depth)
		if err != nil {
			return err
		}
		if root.Offset != 0 || root.Length != size {
			return fmt.Errorf("the root has %d bytes at %d, and the file %d", root.Length, root.Offset, size)
		}
		if err := checkCover(root, depth); err != nil {
			return fmt.Errorf("to depth %d: %w", depth, err)
		}
	}
	return nil
}

func checkCover(node *formats.Node, depth int) error {
	if len(node.Children) == 0 {
		return nil
	}
	if depth == 0 {
		return fmt.Errorf("the %s at %d has children below the depth asked for", node.Kind, node.Offset)
	}
	covered := node.Offset
	for _, child := range node.Children {
		if child.Offset != covered || child.Length < 0 {
			return fmt.Errorf("in the %s, a %s of %d bytes is at %d, not %d", node.Kind, child.Kind, child.Length, child.Offset, covered)
		}
		if err := checkCover(child, depth-1); err != nil {
			return err
		}
		covered += child.Length
	}
	if end := node.Offset + node.Length; covered != end {
		return fmt.Errorf("the children of the %s at %d end at %d, not %d", node.Kind, node.Offset, covered, end)
	}
	return nil
}
