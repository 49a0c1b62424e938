package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/pool"
)

// A View is an array's buffers as slices. It is valid until the array is released.
type View struct {
	Type  arrow.DataType
	Shape Shape
	Width int
	Len   int
	Nulls int

	// Valid has a set bit for each row that is not null. It is nil if none is, and for Null.
	Valid []byte

	// Values holds the values of Fixed, the bytes of Bytes, a bit per row of Bool,
	// and the branch number of each row of Union.
	Values []byte

	// Offsets holds Len+1 offsets for Bytes and List, and for Union each row's place in its branch.
	Offsets []int32

	Children []View

	// Entries is set if the values are the codes of a Coded array.
	Entries    arrow.ArrayData
	codedBytes int64
}

// ViewOf views an array that is in plain form.
func ViewOf(data arrow.ArrayData) View {
	v := View{Type: data.DataType(), Len: data.Len(), Nulls: data.NullN()}
	v.Shape, v.Width = ShapeOf(v.Type)
	buffer := func(i int) []byte {
		if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
			return buffers[i].Bytes()
		}
		return nil
	}
	if v.Nulls > 0 {
		v.Valid = buffer(0)
	}
	switch v.Shape {
	case Bool:
		v.Values = buffer(1)
	case Fixed:
		v.Values = buffer(1)[:v.Len*v.Width]
	case Bytes:
		v.Offsets = pool.As[int32](buffer(1))[:v.Len+1]
		v.Values = buffer(2)[:v.Offsets[v.Len]]
	case List:
		v.Offsets = pool.As[int32](buffer(1))[:v.Len+1]
	case Union:
		v.Values, v.Offsets = buffer(1)[:v.Len], pool.As[int32](buffer(2))[:v.Len]
	case Null, Struct:
	}
	if IsCoded(data) {
		v.Entries = data.Dictionary()
	}
	for _, child := range data.Children() {
		v.Children = append(v.Children, ViewOf(child))
	}
	return v
}

// TableOf views a batch as a struct with a child for each column.
func TableOf(batch arrow.RecordBatch) View {
	table := View{Shape: Struct, Len: int(batch.NumRows()), Children: make([]View, batch.NumCols())}
	for i, column := range batch.Columns() {
		table.Children[i] = ViewOf(column.Data())
	}
	return table
}

// Values returns the values of a Fixed view. T must be as wide as one.
func Values[T any](v *View) []T { return pool.As[T](v.Values) }

// IsNull says whether a row is null. For a union, ask the row's branch.
func (v *View) IsNull(row int) bool {
	return v.Nulls > 0 && (v.Valid == nil || v.Valid[row>>3]>>(row&7)&1 == 0)
}

// FindNulls replaces dst with the places of the nulls among n rows, counted from the first of those.
func (v *View) FindNulls(dst []int, from, n int) []int {
	if v.Valid == nil {
		return dst[:0]
	}
	dst, found := slices.Grow(dst[:0], n)[:n], 0
	for i := range dst {
		dst[found] = i
		found += int(^v.Valid[(from+i)>>3] >> ((from + i) & 7) & 1)
	}
	return dst[:found]
}

// Bool returns a row of a Bool view.
func (v *View) Bool(row int) bool { return v.Values[row>>3]>>(row&7)&1 != 0 }

// Bytes returns a row of a Bytes or Fixed view.
func (v *View) Bytes(row int) []byte {
	if v.Shape == Fixed {
		return v.Values[row*v.Width : (row+1)*v.Width]
	}
	return v.Values[v.Offsets[row]:v.Offsets[row+1]]
}

// Size is the decoded size of the view in bytes. Every row counts for something, even a null.
// Codes count only for themselves.
func (v *View) Size() int64 {
	size := int64(len(v.Values) + 4*len(v.Offsets) + (v.Len+7)/8)
	for i := range v.Children {
		size += v.Children[i].Size()
	}
	return size
}

// ArrayOverhead is about the memory that holding an array takes, beyond its values.
const ArrayOverhead = 512

// Footprint is about the memory that holding a batch takes, apart from the entries of coded columns.
func Footprint(batch arrow.RecordBatch) (size int64) {
	for _, values := range batch.Columns() {
		size += footprint(values.Data())
	}
	return size
}

func footprint(data arrow.ArrayData) int64 {
	size := int64(ArrayOverhead)
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			size += int64(buffer.Len())
		}
	}
	for _, child := range data.Children() {
		size += footprint(child)
	}
	return size
}
