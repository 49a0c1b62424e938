package render

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

var (
	integer = arrow.PrimitiveTypes.Int64
	str     = arrow.BinaryTypes.String
)

// viewOf builds a column from rows in the notation of Arrow's own JSON reader.
func viewOf(t *testing.T, dataType arrow.DataType, rows string) *column.View {
	t.Helper()
	values, _, err := array.FromJSON(memory.DefaultAllocator, dataType, strings.NewReader(rows))
	if err != nil {
		t.Fatal(err)
	}
	view := column.ViewOf(values.Data())
	return &view
}

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// printAll prints a column both by rows and by runs, which must agree.
func printAll(t *testing.T, v *column.View, printer Printer, fill Filler) string {
	t.Helper()
	var rows []string
	var cells Cells
	for from := 0; from < v.Len; from += 7 {
		to := min(from+7, v.Len)
		if end := fill(&cells, from, to); end != to {
			t.Fatalf("stopped at row %d", end)
		}
		for i, span := range cells.Spans {
			rows = append(rows, string(printer(nil, from+i)))
			if cell := string(cells.Text[span.Start:span.End]); cell != rows[from+i] {
				t.Fatalf("row %d is %q in a run and %q alone", from+i, cell, rows[from+i])
			}
		}
	}
	return strings.Join(rows, "|")
}

func textOrNothing(v *column.View) Printer {
	text := Text(v)
	return func(dst []byte, row int) []byte {
		if IsNull(v, row) {
			return dst
		}
		return text(dst, row)
	}
}

func TestEveryType(t *testing.T) {
	const uuid = "00112233-4455-6677-8899-aabbccddeeff"
	union := arrow.DenseUnionOf([]arrow.Field{field("n", integer), field("s", str)}, []arrow.UnionTypeCode{0, 1})
	for _, c := range []struct {
		dataType         arrow.DataType
		rows, text, json string // with no json, it is the text
	}{
		{arrow.Null, `[null]`, ``, `null`},
		{arrow.FixedWidthTypes.Boolean, `[true,null,false]`, `true||false`, `true|null|false`},
		{arrow.PrimitiveTypes.Int8, `[-128]`, `-128`, ``},
		{arrow.PrimitiveTypes.Int16, `[-32768]`, `-32768`, ``},
		{arrow.PrimitiveTypes.Int32, `[-2147483648]`, `-2147483648`, ``},
		{arrow.PrimitiveTypes.Uint8, `[255]`, `255`, ``},
		{arrow.PrimitiveTypes.Uint16, `[65535]`, `65535`, ``},
		{arrow.PrimitiveTypes.Uint32, `[4294967295]`, `4294967295`, ``},
		{arrow.PrimitiveTypes.Uint64, `["18446744073709551615"]`, `18446744073709551615`, ``},
		{arrow.FixedWidthTypes.Float16, `[1.5,"NaN"]`, `1.5|NaN`, `1.5|"NaN"`},
		{arrow.PrimitiveTypes.Float32, `[0.1,"Inf"]`, `0.1|Infinity`, `0.1|"Infinity"`},
		{arrow.PrimitiveTypes.Float64, `[2,"-Inf",null]`, `2.0|-Infinity|`, `2.0|"-Infinity"|null`},
		{&arrow.Decimal128Type{Precision: 5, Scale: 2}, `["-0.5"]`, `-0.50`, ``},
		{&arrow.Decimal256Type{Precision: 50, Scale: 1}, `["12"]`, `12.0`, ``},
		{arrow.FixedWidthTypes.Date32, `[-1,null]`, `1969-12-31|`, `"1969-12-31"|null`},
		{arrow.FixedWidthTypes.Time32ms, `[1500]`, `00:00:01.5`, `"00:00:01.5"`},
		{arrow.FixedWidthTypes.Time64ns, `[1]`, `00:00:00.000000001`, `"00:00:00.000000001"`},
		{&arrow.TimestampType{Unit: arrow.Second}, `[1]`, `1970-01-01T00:00:01`, `"1970-01-01T00:00:01"`},
		{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "+09:00"}, `[1]`, `1970-01-01T00:00:01Z`, `"1970-01-01T00:00:01Z"`},
		{arrow.FixedWidthTypes.Duration_s, `[61]`, `PT1M1S`, `"PT1M1S"`},
		{arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months":1,"days":2,"nanoseconds":0}]`, `P1M2D`, `"P1M2D"`},
		{str, `["a\"b","",null]`, `a"b||`, `"a\"b"|""|null`},
		{arrow.BinaryTypes.Binary, `["AP8Q",""]`, `AP8Q|`, `"AP8Q"|""`},
		{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `["/w=="]`, `/w==`, `"/w=="`},
		{types.UUID, `["` + uuid + `"]`, uuid, `"` + uuid + `"`},
		{types.JSON, `["{\"a\": 1.50}","[1,\n \"b c\"]\r\n"]`, `{"a": 1.50}|[1,"b c"]`, ``},
		{arrow.ListOf(integer), `[[1,null],[],null]`, `[1,null]|[]|`, `[1,null]|[]|null`},
		{arrow.ListOf(arrow.Null), `[[null,null]]`, `[null,null]`, ``},
		{arrow.StructOf(), `[{}]`, `{}`, ``},
		{arrow.StructOf(field("a\n", str), field("b", integer)), `[{"a\n":"x"}]`, `{"a\n":"x","b":null}`, ``},
		{union, `[[0,1],[1,"1"],[1,null]]`, `1|1|`, `1|"1"|null`},
		{arrow.ListOf(union), `[[[1,null],[0,2]]]`, `[null,2]`, ``},
		{arrow.MapOf(str, integer), `[[{"key":"b","value":1},{"key":"a","value":null}],[]]`, `{"b":1,"a":null}|{}`, ``},
		{
			arrow.MapOf(str, integer), `[[{"key":"a","value":1},{"key":"b","value":2},{"key":"a","value":3}]]`,
			`[{"key":"a","value":1},{"key":"b","value":2},{"key":"a","value":3}]`, ``,
		},
		{arrow.MapOf(integer, str), `[[{"key":1,"value":"a"}]]`, `[{"key":1,"value":"a"}]`, ``},
	} {
		t.Run(c.dataType.Name(), func(t *testing.T) {
			v := viewOf(t, c.dataType, c.rows)
			if got := printAll(t, v, textOrNothing(v), TextCells(v)); got != c.text {
				t.Errorf("text is %s, want %s", got, c.text)
			}
			if c.json == "" {
				c.json = c.text
			}
			if got := printAll(t, v, JSON(v), JSONCells(v)); got != c.json {
				t.Errorf("JSON is %s, want %s", got, c.json)
			}
		})
	}
}

func TestRunsOfStringsAgreeWithPrinters(t *testing.T) {
	r, rows := seeded(), make([]*string, 5000)
	for i := range rows {
		if r.IntN(5) > 0 {
			rows[i] = new(awkwardText(r))
		}
	}
	encoded, err := json.Marshal(rows)
	if err != nil {
		t.Fatal(err)
	}
	v := viewOf(t, str, string(encoded))
	printAll(t, v, textOrNothing(v), TextCells(v))
	printAll(t, v, JSON(v), JSONCells(v))
}

func TestMalformedJSON(t *testing.T) {
	var cells Cells
	v := viewOf(t, types.JSON, `["1","{\n","2"]`)
	if got := string(JSON(v)(nil, 1)); got != `"{\n"` {
		t.Errorf("printed as %s", got)
	}
	if end := JSONCells(v)(&cells, 0, 3); end != 1 {
		t.Errorf("JSON stopped at row %d", end)
	}
	if got := printAll(t, v, Text(v), TextCells(v)); got != "1|{\n|2" {
		t.Errorf("a cell of its own can hold any text, but got %q", got)
	}
	nested := viewOf(t, arrow.ListOf(types.JSON), `[["1"],["2",""]]`)
	if end := TextCells(nested).Then(Safe)(&cells, 0, 2); end != 1 {
		t.Errorf("nested text stopped at row %d", end)
	}
}

func TestCheckKeys(t *testing.T) {
	twice := arrow.StructOf(field("x", integer), field("x", str))
	for want, fields := range map[string][]arrow.Field{
		`column "a": the name occurs twice`:    {field("a", str), field("a", str)},
		`column "m.x": the name occurs twice`:  {field("m", arrow.MapOf(str, arrow.ListOf(twice)))},
		`column "\xff": the name is not UTF-8`: {field("\xff", str)},
	} {
		if err := CheckKeys("", fields); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if err := CheckKeys("", []arrow.Field{field("x", arrow.StructOf(field("x", str))), field("X", str)}); err != nil {
		t.Error(err)
	}
}
