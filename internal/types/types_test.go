package types_test

import (
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/types"
)

var spellings = map[string]arrow.DataType{
	"int64":                 arrow.PrimitiveTypes.Int64,
	"uint8":                 arrow.PrimitiveTypes.Uint8,
	"double":                arrow.PrimitiveTypes.Float64,
	"float":                 arrow.PrimitiveTypes.Float32,
	"float16":               arrow.FixedWidthTypes.Float16,
	"string":                arrow.BinaryTypes.String,
	"binary":                arrow.BinaryTypes.Binary,
	"fixed(16)":             &arrow.FixedSizeBinaryType{ByteWidth: 16},
	"bool":                  arrow.FixedWidthTypes.Boolean,
	"date":                  arrow.FixedWidthTypes.Date32,
	"time(ms)":              arrow.FixedWidthTypes.Time32ms,
	"time(ns)":              arrow.FixedWidthTypes.Time64ns,
	"timestamp(us)":         &arrow.TimestampType{Unit: arrow.Microsecond},
	"timestamp(us, UTC)":    arrow.FixedWidthTypes.Timestamp_us,
	"timestamp(s, -03:30)":  &arrow.TimestampType{TimeZone: "-03:30"},
	`timestamp(s, "a, b")`:  &arrow.TimestampType{TimeZone: "a, b"},
	"duration(ns)":          arrow.FixedWidthTypes.Duration_ns,
	"interval":              arrow.FixedWidthTypes.MonthDayNanoInterval,
	"decimal(9,-2)":         &arrow.Decimal128Type{Precision: 9, Scale: -2},
	"decimal(39,2)":         &arrow.Decimal256Type{Precision: 39, Scale: 2},
	"decimal256(9,2)":       &arrow.Decimal256Type{Precision: 9, Scale: 2},
	"json":                  types.JSON,
	"uuid":                  types.UUID,
	"null":                  arrow.Null,
	"list<uuid not null>":   arrow.ListOfNonNullable(types.UUID),
	"map<uuid, json>":       arrow.MapOf(types.UUID, types.JSON),
	"struct<>":              arrow.StructOf(),
	"union<größe: json>":    types.Union(arrow.Field{Name: "größe", Type: types.JSON, Nullable: true}),
	`struct<"a b\n": null>`: arrow.StructOf(arrow.Field{Name: "a b\n", Type: arrow.Null, Nullable: true}),
}

func TestSpellings(t *testing.T) {
	for text, want := range spellings {
		if got := types.Name(want); got != text {
			t.Errorf("Name: got %s, want %s", got, text)
		}
		if got, err := types.Parse(text); !arrow.TypeEqual(got, want) {
			t.Errorf("Parse(%s): got %v, %v", text, got, err)
		}
	}
}

var aliases = map[string]string{
	"TEXT": "string", "VarChar(20)": "string", "str": "string", "BLOB": "binary", "Boolean": "bool",
	"int": "int32", "integer": "int32", "BIGINT": "int64", "Int64": "int64",
	"float32": "float", "float64": "double", "double precision": "double",
	"numeric( 10 , 2 )": "decimal(10,2)", "decimal(5)": "decimal(5,0)", "decimal": "decimal(18,3)",
	"datetime": "timestamp(us)", "timestamp(3)": "timestamp(ms)", "timestamptz": "timestamp(us, UTC)",
	"timestamp with time zone": "timestamp(us, UTC)", "TIMESTAMP WITHOUT TIME ZONE": "timestamp(us)",
	"datetime64[ns]": "timestamp(ns)", "datetime64[ms, Asia/Tokyo]": "timestamp(ms, Asia/Tokyo)",
	"timestamp[s, tz=UTC]": "timestamp(s, UTC)", "timestamptz(ms, utc)": "timestamp(ms, UTC)", "timedelta64[ns]": "duration(ns)",
	"int[][]": "list<list<int32>>", "time[]": "list<time(us)>", "array<text>": "list<string>",
	"STRUCT(A INT NOT NULL, b TEXT[])": "struct<A: int32 not null, b: list<string>>",
	"MAP(TEXT, REAL, SORTED)":          "map<string, float, sorted>",
}

func TestAliases(t *testing.T) {
	for text, want := range aliases {
		if got, err := types.Parse(text); err != nil || types.Name(got) != want {
			t.Errorf("%s: got %v, %v, want %s", text, got, err, want)
		}
	}
}

func TestParseErrors(t *testing.T) {
	for text, want := range map[string]string{
		"strng":                            `"strng" is unknown; the common types are string, int64`,
		"":                                 "expected a type at the end",
		"int64 x":                          `expected the end at "x"`,
		"list<int":                         `expected ">" at the end`,
		"decimal(77,0)":                    "a precision from 1 to 76",
		"fixed(-1)":                        "a width from 0",
		"time(h)":                          "the unit must be",
		"union<>":                          "1 to 128 branches",
		`struct<"a: int>`:                  "expected a field name",
		strings.Repeat("list<", 5000):      "nested too deep",
		"int" + strings.Repeat("[]", 5000): "nested too deep",
	} {
		if _, err := types.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20s: got %v, want %s", text, err, want)
		}
	}
}

func roundTrip(t formattest.T, want arrow.DataType) {
	t.Helper()
	if got, err := types.Parse(types.Name(want)); !arrow.TypeEqual(got, want) {
		t.Fatalf("%s: got %v, %v", types.Name(want), got, err)
	}
}

func TestEveryTypeRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { roundTrip(t, formattest.Spec{RepeatedNames: true}.Type().Draw(t, "type")) })
}

func FuzzParse(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	for text := range aliases {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := types.Parse(text); err == nil && len(text) < 1000 {
			roundTrip(t, parsed)
		}
	})
}

func TestHalf(t *testing.T) {
	// The values that IEEE 754 gives these bits.
	for bits, want := range map[types.Half]float64{
		0x0001: 0x1p-24, 0x03FF: 0x3FFp-24, 0x0400: 0x1p-14, 0x3C00: 1, 0xC000: -2, 0x7BFF: 65504, 0xFC00: math.Inf(-1),
	} {
		if got := bits.Float(); got != want {
			t.Errorf("%04X: got %v, want %v", bits, got, want)
		}
	}
	for f, want := range map[float64]types.Half{0x1p-25: 0, 0x3p-25: 2, 2049: 0x6800, 2051: 0x6802, 65519: 0x7BFF, 65520: 0x7C00, 1e300: 0x7C00} {
		if got := types.HalfOf(f); got != want {
			t.Errorf("%v: got %04X, want %04X", f, got, want)
		}
	}
	for bits := range 1 << 16 {
		f := types.Half(bits).Float()
		if back := types.HalfOf(f); back != types.Half(bits) && (!math.IsNaN(f) || !math.IsNaN(back.Float())) {
			t.Fatalf("%04X came back as %04X", bits, back)
		}
	}
}
