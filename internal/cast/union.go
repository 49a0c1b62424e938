package cast

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/types"
)

// betweenUnions matches branches like fields, or by position if their names do not correspond,
// since ORC and Avro give them none.
func (m matching) betweenUnions(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	from, target := types.Children(v.Type), types.Children(to)
	sources, err := m.sources(from, target)
	if err != nil && len(from) == len(target) {
		sources, err = byPosition.sources(from, target)
	}
	if err != nil {
		return nil, err
	}
	var renumbered [types.MaxBranches]byte
	moved := false
	branches := make([]arrow.ArrayData, len(target))
	for i, source := range sources {
		if source == absent {
			branches[i] = nulls(target[i].Type, 0)
			continue
		}
		renumbered[source], moved = byte(i), moved || source != i
		if branches[i], err = m.convert(data.Children()[source], target[i].Type); err != nil {
			column.Release(branches)
			return nil, inParent(inField(target[i].Name, err), func(slot int) int { return rowOf(&v, source, slot) })
		}
	}
	var numbers *memory.Buffer
	if moved {
		changed := pool.Get(v.Len)
		for row, branch := range v.Values {
			changed[row] = renumbered[branch]
		}
		numbers = column.Lend(changed)
	} else {
		numbers = share(data, 1)
	}
	return withNullsOf(data, to, branches, numbers, share(data, 2)), nil
}

func rowOf(union *column.View, branch, slot int) (row int) {
	for int(union.Values[row]) != branch || int(union.Offsets[row]) != slot {
		row++
	}
	return row
}

// unionToStruct sets the one field of each row that stands for its branch.
func (m matching) unionToStruct(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	out := column.New(arrow.StructOf(types.Children(v.Type)...))
	defer out.Free()
	for row, branch := range v.Values {
		if v.HoldsNull(row) {
			out.SetNull(row)
			continue
		}
		field, slot := out.Children[branch], int(v.Offsets[row])
		field.PushNulls(row - field.Len)
		field.Append(&v.Children[branch], slot, slot+1)
	}
	for _, field := range out.Children {
		field.PushNulls(v.Len - field.Len)
	}
	out.Len = v.Len
	spread := out.Finish()
	defer spread.Release()
	return m.betweenStructs(spread, to)
}

// structToUnion takes the one field of each row that is set. A row with none is null.
func (m matching) structToUnion(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	fields := types.Children(v.Type)
	if len(fields) == 0 || len(fields) > len(types.Children(to)) {
		return nil, mismatch(v.Type, to)
	}
	forNulls := max(0, slices.IndexFunc(types.Children(to)[:len(fields)], func(f arrow.Field) bool { return f.Nullable }))
	out := column.New(types.Union(fields...))
	defer out.Free()
	for row := range v.Len {
		branch, set := forNulls, 0
		for i := range v.Children {
			if !v.Children[i].HoldsNull(row) {
				branch, set = i, set+1
			}
		}
		if set > 1 {
			return nil, refuse(data, row, to)
		}
		out.ExtendBytes(1, 1)[0] = byte(branch)
		out.Children[branch].Append(&v.Children[branch], row, row+1)
	}
	gathered := out.Finish()
	defer gathered.Release()
	return m.betweenUnions(gathered, to)
}
