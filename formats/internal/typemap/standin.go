package typemap

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/types"
)

// standIns lists the stand-ins that need no closer look than their id. It is no longer than the
// formats require, since every entry is a way to believe a stale schema.
var standIns = map[arrow.Type][]arrow.Type{
	arrow.NULL:              {arrow.BOOL, arrow.INT8, arrow.INT32},
	arrow.INT8:              {arrow.INT16, arrow.INT32},
	arrow.INT16:             {arrow.INT32},
	arrow.UINT8:             {arrow.INT16, arrow.INT32},
	arrow.UINT16:            {arrow.INT32},
	arrow.UINT32:            {arrow.INT64},
	arrow.FLOAT16:           {arrow.FLOAT32},
	arrow.DECIMAL256:        {arrow.BINARY},
	arrow.DATE32:            {arrow.INT32},
	arrow.TIME32:            {arrow.INT32, arrow.INT64},
	arrow.TIME64:            {arrow.INT64},
	arrow.TIMESTAMP:         {arrow.INT64},
	arrow.DURATION:          {arrow.INT64},
	arrow.STRING:            {arrow.BINARY},
	arrow.FIXED_SIZE_BINARY: {arrow.BINARY},
	arrow.EXTENSION:         {arrow.STRING, arrow.BINARY},
}

// recallLeaf is recallType for an original in plain form that has no children.
func recallLeaf(stored, original arrow.DataType) (shown arrow.DataType, fits bool) {
	if arrow.TypeEqual(stored, original) || slices.Contains(standIns[original.ID()], stored.ID()) {
		return original, true
	}
	if was, ok := original.(arrow.DecimalType); ok && stored.ID() == arrow.BINARY {
		return original, isIrregular(was)
	}
	// A writer that coerced times to a coarser unit leaves the finer one in the remembered schema.
	switch stored := stored.(type) {
	case *arrow.TimestampType:
		was, ok := original.(*arrow.TimestampType)
		if ok && (was.TimeZone == "") == (stored.TimeZone == "") {
			return &arrow.TimestampType{Unit: min(was.Unit, stored.Unit), TimeZone: was.TimeZone}, true
		}
	case *arrow.Time32Type, *arrow.Time64Type:
		if original.ID() == arrow.TIME32 || original.ID() == arrow.TIME64 {
			return types.Time(min(unitOf(original), unitOf(stored))), true
		}
	case arrow.DecimalType:
		return original, decimalStandsIn(stored, original)
	case *arrow.FixedSizeBinaryType:
		return original, types.IsUUID(original) && stored.ByteWidth == 16
	case *arrow.StructType:
		return original, original.ID() == arrow.INTERVAL_MONTH_DAY_NANO && isIntervalParts(stored)
	}
	return nil, false
}

func unitOf(t arrow.DataType) arrow.TimeUnit { return t.(arrow.TemporalWithUnit).TimeUnit() }

// isIrregular says whether a decimal's point lies outside its digits, which only Arrow allows.
func isIrregular(t arrow.DecimalType) bool {
	return t.GetScale() < 0 || t.GetScale() > t.GetPrecision()
}

func decimalStandsIn(stored arrow.DecimalType, original arrow.DataType) bool {
	precision, scale := int64(stored.GetPrecision()), int64(stored.GetScale())
	was, ok := original.(arrow.DecimalType)
	if !ok {
		return original.ID() == arrow.UINT64 && precision == 20 && scale == 0
	}
	wasPrecision, wasScale := int64(was.GetPrecision()), int64(was.GetScale())
	if isIrregular(was) {
		return scale >= wasScale && precision-scale >= wasPrecision-wasScale
	}
	return precision == wasPrecision && scale == wasScale
}

func isIntervalParts(t *arrow.StructType) bool {
	return slices.EqualFunc(t.Fields(), types.Children(IntervalParts), func(a, b arrow.Field) bool {
		return a.Name == b.Name && a.Type.ID() == b.Type.ID()
	})
}
