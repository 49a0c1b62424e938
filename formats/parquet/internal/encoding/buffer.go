package encoding

import (
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
)

// NewBuffer returns an empty buffer for values of a physical type.
func NewBuffer(t meta.Type, width int) *column.Buffer {
	switch t {
	case meta.Boolean:
		return &column.Buffer{Shape: column.Bool}
	case meta.ByteArray:
		return &column.Buffer{Shape: column.Bytes, Offsets: []int32{0}}
	default:
		return &column.Buffer{Shape: column.Fixed, Width: width}
	}
}

// Truncate keeps the first n values of a buffer that has no nulls.
func Truncate(b *column.Buffer, n int) {
	switch b.Len = n; b.Shape {
	case column.Bytes:
		b.Offsets, b.Values = b.Offsets[:n+1], b.Values[:b.Offsets[n]]
	case column.Bool:
		b.Values = b.Values[:n]
	default:
		b.Values = b.Values[:n*b.Width]
	}
}
