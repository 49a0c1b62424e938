package pushdown

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/evolve"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

// A fileReader brings the batches of one file to the schema of a scan.
type fileReader struct {
	*Scan
	in        *input
	columns   formats.Projection
	asStored  bool // its columns are the needed ones already
	convert   func(arrow.RecordBatch) (arrow.RecordBatch, error)
	constants map[int]*column.View // the values of its folders, by needed column
}

func (s *Scan) newFileReader(in *input) (*fileReader, error) {
	r := &fileReader{Scan: s, in: in, columns: s.projection(in), constants: map[int]*column.View{}}
	own := r.columns.Schema(in.file.Schema())
	r.asStored = own.Equal(s.needed) && s.table.opts.Schema == nil
	for _, v := range in.folderValues() {
		if at := s.needed.FieldIndices(v.key); len(at) > 0 && !own.HasField(v.key) {
			var err error
			if r.constants[at[0]], err = v.constant(s.needed.Field(at[0]).Type); err != nil {
				return nil, err
			}
		}
	}
	r.convert = func(batch arrow.RecordBatch) (arrow.RecordBatch, error) { return cast.Batch(batch, s.needed) }
	if s.table.opts.Schema != nil {
		return r, r.resolve(own)
	}
	return r, nil
}

// resolve makes the reader convert by the rules of a declared schema, once --type has had its say.
func (r *fileReader) resolve(own *arrow.Schema) error {
	retyped, wanted := arrow.NewSchema(r.table.withFixedTypes(own.Fields()), nil), r.needed.Fields()
	for i := range r.constants { // a placeholder, until the folder's value takes its place
		wanted[i].Nullable, wanted[i].Metadata = true, arrow.MetadataFrom(map[string]string{formats.DefaultKey: "null"})
	}
	resolution, err := evolve.Resolve(retyped, arrow.NewSchema(wanted, nil), r.in.format.Text)
	if err != nil && r.in.format.Text && r.in.file.Rows() == formats.Unknown {
		return formats.ErrWiden // the column may turn up further on
	}
	r.convert = func(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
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
	return fmt.Errorf("it cannot be read with --schema: %w", err)
}

// projection returns what a file has of the needed columns.
func (s *Scan) projection(in *input) formats.Projection {
	if s.picks == nil { // with a declared schema too, so that a text key that appears late is noticed
		return nil
	}
	return s.keep(in.file.Schema().Fields(), s.needed.Fields(), nil)
}

func (s *Scan) keep(have, wanted []arrow.Field, prefix []string) formats.Projection {
	keep := formats.Projection{}
	for w, i := range evolve.Sources(have, wanted) {
		want := wanted[w]
		if i < 0 || have[i].Name != want.Name && s.table.opts.Schema == nil { // aliases are for declared schemas
			continue
		}
		keep[i] = nil
		path := append(slices.Clip(prefix), want.Name)
		if want.Type.ID() == arrow.STRUCT && have[i].Type.ID() == arrow.STRUCT && !s.schema.HasField(dotted(path)) {
			if inner := s.keep(types.Children(have[i].Type), types.Children(want.Type), path); len(inner) > 0 {
				keep[i] = inner
			}
		}
	}
	return keep
}

func (r *fileReader) task(split formats.Split, rowsBefore int64) Task {
	return func(ctx context.Context, yield func(arrow.RecordBatch) error) error {
		var downstream error
		err := split.Read(ctx, formats.Request{Columns: r.columns}, func(stored arrow.RecordBatch) error {
			rows := stored.NumRows()
			batch, err := r.conform(stored)
			if err != nil {
				return r.explain(err, rowsBefore)
			}
			if rowsBefore != formats.Unknown {
				rowsBefore += rows
			}
			downstream = yield(batch)
			return downstream
		})
		if downstream != nil {
			return downstream
		}
		return r.in.fail(err)
	}
}

// conform takes over a batch of the file's, and returns one of the scan's.
func (r *fileReader) conform(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if r.asStored && r.picks == nil {
		return batch, nil
	}
	defer batch.Release()
	if !r.asStored {
		converted, err := r.convert(batch)
		if err != nil {
			return nil, err
		}
		defer converted.Release()
		batch = converted
	}

	rows, columns := int(batch.NumRows()), make([]arrow.ArrayData, r.schema.NumFields())
	for i := range columns {
		path := formats.Path{i}
		if r.picks != nil {
			path = r.picks[i]
		}
		if one := r.constants[path[0]]; one != nil {
			columns[i] = repeat(one, rows)
			continue
		}
		columns[i] = batch.Column(path[0]).Data()
		for _, field := range path[1:] {
			columns[i] = columns[i].Children()[field]
		}
		columns[i].Retain()
	}
	return column.NewBatch(r.schema, columns, rows), nil
}

// explain says why a value had to be converted, when it cannot be.
func (r *fileReader) explain(err error, rowsBefore int64) error {
	misfit, ok := errors.AsType[*cast.Error](err)
	if !ok {
		return err
	}
	if misfit.Row += rowsBefore; rowsBefore == formats.Unknown {
		misfit.Row = formats.Unknown
	}
	name := dotted(misfit.Path)
	for depth := range misfit.Path {
		if r.table.opts.Read.Text.Types[dotted(misfit.Path[:depth+1])] != nil {
			return fmt.Errorf("%w; choose another --type", misfit)
		}
	}
	mine := typeAt(r.in.file.Schema(), misfit.Path[0])
	for _, other := range r.table.files() {
		if theirs := typeAt(other.file.Schema(), misfit.Path[0]); theirs != nil && !arrow.TypeEqual(mine, theirs) {
			return fmt.Errorf("%w, which the column must be to merge with %s; --type %s=string reads both as text", misfit, other.Name, name)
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
