// Package typemap stores a type that a format lacks as the nearest one that loses nothing, and
// restores it on reading from the original schema, which goes in the file's metadata.
//
// A writer calls [Store] and [Remember], and lowers each batch. A reader calls [Recall], and
// raises each batch. These are the stand-ins that can be lowered to and raised from:
//
//	null                     bool, int8 or int32, all null
//	int8, int16              a wider signed integer, up to int32
//	uint8, uint16            a wider signed integer, up to int32
//	uint32                   int64
//	uint64                   decimal(20,0)
//	float16                  float
//	decimal256               decimal128 of the same precision and scale; binary, the 32 bytes
//	                         of the unscaled value in big-endian two's complement
//	decimal, scale not 0..P  a decimal of a scale in that range, with the digits to hold it;
//	                         binary, as above, in 16 bytes for a decimal128
//	date                     int32
//	time, timestamp          the same in a finer unit; int32 (time32) or int64, in its own unit
//	timestamp with a zone    an instant in any zone; a local time never stands in for one
//	duration                 int64, in its own unit
//	interval                 [IntervalParts]; int32, a count of months, where Spark says so
//	string                   binary
//	fixed(n)                 binary
//	json                     string, binary
//	uuid                     fixed(16), binary, or its text as a string
//	variant                  a marked struct of its metadata and value, which is raised from shredded too
//	map                      [Pairs]
//	union                    [Branches]; a union whose branches have other names
//	struct without fields    bool, true or null
//
// A finer unit cannot hold the farthest timestamps, which Lower then refuses.
//
// Recall also restores what a format does not keep: field metadata, that a field is not nullable,
// the names of list elements and union branches, and names that [OriginalName] carries.
//
// Columns and struct fields have the same indexes stored as shown, so a formats.Projection or
// formats.Path means the same in both schemas. A shown leaf may be stored as a struct, though,
// and values may differ: pass bounds through [Statistics], and values to look for through [Value].
package typemap

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/decimal"
	"github.com/strata/strata/internal/types"
)

// IntervalParts is a struct of an interval's months, days and nanoseconds.
var IntervalParts = cast.IntervalParts

// Pairs is the list of key-and-value structs that stands in for a map.
func Pairs(t *arrow.MapType) arrow.DataType { return arrow.ListOfNonNullable(t.Elem()) }

// Branches is the struct that stands in for a union. In each row one field is set, or the struct is null.
func Branches(t arrow.UnionType) arrow.DataType {
	fields := t.Fields()
	for i := range fields {
		fields[i].Nullable = true
	}
	return arrow.StructOf(fields...)
}

// StandIn is what a format that lacks a type, or some of its units and scales, usually stores it as.
// Times are in milliseconds or finer, and instants in UTC.
func StandIn(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.Uint16Type:
		return arrow.PrimitiveTypes.Int32
	case *arrow.Uint32Type, *arrow.DurationType:
		return arrow.PrimitiveTypes.Int64
	case *arrow.Uint64Type:
		return types.Decimal(20, 0)
	case *arrow.Float16Type:
		return arrow.PrimitiveTypes.Float32
	case arrow.DecimalType:
		return Decimal(t, decimal.MaxDigits)
	case *arrow.Time32Type:
		return arrow.FixedWidthTypes.Time32ms
	case *arrow.TimestampType:
		stored := &arrow.TimestampType{Unit: max(t.Unit, arrow.Millisecond)}
		if t.TimeZone != "" {
			stored.TimeZone = "UTC"
		}
		return stored
	case *arrow.MonthDayNanoIntervalType:
		return IntervalParts
	case arrow.UnionType:
		return StandIn(Branches(t))
	case *arrow.StructType:
		if t.NumFields() == 0 {
			return arrow.FixedWidthTypes.Boolean
		}
	}
	return t
}

// Decimal brings a scale between zero and the precision. If that takes more than so many digits,
// the stand-in is binary.
func Decimal(t arrow.DecimalType, mostDigits int64) arrow.DataType {
	precision, scale := int64(t.GetPrecision()), int64(t.GetScale())
	if digits := max(precision-scale, precision, scale); digits <= mostDigits {
		return types.Decimal(int32(digits), int32(max(scale, 0)))
	}
	return arrow.BinaryTypes.Binary
}

// A Mapping turns batches into what a format can store.
type Mapping struct {
	Stored *arrow.Schema
}

// Store works out how to store a schema. Nearest is asked about every type, leaves first, but for
// the key-and-value struct of a map. It returns its argument if the format has that type, and
// otherwise a stand-in that the format has. It may rename the fields of a struct.
func Store(schema *arrow.Schema, nearest func(arrow.DataType) arrow.DataType) *Mapping {
	metadata := types.Without(schema.Metadata(), Key)
	stored := arrow.NewSchema(storeFields(StoreVariants(schema).Fields(), nearest), &metadata)
	if stored.Equal(schema) && metadata.Len() == schema.Metadata().Len() {
		stored = schema
	}
	return &Mapping{Stored: stored}
}

// storeFields changes the slice that it is given.
func storeFields(fields []arrow.Field, nearest func(arrow.DataType) arrow.DataType) []arrow.Field {
	for i, field := range fields {
		children := types.Children(field.Type)
		if field.Type.ID() == arrow.MAP {
			children[0].Type = arrow.StructOf(storeFields(types.Children(children[0].Type), nearest)...)
		} else {
			storeFields(children, nearest)
		}
		fields[i].Type = nearest(types.WithChildren(field.Type, children))
		if fields[i].Type.ID() != field.Type.ID() && types.MayBeNull(field) {
			fields[i].Nullable = true
		}
	}
	return fields
}

// Lower converts a batch to the stored schema. The caller releases the result.
func (m *Mapping) Lower(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	return cast.Stored(batch, column.WithCodes(m.Stored, batch)) // codes stay codes
}

// Raise converts a batch as stored to the schema shown, both projected alike. It takes over the
// batch, even if it fails.
func Raise(batch arrow.RecordBatch, shown *arrow.Schema) (arrow.RecordBatch, error) {
	defer batch.Release()
	return cast.Stored(batch, shown)
}
