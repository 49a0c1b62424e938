package cast_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/cast"
)

// column makes a table whose one column is called "a". Values are separated by "|".
func column(t *testing.T, name, values string) formattest.Table {
	t.Helper()
	return formattest.FromJSON(t, "a: "+name, `[{"a": `+strings.ReplaceAll(values, "|", `}, {"a": `)+`}]`)
}

func convert(t *testing.T, from formattest.Table, to string) (formattest.Table, error) {
	t.Helper()
	batch, err := cast.Batch(from.Batches[0], formattest.FromJSON(t, "a: "+to, "[]").Schema)
	if err != nil {
		return formattest.Table{}, err
	}
	if err := formattest.CheckPlain(batch); err != nil {
		t.Fatal(err)
	}
	return formattest.TableOf(batch), nil
}

const (
	uuid  = `"00112233-4455-6677-8899-aabbccddeeff"`
	bytes = `"ABEiM0RVZneImaq7zN3u/w=="`
)

func TestBothWays(t *testing.T) {
	for _, c := range []struct{ from, values, to, want string }{
		{"double", `"NaN" | "-0" | "-Inf" | 0.5 | null`, "float16", `"NaN" | "-0" | "-Inf" | 0.5 | null`},
		{"double", `0.1 | -1e20 | null`, "decimal(30,2)", `"0.10" | "-100000000000000000000" | null`},
		{"float", `0.1`, "decimal(3,1)", `"0.1"`},
		{"double", `9223372036854775808`, "decimal(20,0)", `"9223372036854775808"`},
		{"timestamp(s)", `-1 | null`, "timestamp(ns, Asia/Tokyo)", `-1000000000 | null`},
		{"date", `"1969-12-31" | null`, "timestamp(ms)", `-86400000 | null`},
		{"time(s)", `86399`, "time(ns)", `86399000000000`},
		{"duration(ms)", `-5`, "duration(us)", `-5000`},
		{"time(ms)", `7 | null`, "int64", `7 | null`},
		{"date", `-3`, "int8", `-3`},
		{"string", `"é" | null | ""`, "binary", `"w6k=" | null | ""`},
		{"fixed(2)", `"w6k=" | null | "YWI="`, "string", `"é" | null | "ab"`},
		{"fixed(2)", `"w6k="`, "binary", `"w6k="`},
		{"uuid", uuid + "| null", "string", uuid + "| null"},
		{"uuid", "null |" + uuid, "binary", "null |" + bytes},
		{"uuid", uuid, "fixed(16)", bytes},
		{"json", `"[1, {}]" | null`, "string", `"[1, {}]" | null`},
		{"null", `null | null`, "struct<a: union<b: int8>, c: list<uuid>>", `null | null`},
		{"list<list<int8>>", `[[1], null, []] | null`, "list<list<double>>", `[[1], null, []] | null`},
		{"map<int8, date>", `[{"key": 1, "value": 2}] | null`, "list<struct<k: int64, v: int32>>", `[{"k": 1, "v": 2}] | null`},
		{"struct<x: int8, y: bool>", `{"x": 1, "y": true} | null`, "struct<y: bool, x: float>", `{"x": 1, "y": true} | null`},
		{"union<n: int8, s: string>", `[1, "a"] | [0, 2] | [1, null]`, "struct<n: int64, s: string>", `{"s": "a"} | {"n": 2} | null`},
		{"union<n: int8, s: string>", `[1, "a"] | [0, 2]`, "union<s: string, n: int64>", `[0, "a"] | [1, 2]`},
		{"union<n: int8, s: string>", `[1, "a"] | [0, 2]`, "union<int: int32, text: string>", `[1, "a"] | [0, 2]`},
		{"interval", `{"months": -1, "days": 2, "nanoseconds": 3} | null`,
			"struct<months: int32, days: int32, nanoseconds: int64>", `{"months": -1, "days": 2, "nanoseconds": 3} | null`},
		{"decimal(50,1)", `"-0.2" | null`, "binary", `"//////////////////////////////////////////4=" | null`},
		{"decimal(3,1)", `"25.6"`, "binary", `"AAAAAAAAAAAAAAAAAAABAA=="`},
		{"struct<>", `{} | null`, "bool", `true | null`},
		{"struct<>", `{}`, "bool", `true`},
	} {
		t.Run(c.from+" and "+c.to, func(t *testing.T) {
			from, want := column(t, c.from, c.values), column(t, c.to, c.want)
			got, err := convert(t, from, c.to)
			if err != nil {
				t.Fatal(err)
			}
			formattest.Equal(t, want, got)
			if got, err = convert(t, want, c.from); err != nil {
				t.Fatal(err)
			}
			formattest.Equal(t, from, got)
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ from, values, to, want string }{
		{"int64", `1 | 300`, "uint8", `row 2, column "a": 300 does not fit uint8`},
		{"double", `"-0"`, "int8", `-0 does not fit int8`},
		{"double", `"NaN"`, "decimal(9,2)", `NaN does not fit`},
		{"double", `0.1`, "float", `0.1 does not fit float`},
		{"double", `0.125`, "decimal(9,2)", `0.125 does not fit`},
		{"decimal(30,20)", `"0.10000000000000000001"`, "double", `0.10000000000000000001 does not fit double`},
		{"decimal(9,2)", `"-0.05"`, "int64", `-0.05 does not fit int64`},
		{"timestamp(ms, UTC)", `1500`, "timestamp(s)", `1970-01-01T00:00:01.5Z does not fit timestamp(s)`},
		{"timestamp(s)", `"2263-01-01T00:00:00"`, "timestamp(ns)", `2263-01-01T00:00:00 does not fit`},
		{"timestamp(s)", `1`, "date", `does not fit date`},
		{"binary", `"YQ==" | "ww==" | "qQ=="`, "string", `row 2, column "a": "\xc3" does not fit string`},
		{"string", `"abc"`, "fixed(2)", `"abc" does not fit fixed(2)`},
		{"binary", bytes, "decimal(9,0)", `does not fit decimal(9,0)`},
		{"string", `"{"`, "json", `"{" does not fit json`},
		{"string", strings.Replace(uuid, "-", "0", 1), "uuid", `does not fit uuid`},
		{"bool", `null | false`, "null", `row 2, column "a": false does not fit null`},
		{"bool", `false`, "struct<>", `false does not fit struct<>`},
		{"int8", `1 | null`, "int8 not null", `row 2, column "a": null does not fit int8 not null`},
		{"list<int8>", `[1] | [null]`, "list<int8 not null>", `row 2, column "a": null does not fit`},
		{"struct<x: int8>", `null | {}`, "struct<x: int8 not null>", `row 2, column "a.x": null does not fit`},
		{"list<struct<x: int8>>", `[{}, {}] | [] | null | [{"x": -1}]`, "list<struct<x: uint8>>", `row 4, column "a.x": -1 does not fit`},
		{"union<s: string, n: int8>", `[1, 1] | [0, "a"] | [1, -1]`, "union<s: string, n: uint8>", `row 3, column "a.n": -1 does not fit`},
		{"struct<x: int8, y: int8>", `{"x": 1, "y": 2}`, "union<x: int8, y: int8>", `a value of struct<x: int8, y: int8> does not fit`},
	} {
		_, err := convert(t, column(t, c.from, c.values), c.to)
		if _, ok := errors.AsType[*cast.Error](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s to %s: got %v, want %s", c.from, c.to, err, c.want)
		}
	}
}

func TestTypesThatDoNotConvert(t *testing.T) {
	for _, c := range []struct{ from, to, want string }{
		{"date", "time(s)", `in "a": date cannot be converted to time(s)`},
		{"list<date>", "list<list<date>>", `in "a": date cannot be converted to list<date>`},
		{"struct<x: int8, y: int8>", "struct<x: int8>", `in "a": there is no place for the field "y"`},
	} {
		if _, err := convert(t, column(t, c.from, "null"), c.to); fmt.Sprint(err) != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestColumnsAreMatched(t *testing.T) {
	source := formattest.FromJSON(t, "a: int8, b: struct<x: bool>", `[{"a": 1, "b": {"x": true}}]`).Batches[0]
	added := formattest.FromJSON(t, "b: struct<w: uuid, x: bool>, c: string, a: int64", `[{"a": 1, "b": {"x": true}}]`)
	got, err := cast.Batch(source, added.Schema)
	if err != nil {
		t.Fatal(err)
	}
	formattest.Equal(t, added, formattest.TableOf(got))

	repeated := formattest.FromJSON(t, "b: int8, b: struct<y: bool>", "[]").Schema
	if got, err = cast.InOrder(source, repeated); err == nil {
		got, err = cast.Batch(got, formattest.FromJSON(t, "b: int64, b: struct<y: bool>", "[]").Schema)
	}
	if err != nil {
		t.Fatal(err)
	}
	if d := formattest.DiffValues(formattest.TableOf(source), formattest.TableOf(got)); d != "" {
		t.Error(d)
	}
}

func TestWhatDoesNotChangeIsShared(t *testing.T) {
	from := column(t, "list<struct<t: timestamp(us), s: string, n: int8>>", `[{"t": 1, "s": "a", "n": 1}]`)
	to, err := convert(t, from, "list<struct<t: int64, s: binary, n: int64>>")
	if err != nil {
		t.Fatal(err)
	}
	buffers := func(table formattest.Table) [3]any {
		list := table.Batches[0].Column(0).Data()
		fields := list.Children()[0].Children()
		return [3]any{list.Buffers()[1], fields[0].Buffers()[1], fields[1].Buffers()[2]}
	}
	if buffers(from) != buffers(to) {
		t.Error("a buffer was copied")
	}
}

// Whatever two types are, a conversion fails, or gives the plain form and leaves its source alone.
func TestEveryPairOfTypes(t *testing.T) {
	all := formattest.Leaves()
	for seed := range 60 {
		all = append(all, formattest.Spec{}.Type().Example(seed))
	}
	for i, from := range all {
		source := formattest.Spec{}.Batch(schemaOf(from), 5, uint64(i))
		want := formattest.TableOf(source).Rows()
		for _, to := range all {
			if got, err := cast.Batch(source, schemaOf(to)); err == nil {
				if err := formattest.CheckPlain(got); err != nil {
					t.Errorf("%s to %s: %v", from, to, err)
				}
				got.Release()
			}
		}
		if !formattest.Same(want, formattest.TableOf(source).Rows()) {
			t.Errorf("converting a %s changed it", from)
		}
	}
}

func schemaOf(t arrow.DataType) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: "a", Type: t, Nullable: true}}, nil)
}
