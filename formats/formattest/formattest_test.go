package formattest

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

func TestGeneratedBatchesAreValid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, batch := range (Spec{}).Table().Draw(t, "table").Batches {
			must(t, CheckPlain(batch), "plain form")
			must(t, array.ValidateRecordFull(batch), "Arrow's validation")
		}
	})
}

func TestEveryTypeIsGenerated(t *testing.T) {
	seen := map[string]bool{}
	var note func(arrow.DataType)
	note = func(t arrow.DataType) {
		seen[types.Name(t)], seen[t.Name()] = true, true
		for _, child := range types.Children(t) {
			note(child.Type)
		}
	}
	for seed := range 400 {
		note(Spec{}.Type().Example(seed))
	}
	wanted := []string{"list", "map", "struct", "struct<>", "dense_union"}
	for _, leaf := range Leaves() {
		wanted = append(wanted, types.Name(leaf))
	}
	for _, name := range wanted {
		if !seen[name] {
			t.Errorf("no %s", name)
		}
	}
}

func TestAllowRestrictsTypes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if drawn := (Spec{Allow: Flat}).Type().Draw(t, "type"); !Flat(drawn) {
			t.Fatalf("got %s", drawn)
		}
	})
}

func TestDiff(t *testing.T) {
	want := FromJSON(t, "a: double, b: list<int8>", `[{"a": 0, "b": []}, {"a": "NaN", "b": [-1]}]`)
	for _, c := range []struct{ columns, rows, diff string }{
		{"a: double, b: list<int8>", `[{"a": 0, "b": []}, {"a": "NaN", "b": [-1]}]`, ""},
		{"a: double, b: list<int8>", `[{"a": "-0", "b": []}, {"a": "NaN", "b": [-1]}]`, `row 0 of "a"`},
		{"a: double, b: list<int8>", `[{"a": 0, "b": null}, {"a": "NaN", "b": [-1]}]`, `row 0 of "b"`},
		{"a: double, b: list<int8>", `[{"a": 0, "b": []}]`, "got 1 rows"},
		{"a: double not null, b: list<int8>", `[{"a": 0, "b": []}]`, "column 0"},
	} {
		if got := Diff(want, FromJSON(t, c.columns, c.rows)); !strings.HasPrefix(got, c.diff) || (got == "") != (c.diff == "") {
			t.Errorf("%s: got %q, want %q", c.rows, got, c.diff)
		}
	}
}

func TestCheckPlainRefuses(t *testing.T) {
	data := func(t arrow.DataType, rows, nulls int, children []arrow.ArrayData, buffers ...string) arrow.ArrayData {
		var wrapped []*memory.Buffer
		for _, buffer := range buffers {
			wrapped = append(wrapped, memory.NewBufferBytes([]byte(buffer)))
		}
		return array.NewData(t, rows, wrapped, children, nulls, 0)
	}
	int8s := arrow.PrimitiveTypes.Int8
	one := []arrow.ArrayData{data(int8s, 1, 0, nil, "\x01", "\x07")}
	for fault, array := range map[string]arrow.ArrayData{
		"not zero or empty":    data(int8s, 1, 1, nil, "\x00", "\x07"),
		"claims 0 nulls":       data(int8s, 1, 0, nil, "\x00", "\x00"),
		"has an offset":        array.NewSliceData(data(int8s, 2, 0, nil, "\x03", "\x01\x02"), 1, 2),
		"not UTF-8":            data(arrow.BinaryTypes.String, 1, 0, nil, "\x01", "\x00\x00\x00\x00\x01\x00\x00\x00", "\xFF"),
		"0 are referred to":    data(arrow.ListOf(int8s), 1, 0, one, "\x01", "\x00\x00\x00\x00\x00\x00\x00\x00"),
		"though its struct is": data(arrow.StructOf(arrow.Field{Type: int8s}), 1, 1, one, "\x00"),
		"not a type":           data(arrow.FixedWidthTypes.Date64, 0, 0, nil, "", ""),
	} {
		schema := arrow.NewSchema([]arrow.Field{{Name: "a", Type: array.DataType(), Nullable: true}}, nil)
		if err := CheckPlain(column.NewBatch(schema, []arrow.ArrayData{array}, array.Len())); err == nil || !strings.Contains(err.Error(), fault) {
			t.Errorf("got %v, want %q", err, fault)
		}
	}
}

func TestFalseStatisticsAreCaught(t *testing.T) {
	values := []any{1.0, nil, math.NaN(), 3.0}
	must(t, checkStatistics(formats.Statistics{Min: 1.0, MinExact: true, Max: 4.0, Nulls: 1, NullsKnown: true}, values), "true ones")
	for _, s := range []formats.Statistics{
		{Min: 2.0}, {Max: 2.0}, {Max: 4.0, MaxExact: true}, {Min: int64(0)}, {Max: math.NaN()}, {NullsKnown: true}, {NoNaN: true},
	} {
		if checkStatistics(s, values) == nil {
			t.Errorf("%+v passed", s)
		}
	}
}
