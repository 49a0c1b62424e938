package typemap

import (
	"encoding/base64"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/types"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) arrow.DataType { return must(types.Parse(text)) }

func columns(text string) []arrow.Field { return types.Children(parse("struct<" + text + ">")) }

func recall(stored []arrow.Field, entry string) *arrow.Schema {
	metadata := arrow.NewMetadata([]string{Key}, []string{entry})
	return Recall(arrow.NewSchema(stored, &metadata))
}

func expect(t *testing.T, got *arrow.Schema, want string) {
	t.Helper()
	if got := types.Name(arrow.StructOf(got.Fields()...)); got != "struct<"+want+">" {
		t.Errorf("got  %s\nwant struct<%s>", got, want)
	}
}

// poorest is the nearest type in a format that has very few.
func poorest(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.MapType:
		return Pairs(t)
	case arrow.UnionType:
		return Branches(t)
	case *arrow.TimestampType:
		if t.TimeZone != "" {
			return arrow.FixedWidthTypes.Timestamp_ns
		}
	}
	if t.ID() == arrow.INTERVAL_MONTH_DAY_NANO {
		return IntervalParts
	}
	if nearest, lacking := map[string]string{
		"null": "bool", "struct<>": "bool", "json": "string", "uuid": "string", "uint64": "decimal(20,0)", "time(s)": "time(ms)",
	}[types.Name(t)]; lacking {
		return parse(nearest)
	}
	if ids := standIns[t.ID()]; len(ids) > 0 {
		return parse(map[arrow.Type]string{arrow.INT32: "int32", arrow.INT64: "int64", arrow.FLOAT32: "float", arrow.BINARY: "binary"}[ids[len(ids)-1]])
	}
	return t
}

// forget does to fields what a format that keeps only names and types would.
func forget(fields []arrow.Field) []arrow.Field {
	for i, field := range fields {
		fields[i] = arrow.Field{Name: field.Name, Type: types.WithChildren(field.Type, forget(types.Children(field.Type))), Nullable: true}
	}
	return fields
}

func TestLoweredTablesAreRaised(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := formattest.Spec{NearTimes: true, RepeatedNames: true}.Table().Draw(t, "table")
		mapping := Store(want.Schema, poorest)
		stored := arrow.NewSchema(forget(mapping.Stored.Fields()), nil)
		got := formattest.Table{Schema: recall(stored.Fields(), Remember(want.Schema))}
		for _, batch := range want.Batches {
			lowered := must(mapping.Lower(batch))
			raised := must(Raise(must(cast.InOrder(lowered, stored)), got.Schema))
			for _, batch := range []arrow.RecordBatch{lowered, raised} {
				if err := formattest.CheckPlain(batch); err != nil {
					t.Fatal(err)
				}
			}
			got.Batches = append(got.Batches, raised)
		}
		formattest.Equal(t, want, got)
	})
}

func TestOtherReadersSeeStandIns(t *testing.T) {
	const original = "t: time(s), u: union<e: struct<>>, i: interval, d: decimal(3,-2), far: decimal(3,99), n: uint8"
	entry := Remember(arrow.NewSchema(columns(original), nil))
	public := must(ipc.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(entry)))).Schema()
	expect(t, public, "t: time(ms), u: struct<e: bool>, i: "+types.Name(IntervalParts)+", d: decimal(5,0), far: binary, n: uint8")
	expect(t, recall(public.Fields(), entry), original)
}

func entry(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func TestEntryOfPyarrow(t *testing.T) {
	shown := recall(columns(`category: string, large: string, view: binary, fixed: list<int64>, tensor: list<int8>, opaque: binary,
		seconds: timestamp(ms, UTC), coerced: timestamp(ms, UTC), date: date, small: decimal(5,2), map: map<string, time(ms)>`), entry("pyarrow.txt"))
	expect(t, shown, "category: string, large: string, view: binary, fixed: list<duration(ms)>, tensor: list<int8>, opaque: binary, "+
		"seconds: timestamp(s, Asia/Tokyo), coerced: timestamp(ms, Europe/Paris), date: date, small: decimal(5,2), map: map<string, time(s)>")
	if want := arrow.MetadataFrom(map[string]string{"origin": "pyarrow"}); !shown.Metadata().Equal(want) {
		t.Errorf("the metadata is %v", shown.Metadata())
	}
	for column, want := range map[int]string{4: "", 5: "arrow.opaque"} {
		if got, _ := shown.Field(column).Metadata.GetValue(ipc.ExtensionTypeKeyName); got != want {
			t.Errorf("column %d names the extension %q, want %q", column, got, want)
		}
	}
}

func TestEntryOfPolars(t *testing.T) {
	shown := recall(columns("text: string, enum: string, array: list<int64>, list: list<timestamp(ms, UTC)>"), entry("polars.txt"))
	expect(t, shown, "text: string, enum: string, array: list<duration(us)>, list: list<timestamp(ms, Asia/Tokyo)>")
}

func TestMillisecondsAreNotTakenForDays(t *testing.T) {
	original := arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.FixedWidthTypes.Date64, Nullable: true}}, nil)
	expect(t, recall(columns("a: int64"), Remember(original)), "a: timestamp(ms)")
}

func TestStaleEntries(t *testing.T) {
	for _, c := range []struct{ original, stored, want string }{
		{"a: uint32", "b: int64", "b: int64"},
		{"a: uint32 not null, b: json", "c: int64, a: int64", "c: int64, a: uint32"},
		{"a: uint32, a: duration(s)", "a: int64", "a: int64"},
		{"a: int8", "a: int64", "a: int64"},
		{"a: float", "a: double", "a: double"},
		{"a: int64", "a: timestamp(us)", "a: timestamp(us)"},
		{"a: date", "a: timestamp(us)", "a: timestamp(us)"},
		{"a: timestamp(ns, Asia/Tokyo)", "a: timestamp(ns)", "a: timestamp(ns)"},
		{"a: timestamp(us)", "a: timestamp(us, UTC)", "a: timestamp(us, UTC)"},
		{"a: time(ns)", "a: time(ms)", "a: time(ms)"},
		{"a: time(us)", "a: int32", "a: int32"},
		{"a: decimal(9,2)", "a: decimal(12,4)", "a: decimal(12,4)"},
		{"a: decimal(9,2)", "a: int64", "a: int64"},
		{"a: uuid", "a: fixed(8)", "a: fixed(8)"},
		{"a: union<x: int8, y: bool>", "a: struct<x: int8, z: bool>", "a: struct<x: int8, z: bool>"},
		{"a: map<int8, bool>", "a: list<struct<x: int8, y: bool>>", "a: list<struct<x: int8, y: bool>>"},
		{"a: map<int8, bool>", "a: list<int8>", "a: list<int8>"},
		{"a: struct<x: uint8, y: bool>", "a: struct<x: int32>", "a: struct<x: uint8>"},
		{"a: list<int8> not null", "a: int8", "a: int8"},
	} {
		expect(t, recall(columns(c.stored), Remember(arrow.NewSchema(columns(c.original), nil))), c.want)
	}
}

func TestNamesAndMetadataAreRestored(t *testing.T) {
	original := columns(`"a b": struct<"1": uint32>, u: union<x: uint32, y: bool>`)
	original[0].Metadata = arrow.MetadataFrom(map[string]string{"PARQUET:field_id": "7"})
	renamed := func(field arrow.Field, from string) arrow.Field {
		field.Metadata = arrow.MetadataFrom(map[string]string{OriginalName: from})
		return field
	}
	stored := columns("a_b: null, u: union<long: int64, boolean: bool>")
	stored[0].Type = arrow.StructOf(renamed(columns("_1: int64")[0], "1"))
	stored[0] = renamed(stored[0], "a b")
	want := arrow.NewSchema(original, nil)
	if got := recall(stored, Remember(want)); !got.Equal(want) {
		t.Errorf("got %v, want %v", got, want)
	}
	expect(t, recall(stored[:1], "not an entry"), `"a b": struct<1: int64>`)
}

func TestStatisticsAndValues(t *testing.T) {
	for _, c := range []struct {
		stored, shown string
		bound, want   formats.Value
		exact         bool
	}{
		{"int64", "uint32", int64(7), uint64(7), true},
		{"int64", "uint32", int64(-1), nil, false},
		{"int64", "duration(s)", int64(-1), int64(-1), true},
		{"decimal(20,0)", "uint64", decimal256.FromU64(math.MaxUint64), uint64(math.MaxUint64), true},
		{"timestamp(ms, UTC)", "timestamp(s, Asia/Tokyo)", int64(-2000), int64(-2), true},
		{"time(ms)", "time(s)", int64(2999), int64(2), false},
		{"float", "float16", 0.5, 0.5, true},
		{"binary", "fixed(1)", "a", "a", true},
		{"string", "uuid", "0", nil, false},
		{"binary", "decimal(50,0)", "a", nil, false},
		{"bool", "struct<>", true, nil, false},
		{"int32", "null", int64(0), nil, false},
	} {
		stored, shown := parse(c.stored), parse(c.shown)
		got := Statistics(formats.Statistics{Min: c.bound, Max: c.bound, MinExact: true, Nulls: 3, NullsKnown: true}, stored, shown)
		if want := (formats.Statistics{Min: c.want, Max: c.want, MinExact: c.exact, Nulls: 3, NullsKnown: true}); got != want {
			t.Errorf("%s as %s: got %+v, want %+v", c.stored, c.shown, got, want)
		}
		if back, ok := Value(c.want, shown, stored); ok && c.exact && back != c.bound || c.exact && !ok {
			t.Errorf("%s as %s: got %v, want %v", c.shown, c.stored, back, c.bound)
		}
	}
	if v, ok := Value(int64(math.MaxInt64/10), parse("timestamp(s)"), parse("timestamp(ms)")); ok {
		t.Errorf("an overflow gave %v", v)
	}
}

func FuzzRecall(f *testing.F) {
	var stored []arrow.Field
	for seed := range 12 {
		stored = append(stored, arrow.Field{Name: "c" + strconv.Itoa(seed), Type: formattest.Spec{}.Type().Example(seed), Nullable: true})
	}
	original := arrow.NewSchema(stored, nil)
	batch := must(Store(original, poorest).Lower(formattest.Spec{NearTimes: true}.Batch(original, 3, 1)))
	for _, seed := range []string{Remember(original), entry("pyarrow.txt"), entry("polars.txt")} {
		f.Add(must(base64.StdEncoding.DecodeString(seed)))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		shown := recall(batch.Schema().Fields(), base64.StdEncoding.EncodeToString(message))
		batch.Retain()
		if raised, err := Raise(batch, shown); err == nil {
			if err := formattest.CheckPlain(raised); err != nil {
				t.Fatal(err)
			}
		}
	})
}
