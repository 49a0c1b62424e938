// Package evolve reads rows that were written with one schema as another, by Avro's rules of
// resolution, whatever their format.
//
// Fields are matched by name or alias. One that only the writer has is dropped, and one that only
// the reader has takes its default. Types may be promoted, and enums fall back on their default.
// Unlike Avro, a promotion that would round a value is an error.
package evolve

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/types"
)

// A Resolution converts batches of a written schema to a wanted one.
type Resolution struct {
	wanted *arrow.Schema
	fields []fieldStep
}

// Resolve plans a conversion, or says why no row could be converted.
// Text has no nested types of its own, so there a string may be JSON that stands for one.
func Resolve(written, wanted *arrow.Schema, isText bool) (*Resolution, error) {
	return (&planner{isText: isText}).plan(written, wanted)
}

// Fit is Resolve for rows that must go into the wanted schema whole. No field may be dropped,
// a nullable one may be missing, and a type may narrow as long as the values fit.
func Fit(written, wanted *arrow.Schema) (*Resolution, error) {
	r, err := (&planner{isText: true, fitting: true}).plan(written, NullByDefault(wanted))
	if err == nil {
		r.wanted = wanted
	}
	return r, err
}

func (p *planner) plan(written, wanted *arrow.Schema) (*Resolution, error) {
	r := &Resolution{wanted, p.fields("", written.Fields(), wanted.Fields())}
	for _, problem := range p.problems {
		if problem.certain {
			return nil, refuse(problem.path, "%s", problem.reason)
		}
	}
	return r, nil
}

// Batch returns a new reference to the same rows in the wanted schema.
func (r *Resolution) Batch(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	columns := make([]arrow.ArrayData, batch.NumCols())
	for i, array := range batch.Columns() {
		columns[i] = array.Data()
	}
	table := column.View{Len: int(batch.NumRows())}
	columns, err := convertFields(r.fields, &table, columns)
	if err != nil {
		return nil, err
	}
	return column.NewBatch(r.wanted, columns, table.Len), nil
}

// Sources gives each wanted field its index among the written ones, or -1.
func Sources(written, wanted []arrow.Field) []int {
	index := make(map[string]int, len(written))
	for i, field := range slices.Backward(written) {
		index[field.Name] = i
	}
	sources := make([]int, len(wanted))
	for i, field := range wanted {
		sources[i] = -1
		for _, name := range namesOf(field) {
			if source, ok := index[name]; ok {
				sources[i] = source
				break
			}
		}
	}
	return sources
}

// namesOf returns a field's name and then its aliases.
func namesOf(field arrow.Field) []string {
	return append([]string{field.Name}, listIn(field, formats.AliasesKey)...)
}

func listIn(field arrow.Field, key string) (list []string) {
	if text, ok := field.Metadata.GetValue(key); ok {
		_ = json.Unmarshal([]byte(text), &list) // metadata that is not a list says nothing
	}
	return list
}

// LeafTypes gives the types that text should be parsed as, in the form of TextOptions.Types.
func LeafTypes(wanted *arrow.Schema) map[string]arrow.DataType {
	leaves := map[string]arrow.DataType{}
	var add func(path string, t arrow.DataType)
	addFields := func(path string, fields []arrow.Field) {
		for _, field := range fields {
			for _, name := range namesOf(field) {
				add(join(path, name), field.Type)
			}
		}
	}
	add = func(path string, t arrow.DataType) {
		switch t := t.(type) {
		case *arrow.StructType:
			addFields(path, t.Fields())
		case *arrow.ListType:
			add(path+"[]", t.Elem())
		default:
			if parse.CanPush(t) || t.ID() == arrow.MAP && t.(*arrow.MapType).KeyType().ID() == arrow.STRING {
				leaves[path] = t
			}
		}
	}
	addFields("", wanted.Fields())
	return leaves
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}

// A problem is a reason why some rows, or all if it is certain, could not be converted.
type problem struct {
	path, reason string
	certain      bool
}

// A planner pairs written types with wanted ones, and gathers the problems.
type planner struct {
	isText   bool
	fitting  bool
	problems []problem
}

func (p *planner) note(certain bool, path, format string, args ...any) {
	p.problems = append(p.problems, problem{path, fmt.Sprintf(format, args...), certain})
}

// A step converts an array, and returns a new reference.
type step func(arrow.ArrayData) (arrow.ArrayData, error)

// A fieldStep makes one wanted field, from a written one or from its default.
type fieldStep struct {
	path     string
	source   int
	convert  step
	fallback *column.View // one row
	nullable bool
}

func (p *planner) fields(path string, written, wanted []arrow.Field) []fieldStep {
	steps, sources := make([]fieldStep, len(wanted)), Sources(written, wanted)
	if p.fitting {
		for _, field := range unused(written, sources) {
			p.note(true, join(path, field.Name), "there is no such column")
		}
	}
	for i, source := range sources {
		want := wanted[i]
		s := fieldStep{path: join(path, want.Name), source: source, nullable: acceptsNull(want)}
		text, hasDefault := want.Metadata.GetValue(formats.DefaultKey)
		switch {
		case source >= 0:
			s.convert = p.value(s.path, written[source], want)
		case !hasDefault:
			p.note(true, s.path, "the data lacks it, and it has no default")
		default:
			var err error
			if s.fallback, err = defaultValue(text, want.Type); err != nil {
				p.note(true, s.path, "its default %s is not a %s", text, types.Name(want.Type))
			}
		}
		steps[i] = s
	}
	return steps
}

// unused returns the fields that are nobody's source.
func unused(fields []arrow.Field, sources []int) (left []arrow.Field) {
	used := make([]bool, len(fields)+1)
	for _, source := range sources {
		used[source+1] = true
	}
	for i, field := range fields {
		if !used[i+1] {
			left = append(left, field)
		}
	}
	return left
}

func acceptsNull(field arrow.Field) bool {
	return field.Nullable || field.Type.ID() == arrow.NULL ||
		field.Type.ID() == arrow.DENSE_UNION && slices.ContainsFunc(types.Children(field.Type), acceptsNull)
}

// value plans for a field, an element or a branch.
func (p *planner) value(path string, have, want arrow.Field) step {
	if acceptsNull(have) && !acceptsNull(want) {
		p.note(false, path, "it may be null, but is required")
	}
	return p.nonNull(path, have, want)
}

func (p *planner) nonNull(path string, have, want arrow.Field) step {
	from, to := have.Type, want.Type
	switch source, target := from.ID(), to.ID(); {
	case source == arrow.NULL:
		return casting(path, to)
	case source == arrow.DENSE_UNION || target == arrow.DENSE_UNION:
		return p.union(path, have, want)
	case source == arrow.STRUCT && target == source:
		return structStep(to, p.fields(path, types.Children(from), types.Children(to)))
	case source == arrow.LIST && target == source:
		element := types.Children(to)[0]
		return listStep(path, to, p.value(path+"[]", types.Children(from)[0], element), acceptsNull(element))
	case source == arrow.MAP && target == source:
		return listStep(path, to, p.pairs(path, types.Children(from)[0].Type, types.Children(to)[0].Type), false)
	case p.isText && types.Storage(from).ID() == arrow.STRING && arrow.IsNested(target):
		return parsing(path, to)
	case p.fitting && source == arrow.STRUCT && target == arrow.MAP:
		p.note(true, path, "its objects are structs; read them as maps with --type '%s=%s'", path, types.Name(to))
	case !promotes(from, to) && (!p.fitting || !narrows(from, to)):
		p.note(true, path, "%s cannot be read as %s", types.Name(from), types.Name(to))
	case want.Metadata.FindKey(formats.SymbolsKey) >= 0:
		return p.enum(path, have, want)
	}
	return casting(path, to)
}

// pairs matches the key and the value of a map by position.
func (p *planner) pairs(path string, from, to arrow.DataType) step {
	have, steps := types.Children(from), make([]fieldStep, 2)
	for i, want := range types.Children(to) {
		steps[i] = fieldStep{path: path + "[]", source: i, convert: p.value(path+"[]", have[i], want), nullable: acceptsNull(want)}
	}
	return structStep(to, steps)
}

// narrows says whether some values of a flat type fit another without changing their kind.
func narrows(from, to arrow.DataType) bool {
	isNumber := func(t arrow.DataType) bool { return types.Widen(t, arrow.PrimitiveTypes.Float64) != nil }
	return types.Widen(from, to) != nil || from.ID() == arrow.STRING && parse.CanPush(to) && !isNumber(to)
}

// promotes says whether a reader of one flat type accepts another: Avro's promotions,
// and their like among the types that Avro lacks.
func promotes(from, to arrow.DataType) bool {
	isBytes := func(t arrow.DataType) bool { return types.Storage(t).ID() == arrow.STRING || t.ID() == arrow.BINARY }
	isTime := func(t arrow.DataType) bool { return t.ID() == arrow.TIME32 || t.ID() == arrow.TIME64 }
	wider := types.Widen(from, to)
	switch {
	case isBytes(from) && isBytes(to), arrow.IsInteger(from.ID()) && arrow.IsFloating(to.ID()):
		return true
	case from.ID() == arrow.STRING && types.IsUUID(to):
		return true
	case wider == nil, arrow.IsDecimal(from.ID()) && arrow.IsFloating(to.ID()):
		return false
	case from.ID() == arrow.TIMESTAMP && to.ID() == arrow.TIMESTAMP, isTime(from):
		return to.(arrow.TemporalWithUnit).TimeUnit() >= from.(arrow.TemporalWithUnit).TimeUnit()
	}
	return arrow.TypeEqual(wider, to)
}
