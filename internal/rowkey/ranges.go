package rowkey

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/simd"
)

// A Range encloses the words of a column's values. Least is above Most if there are none.
type Range struct {
	Least, Most uint64
	HasNull     bool
}

// RangeOf measures a view, given its Words.
func RangeOf(v *column.View, words []uint64) Range {
	if v.Nulls == 0 && len(words) > 0 {
		least, most := simd.Bounds(words)
		return Range{least, most, false}
	}
	least, most := uint64(math.MaxUint64), uint64(0)
	for row, word := range words {
		if !v.IsNull(row) {
			least, most = min(least, word), max(most, word)
		}
	}
	return Range{least, most, v.Nulls > 0}
}

// Union encloses both ranges.
func (a Range) Union(b Range) Range {
	return Range{min(a.Least, b.Least), max(a.Most, b.Most), a.HasNull || b.HasNull}
}

// IsWhole says whether a type's values can be told from their words: it is one of integers or times.
func IsWhole(t arrow.DataType) bool {
	shape, _ := column.ShapeOf(t)
	return shape == column.Fixed && FitsWord(t) && !arrow.IsFloating(t.ID())
}

// Digits are some bits of a number that stand for a word, which is (digits + Base) ^ Flip.
type Digits struct {
	Shift, Width int
	Base, Flip   uint64
}

// Recover adds to a column whose type IsWhole the values that the digits of some numbers stand for.
func (d Digits) Recover(b *column.Buffer, numbers []uint64) {
	if b.Type.ID() != arrow.UINT64 {
		d.Flip ^= signBit
	}
	switch b.Width {
	case 1:
		recoverAs[uint8](d, b, numbers)
	case 2:
		recoverAs[uint16](d, b, numbers)
	case 4:
		recoverAs[uint32](d, b, numbers)
	default:
		recoverAs[uint64](d, b, numbers)
	}
}

func recoverAs[T uint8 | uint16 | uint32 | uint64](d Digits, b *column.Buffer, numbers []uint64) {
	values, mask := column.Extend[T](b, len(numbers))[:len(numbers)], uint64(1)<<d.Width-1
	for i, number := range numbers {
		values[i] = T((number>>(d.Shift&63)&mask + d.Base) ^ d.Flip)
	}
}
