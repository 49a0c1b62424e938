package pushdown

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/strata/strata/formats/tables"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/types"
)

// appendPartitionColumns adds a column for each partition key that the files do not have already.
// Its type is the one that all its values merge to, or else string.
func appendPartitionColumns(fields []arrow.Field, files []*File) []arrow.Field {
	own, index, filled := len(fields), make(map[string]int, len(fields)), map[int]int{}
	for i, field := range fields {
		index[field.Name] = i
	}
	for _, in := range files {
		if in.listed.IsMapped() { // its schema has them
			continue
		}
		for _, v := range in.listed.Partition {
			i, known := index[v.Name]
			if !known {
				i, index[v.Name], fields = len(fields), len(fields), append(fields, v.Field)
			}
			if i < own {
				continue
			}
			if !v.Nullable {
				filled[i]++
			}
			t, clash := mergeTypes(fields[i].Type, v.Type)
			if fields[i].Type = t; clash != nil {
				fields[i].Type = arrow.BinaryTypes.String
			}
		}
	}
	for i := own; i < len(fields); i++ {
		fields[i].Nullable = filled[i] < len(files)
	}
	return fields
}

func (in *File) hasPartitionValue(name string) bool {
	return slices.ContainsFunc(in.listed.Partition, func(key tables.PartitionValue) bool { return key.Name == name })
}

// constant returns the value that the file's partition gives a column, as an array of one row.
// It is nil if it gives none, or the file has the column itself.
func (in *File) constant(schema *arrow.Schema, name string, t arrow.DataType) (arrow.ArrayData, error) {
	i := slices.IndexFunc(in.listed.Partition, func(key tables.PartitionValue) bool { return key.Name == name })
	if i < 0 || schema.HasField(name) {
		return nil, nil
	}
	b := column.New(t)
	defer b.Free()
	if key := in.listed.Partition[i]; key.Null {
		b.PushNulls(1)
	} else if !parse.Push(b, []byte(key.Text)) {
		return nil, fmt.Errorf("column %q: the folder's value %q cannot be read as %s", name, key.Text, types.Name(t))
	}
	return b.Finish(), nil
}

func repeat(one arrow.ArrayData, rows int) arrow.ArrayData {
	b, view, zeros := column.New(one.DataType()), column.ViewOf(one), pool.Zeros[int32](rows)
	defer b.Free()
	defer pool.Put(zeros)
	b.Gather(&view, zeros)
	return b.Finish()
}

// repeats has a column of each constant, whose memory the batches of a split share. A file's name
// in every row could otherwise take more than the file's own columns.
type repeats map[arrow.ArrayData]arrow.ArrayData

func (r repeats) repeat(one arrow.ArrayData, rows int) arrow.ArrayData {
	if one.NullN() > 0 || len(one.Children()) > 0 {
		return repeat(one, rows)
	}
	if longest := r[one]; longest == nil || longest.Len() < rows {
		column.Release([]arrow.ArrayData{longest})
		r[one] = repeat(one, rows)
	}
	return array.NewData(one.DataType(), rows, r[one].Buffers(), nil, 0, 0)
}

// repeatCoded is repeat for one string, as codes.
func repeatCoded(one arrow.ArrayData, rows int) arrow.ArrayData {
	codes := column.Assemble(column.Coded, rows, 0, []*memory.Buffer{nil, column.Lend(pool.Zeros[int32](rows))}, nil)
	column.SetEntries(codes, one)
	return codes
}

func (r repeats) release() {
	for _, longest := range r {
		longest.Release()
	}
}
