package typemap

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/types"
)

// Statistics restates what is known of a column as stored for the type shown. Bounds are left out
// where the stand-in does not order its values as the shown type does.
func Statistics(s formats.Statistics, stored, shown arrow.DataType) formats.Statistics {
	// A bound that falls between two values of the shown type may be moved to either.
	var minExact, maxExact bool
	s.Min, minExact = translate(s.Min, stored, shown)
	s.Max, maxExact = translate(s.Max, stored, shown)
	s.MinExact, s.MaxExact = s.MinExact && minExact, s.MaxExact && maxExact
	return s
}

// Value restates a value of the type shown as it is stored, to look for it in a dictionary or a
// bloom filter. If it cannot, nothing may be ruled out.
func Value(v formats.Value, shown, stored arrow.DataType) (formats.Value, bool) {
	return translate(v, shown, stored)
}

// translate returns nil unless the two types order their values alike.
func translate(v formats.Value, from, to arrow.DataType) (_ formats.Value, exact bool) {
	if arrow.TypeEqual(from, to) {
		return v, v != nil
	}
	target, toDecimal := to.(arrow.DecimalType)
	switch v := v.(type) {
	case int64:
		return translateInteger(v, from, to)
	case uint64:
		if toDecimal && target.GetScale() == 0 {
			return decimal256.FromU64(v), true
		}
		if v <= math.MaxInt64 {
			return translateInteger(int64(v), from, to)
		}
	case decimal256.Num:
		scale := from.(arrow.DecimalType).GetScale()
		if toDecimal && target.GetScale() == scale {
			return v, true
		}
		if to.ID() == arrow.UINT64 && scale == 0 && v == decimal256.FromU64(v.LowBits()) {
			return v.LowBits(), true
		}
	case float64:
		if arrow.IsFloating(to.ID()) {
			return v, true
		}
	case string:
		spelled := types.IsUUID(from) && to.ID() == arrow.STRING || from.ID() == arrow.STRING && types.IsUUID(to)
		if !toDecimal && !spelled {
			return v, true
		}
	}
	return nil, false
}

func translateInteger(v int64, from, to arrow.DataType) (_ formats.Value, exact bool) {
	source, hasUnit := from.(arrow.TemporalWithUnit)
	target, wantsUnit := to.(arrow.TemporalWithUnit)
	switch {
	case hasUnit && wantsUnit && source.TimeUnit() > target.TimeUnit():
		divisor := int64(target.TimeUnit().Multiplier() / source.TimeUnit().Multiplier())
		return v / divisor, v%divisor == 0
	case hasUnit && wantsUnit:
		if factor := int64(source.TimeUnit().Multiplier() / target.TimeUnit().Multiplier()); v*factor/factor == v {
			return v * factor, true
		}
	case arrow.IsUnsignedInteger(to.ID()):
		if v >= 0 {
			return uint64(v), true
		}
	case wantsUnit || arrow.IsSignedInteger(to.ID()) || to.ID() == arrow.DATE32:
		return v, true
	}
	return nil, false
}
