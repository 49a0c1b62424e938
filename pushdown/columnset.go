package pushdown

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/evolve"
	"github.com/strata/strata/formats/foreign"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/internal/types"
)

// A columnSet is some of a scan's columns, which are read together.
type columnSet struct {
	scan   *Scan
	whole  bool                 // every column is read, so that a text key that appears late is noticed
	needed *arrow.Schema        // the part of the table that is read, in its order
	picks  map[int]formats.Path // into needed, by slot
	entire map[string]bool      // the dotted names of what is picked
}

func (s *Scan) newColumnSet(whole bool, has func(slot int) bool) *columnSet {
	p := &columnSet{scan: s, whole: whole, needed: s.merged, picks: map[int]formats.Path{}, entire: map[string]bool{}}
	for slot, path := range s.paths {
		if has(slot) {
			p.picks[slot] = path
		}
	}
	if whole {
		return p
	}
	kept := formats.Keep(slices.Collect(maps.Values(p.picks))...)
	p.needed = kept.Schema(s.merged)
	top := slices.Sorted(maps.Keys(kept))
	for slot, path := range p.picks {
		p.entire[dotted(path.Names(s.fields))] = true
		moved, level := slices.Clone(path), kept
		for depth, order := 0, top; depth < len(path) && level != nil; depth++ {
			moved[depth], _ = slices.BinarySearch(order, path[depth])
			level = level[path[depth]]
			order = slices.Sorted(maps.Keys(level))
		}
		p.picks[slot] = moved
	}
	return p
}

// projection returns what a file has of the needed columns.
func (p *columnSet) projection(own *arrow.Schema) formats.Projection {
	if p.whole {
		return nil
	}
	return p.keep(own.Fields(), p.needed.Fields(), nil)
}

func (p *columnSet) keep(have, wanted []arrow.Field, prefix []string) formats.Projection {
	keep := formats.Projection{}
	for w, i := range evolve.Sources(have, wanted) {
		want := wanted[w]
		if i < 0 || have[i].Name != want.Name && p.scan.table.opts.Schema == nil { // aliases are for declared schemas
			continue
		}
		keep[i] = nil
		path := append(slices.Clip(prefix), want.Name)
		if want.Type.ID() == arrow.STRUCT && have[i].Type.ID() == arrow.STRUCT && !p.entire[dotted(path)] {
			if inner := p.keep(types.Children(have[i].Type), types.Children(want.Type), path); len(inner) > 0 {
				keep[i] = inner
			} else if p.scan.table.opts.Schema == nil { // its fields are null, whatever it is; a declared schema may have defaults
				delete(keep, i)
			}
		}
	}
	return keep
}

// loosened lets the structs be null that only lead to what is picked, since keep may leave them out.
func (p *columnSet) loosened(fields []arrow.Field, prefix []string) []arrow.Field {
	for i, field := range fields {
		if path := append(slices.Clip(prefix), field.Name); !p.entire[dotted(path)] && field.Type.ID() == arrow.STRUCT {
			fields[i].Type, fields[i].Nullable = arrow.StructOf(p.loosened(types.Children(field.Type), path)...), true
		}
	}
	return fields
}

// A conformer brings one file's batches to the types of a column set.
type conformer struct {
	*columnSet
	in         *File
	columns    formats.Projection
	predicates map[int]formats.Predicate
	renamed    *arrow.Schema                                      // nil if the file uses the table's names
	convert    func(arrow.RecordBatch) (arrow.RecordBatch, error) // nil if they have those already
	constants  map[int]arrow.ArrayData                            // the values of its folders, by needed column
	index      *foreign.Range                                     // nil unless it gives a needed column
	indexAt    int
}

func (p *columnSet) of(in *File) (*conformer, error) {
	if p == nil {
		return nil, nil
	}
	schema := p.scan.schemaOf(in, in.file.Schema())
	c := &conformer{columnSet: p, in: in, columns: p.projection(schema), constants: map[int]arrow.ArrayData{}}
	for _, key := range in.listed.Partition {
		if at := p.needed.FieldIndices(key.Name); len(at) > 0 {
			one, err := in.constant(schema, key.Name, p.needed.Field(at[0]).Type)
			if err != nil {
				return nil, err
			}
			if one != nil {
				c.constants[at[0]] = one
			}
		}
	}
	supplied := slices.Collect(maps.Keys(c.constants))
	if r, name := p.scan.rangeColumn(in); r != nil && p.needed.HasField(name) {
		c.index, c.indexAt = r, p.needed.FieldIndices(name)[0]
		supplied = append(supplied, c.indexAt)
	}
	own, wanted := c.columns.Schema(schema), p.needed
	if schema != in.file.Schema() {
		c.renamed = own
	}
	if len(supplied) > 0 {
		fields := wanted.Fields()
		for _, i := range supplied { // a placeholder, until the values take its place
			fields[i] = arrow.Field{Name: fields[i].Name, Type: arrow.Null, Nullable: true}
			fields[i].Metadata = arrow.MetadataFrom(map[string]string{formats.DefaultKey: "null"})
		}
		wanted = arrow.NewSchema(fields, nil)
	}
	if p.scan.table.opts.Schema != nil {
		return c, c.resolve(own, wanted)
	}
	if !own.Equal(wanted) {
		if !p.whole {
			wanted = arrow.NewSchema(p.loosened(wanted.Fields(), nil), nil)
		}
		c.convert = func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return cast.Batch(batch, wanted) }
	}
	return c, nil
}

// resolve makes the conformer convert by the rules of a declared schema, once --type has had its say.
func (c *conformer) resolve(own, wanted *arrow.Schema) error {
	retyped := arrow.NewSchema(c.scan.table.withFixedTypes(own.Fields()), nil)
	resolution, err := evolve.Resolve(retyped, wanted, c.in.Format.InfersTypes)
	if err != nil && c.in.isGuessed() {
		return formats.ErrWiden // the column may turn up further on
	}
	c.convert = func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		typed, err := cast.Batch(batch, retyped)
		if err != nil {
			return nil, err
		}
		defer typed.Release()
		batch, err = resolution.Batch(typed)
		return batch, unresolved(err)
	}
	return unresolved(err)
}

func unresolved(err error) error {
	if err == nil {
		return nil
	}
	return option.Errorf("it cannot be read with {Schema}: %w", err)
}

// fill puts the column set's columns from a batch of the file's into their slots.
func (c *conformer) fill(set *rowset, batch arrow.RecordBatch, constants repeats) (err error) {
	if c.renamed != nil {
		if batch, err = cast.InOrder(batch, c.renamed); err != nil {
			return err
		}
		defer batch.Release()
	}
	if c.convert != nil {
		if batch, err = c.convert(batch); err != nil {
			return c.explain(err, set)
		}
		defer batch.Release()
	}
	for slot, path := range c.picks {
		switch one := c.constants[path[0]]; {
		case one != nil && one.DataType().ID() == arrow.STRING && one.NullN() == 0 && slices.Contains(c.scan.coded, slot):
			set.columns[slot] = repeatCoded(one, set.rows)
		case one != nil:
			set.columns[slot] = constants.repeat(one, set.rows)
		case c.index != nil && path[0] == c.indexAt:
			values := rangeValues(c.index, set.first, set.runs)
			set.columns[slot], err = cast.To(values, c.needed.Field(path[0]).Type)
			if values.Release(); err != nil {
				return fmt.Errorf("the index %q: %w", c.index.Column, err)
			}
		default:
			set.columns[slot] = retainField(batch.Column(path[0]).Data(), path[1:])
		}
	}
	return nil
}

func retainField(data arrow.ArrayData, path formats.Path) arrow.ArrayData {
	for _, field := range path {
		data = data.Children()[field]
	}
	data.Retain()
	return data
}

// explain says why a value had to be converted, when it cannot be.
func (c *conformer) explain(err error, set *rowset) error {
	misfit, ok := errors.AsType[*cast.Error](err)
	if !ok {
		return err
	}
	misfit.Row = set.inFile(int(misfit.Row))
	name := dotted(misfit.Path)
	for depth := range misfit.Path {
		if c.scan.table.opts.Read.Text.Types[dotted(misfit.Path[:depth+1])] != nil {
			return option.Errorf("%w; choose another {Types}", misfit)
		}
	}
	mine := typeAt(c.scan.schemaOf(c.in, c.in.schema()), misfit.Path[0])
	for _, other := range c.scan.table.files {
		if theirs := typeAt(c.scan.schemaOf(other, other.schema()), misfit.Path[0]); theirs != nil && !arrow.TypeEqual(mine, theirs) {
			return option.Errorf("%w, which the column must be to merge with %s; {Types} %s=string reads both as text", misfit, other.Name, name)
		}
	}
	return misfit
}

func typeAt(schema *arrow.Schema, name string) arrow.DataType {
	if at := schema.FieldIndices(name); len(at) > 0 {
		return schema.Field(at[0]).Type
	}
	return nil
}
