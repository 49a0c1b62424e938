package formats

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/types"
)

func sampleFields(t *testing.T) []arrow.Field {
	t.Helper()
	row, err := types.Parse(`struct<a: struct<b: int8, c: struct<d: bool, e: date>>, "a.b": string, l: list<struct<x: int8>>>`)
	if err != nil {
		t.Fatal(err)
	}
	return types.Children(row)
}

func TestFind(t *testing.T) {
	for name, want := range map[string]Path{"a": {0}, "a.b": {1}, "a.c.e": {0, 1, 1}, "a.c.f": nil, "l.x": nil, "A": nil} {
		if got, found := Find(sampleFields(t), name); !slices.Equal(got, want) || found != (want != nil) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestProjection(t *testing.T) {
	metadata := arrow.MetadataFrom(map[string]string{"k": "v"})
	schema := arrow.NewSchema(sampleFields(t), &metadata)
	for _, c := range []struct {
		paths []Path
		want  string
	}{
		{nil, "struct<>"},
		{[]Path{{1}, {0, 1, 1}, {0, 0}}, `struct<a: struct<b: int8, c: struct<e: date>>, "a.b": string>`},
		{[]Path{{0, 1, 1}, {0, 1}}, "struct<a: struct<c: struct<d: bool, e: date>>>"},
		{[]Path{{0, 1}, {0, 1, 1}}, "struct<a: struct<c: struct<d: bool, e: date>>>"},
	} {
		projected := Keep(c.paths...).Schema(schema)
		if got := types.Name(arrow.StructOf(projected.Fields()...)); got != c.want || !projected.Metadata().Equal(metadata) {
			t.Errorf("%v: got %s, want %s", c.paths, got, c.want)
		}
	}
	if Projection(nil).Schema(schema) != schema {
		t.Error("nil does not keep everything")
	}
}

func TestWithin(t *testing.T) {
	for _, c := range []struct {
		selection, want Selection
		rows            int64
	}{
		{nil, Selection{{0, 5}}, 5},
		{nil, Selection{}, 0},
		{Selection{}, Selection{}, 5},
		{Selection{{0, 1}, {2, 2}, {3, 7}, {8, 9}}, Selection{{0, 1}, {3, 5}}, 5},
	} {
		if got := c.selection.Within(c.rows); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%v: got %#v, want %v", c.selection, got, c.want)
		}
	}
}

type shrunk struct{ *strings.Reader }

func (shrunk) Size() int64 { return 100 }

func TestReadRange(t *testing.T) {
	src := strings.NewReader("abcdef")
	for _, r := range []Range{{2, 6}, {6, 6}} {
		if got, err := ReadRange(src, r.From, r.To-r.From); err != nil || string(got) != "abcdef"[r.From:r.To] {
			t.Errorf("%v: got %q, %v", r, got, err)
		}
	}
	for _, claim := range [][2]int64{{-1, 1}, {0, -1}, {2, 5}, {7, 0}, {1, math.MaxInt64}, {math.MaxInt64, 1}} {
		if _, err := ReadRange(src, claim[0], claim[1]); !errors.Is(err, ErrCorrupt) {
			t.Errorf("%v: got %v", claim, err)
		}
	}
	if _, err := ReadRange(shrunk{src}, 0, 10); err == nil || !strings.Contains(err.Error(), "became shorter") {
		t.Errorf("got %v", err)
	}
}
