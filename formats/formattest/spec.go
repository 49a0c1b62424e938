package formattest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/internal/types"
)

// A Spec says what tables to generate. The zero value allows every type of the plain form.
type Spec struct {
	// Allow is asked about every type, children first. Nil allows all.
	Allow func(arrow.DataType) bool

	MaxColumns int // 5 unless set
	MaxRows    int // in a batch; 200 unless set

	NearTimes     bool // dates and timestamps lie between 1678 and 2261, as nanoseconds do
	SimpleNames   bool // names are ASCII identifiers
	RepeatedNames bool // fields side by side may share a name
}

// Flat is a value for Spec.Allow that rules out nested types.
func Flat(t arrow.DataType) bool {
	_, nested := t.(arrow.NestedType)
	return !nested
}

// Leaves returns an example of every kind of type that has no children.
func Leaves() []arrow.DataType { return slices.Clone(leaves) }

var leaves = parseAll(
	"int64", "string", "double", "bool", "null", "int8", "int16", "int32", "uint8", "uint16", "uint32", "uint64",
	"float16", "float", "binary", "fixed(1)", "fixed(5)", "fixed(16)", "json", "uuid", "date", "interval",
	"decimal(1,0)", "decimal(9,2)", "decimal(18,18)", "decimal(19,4)", "decimal(38,10)",
	"decimal(39,0)", "decimal(76,20)", "decimal256(9,2)",
	"time(s)", "time(ms)", "time(us)", "time(ns)", "duration(s)", "duration(ms)", "duration(us)", "duration(ns)",
	"timestamp(s)", "timestamp(ms)", "timestamp(us)", "timestamp(ns)",
	"timestamp(s, +05:30)", "timestamp(ms, UTC)", "timestamp(us, UTC)", "timestamp(ns, Europe/Paris)",
)

func parseAll(names ...string) (all []arrow.DataType) {
	for _, name := range names {
		t, err := types.Parse(name)
		if err != nil {
			panic(err)
		}
		all = append(all, t)
	}
	return all
}

const maxDepth = 3

var oddNames = []string{"two words", "a.b", "größe", "1st", `"quoted"`, "名前", "key", "x-y"}

// Type generates types.
func (s Spec) Type() *rapid.Generator[arrow.DataType] {
	return rapid.Custom(func(t *rapid.T) arrow.DataType { return s.drawType(t, maxDepth) })
}

// Schema generates schemas of one column or more.
func (s Spec) Schema() *rapid.Generator[*arrow.Schema] {
	return rapid.Custom(func(t *rapid.T) *arrow.Schema {
		return arrow.NewSchema(s.drawFields(t, 1, cmp.Or(s.MaxColumns, 5), maxDepth), nil)
	})
}

// Table generates tables of up to three batches, none of them empty.
func (s Spec) Table() *rapid.Generator[Table] {
	return rapid.Custom(func(t *rapid.T) Table { return s.TableOf(s.Schema().Draw(t, "schema")).Draw(t, "rows") })
}

// TableOf is Table for a given schema.
func (s Spec) TableOf(schema *arrow.Schema) *rapid.Generator[Table] {
	return rapid.Custom(func(t *rapid.T) Table {
		table := Table{Schema: schema}
		for range rapid.SampledFrom([]int{1, 2, 3, 1, 2, 3, 0}).Draw(t, "batches") {
			rows := rapid.IntRange(1, cmp.Or(s.MaxRows, 200)).Draw(t, "rows")
			table.Batches = append(table.Batches, s.Batch(schema, rows, rapid.Uint64().Draw(t, "seed")))
		}
		return table
	})
}

func (s Spec) allows(t arrow.DataType) bool { return s.Allow == nil || s.Allow(t) }

func (s Spec) drawType(t *rapid.T, depth int) arrow.DataType {
	if depth > 0 && rapid.IntRange(0, 2).Draw(t, "nested") == 2 {
		if nested := s.drawNested(t, depth-1); s.allows(nested) {
			return nested
		}
	}
	// Rapid favours the start of a list. The product spreads its choices over the whole.
	allowed := slices.DeleteFunc(Leaves(), func(t arrow.DataType) bool { return !s.allows(t) })
	return allowed[rapid.Uint64().Draw(t, "leaf")*0x9E3779B97F4A7C15>>32%uint64(len(allowed))]
}

func (s Spec) drawNested(t *rapid.T, depth int) arrow.DataType {
	switch rapid.IntRange(0, 3).Draw(t, "kind") {
	case 0:
		return arrow.ListOfField(s.drawField(t, "item", depth))
	case 1:
		if rapid.IntRange(0, 9).Draw(t, "empty") == 9 {
			return arrow.StructOf()
		}
		return arrow.StructOf(s.drawFields(t, 1, 3, depth)...)
	case 2:
		key := arrow.Field{Type: s.drawType(t, 0)}
		if key.Type.ID() == arrow.NULL || s.allows(arrow.BinaryTypes.String) && rapid.Bool().Draw(t, "text key") {
			key.Type = arrow.BinaryTypes.String
		}
		return arrow.MapOfFields(key, s.drawField(t, "value", depth))
	default:
		branches := s.drawFields(t, 1, 3, depth)
		for i := range branches {
			branches[i].Nullable = true
		}
		return types.Union(branches...)
	}
}

func (s Spec) drawFields(t *rapid.T, least, most, depth int) []arrow.Field {
	fields := make([]arrow.Field, rapid.IntRange(least, most).Draw(t, "fields"))
	for i := range fields {
		name := fmt.Sprintf("c%d", i)
		switch choice := rapid.IntRange(0, 7).Draw(t, "name"); {
		case choice == 7 && !s.SimpleNames && i < len(oddNames):
			name = oddNames[(i+len(fields)+depth)%len(oddNames)]
		case choice == 6 && s.RepeatedNames:
			name = "c0"
		}
		fields[i] = s.drawField(t, name, depth)
	}
	return fields
}

func (s Spec) drawField(t *rapid.T, name string, depth int) arrow.Field {
	field := arrow.Field{Name: name, Type: s.drawType(t, depth), Nullable: true}
	if id := field.Type.ID(); id != arrow.NULL && id != arrow.DENSE_UNION {
		field.Nullable = rapid.IntRange(0, 3).Draw(t, "required") != 3
	}
	return field
}
