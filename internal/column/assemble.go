package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/strata/strata/internal/pool"
)

// Assemble makes an array that takes over the caller's references to the buffers and children.
func Assemble(t arrow.DataType, rows, nulls int, buffers []*memory.Buffer, children []arrow.ArrayData) arrow.ArrayData {
	data := array.NewData(t, rows, buffers, children, nulls, 0)
	for _, buffer := range buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	Release(children)
	return data
}

// Release releases the arrays that are not nil.
func Release(arrays []arrow.ArrayData) {
	for _, data := range arrays {
		if data != nil {
			data.Release()
		}
	}
}

// Lend wraps pooled values in an Arrow buffer that gives them back when it is released.
func Lend[T any](values []T) *memory.Buffer {
	return memory.NewBufferWithAllocator(pool.Bytes(values), pooled{})
}

type pooled struct{}

func (pooled) Allocate(size int) []byte               { return pool.Get(size) }
func (pooled) Reallocate(size int, buf []byte) []byte { return pool.Resize(buf, size) }
func (pooled) Free(buf []byte)                        { pool.Put(buf) }

// Free gives the room that a buffer keeps for more rows back to the pool. The buffer must not be
// used again, but the arrays finished from it may.
func (b *Buffer) Free() {
	pool.Put(b.Values)
	pool.Put(b.Offsets)
	pool.Put(b.nulls)
	for _, child := range b.Children {
		child.Free()
	}
	*b = Buffer{}
}

// Resolve follows a row through any unions to the view and row that hold its value.
func (v *View) Resolve(row int) (*View, int) {
	for v.Shape == Union {
		v, row = &v.Children[v.Values[row]], int(v.Offsets[row])
	}
	return v, row
}

// HoldsNull is IsNull for views of any shape, unions included.
func (v *View) HoldsNull(row int) bool {
	v, row = v.Resolve(row)
	return v.IsNull(row)
}
