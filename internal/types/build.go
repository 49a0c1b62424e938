package types

import "github.com/apache/arrow-go/v18/arrow"

// The most digits that each width of decimal holds.
const (
	maxDigits128 = 38
	maxDigits256 = 76
)

// MaxBranches is how many branches a union may have.
const MaxBranches = int(arrow.MaxUnionTypeCode) + 1

// Decimal is the narrower of the decimal types that holds so many digits.
func Decimal(precision, scale int32) arrow.DataType {
	if precision > maxDigits128 {
		return &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	return &arrow.Decimal128Type{Precision: precision, Scale: scale}
}

// Time is the type of a time of day in a unit.
func Time(unit arrow.TimeUnit) arrow.DataType {
	if unit <= arrow.Millisecond {
		return &arrow.Time32Type{Unit: unit}
	}
	return &arrow.Time64Type{Unit: unit}
}

// Union is the union in plain form of at most MaxBranches branches.
func Union(branches ...arrow.Field) arrow.DataType {
	codes := make([]arrow.UnionTypeCode, len(branches))
	for i := range codes {
		codes[i] = arrow.UnionTypeCode(i)
	}
	return arrow.DenseUnionOf(branches, codes)
}

// WithChildren is the plain-form type t with other [Children].
func WithChildren(t arrow.DataType, children []arrow.Field) arrow.DataType {
	switch t := t.(type) {
	case *arrow.ListType:
		return arrow.ListOfField(children[0])
	case *arrow.MapType:
		pair := Children(children[0].Type)
		pair[0].Nullable = false
		rebuilt := arrow.MapOfFields(pair[0], pair[1])
		rebuilt.KeysSorted = t.KeysSorted
		return rebuilt
	case *arrow.StructType:
		return arrow.StructOf(children...)
	case *arrow.DenseUnionType:
		return Union(children...)
	default:
		return t
	}
}
