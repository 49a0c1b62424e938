package cast

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

func isNumber(t arrow.DataType) bool { return isPrimitive(t) || arrow.IsDecimal(t.ID()) }

// throughDecimal converts between numbers of which at least one is a decimal.
func throughDecimal(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	target, toDecimal := to.(arrow.DecimalType)
	switch source, fromDecimal := v.Type.(arrow.DecimalType); {
	case arrow.IsFloating(to.ID()):
		return decimalsToFloats(data, to)
	case to.ID() == arrow.UINT64:
		return decimalsToIntegers[uint64](data, to)
	case !toDecimal:
		return decimalsToIntegers[int64](data, to)
	case fromDecimal:
		return betweenDecimals(data, source, target)
	case arrow.IsFloating(v.Type.ID()):
		floats := widen[float64](&v)
		defer pool.Put(floats)
		return decimals(data, target, func(row int) (unscaled, bool) {
			return floatToDecimal(floats[row], 8*v.Width, target)
		})
	default:
		integers, signed := widen[uint64](&v), arrow.IsSignedInteger(v.Type.ID())
		defer pool.Put(integers)
		scale := int64(target.GetScale())
		return decimals(data, target, func(row int) (unscaled, bool) {
			u := unscaled{magnitude: words{integers[row]}}
			if signed && int64(integers[row]) < 0 {
				u = unscaled{true, words{-integers[row]}}
			}
			ok := u.shift(scale)
			return u, ok
		})
	}
}

// decimals makes an array of decimals, with the nulls of data, from values at the right scale.
func decimals(data arrow.ArrayData, t arrow.DecimalType, at func(row int) (unscaled, bool)) (arrow.ArrayData, error) {
	n, limit := t.BitWidth()/64, powerOfTen(t.GetPrecision())
	out := pool.Resize[uint64](nil, n*data.Len())
	for row := range data.Len() {
		u, ok := at(row)
		if !ok || !u.magnitude.less(limit) {
			return nil, refuse(data, row, t)
		}
		twos := u.twos()
		copy(out[row*n:], twos[:n])
	}
	return withNullsOf(data, t, nil, column.Lend(out)), nil
}

func betweenDecimals(data arrow.ArrayData, from, to arrow.DecimalType) (arrow.ArrayData, error) {
	exponent := int64(to.GetScale()) - int64(from.GetScale())
	if exponent == 0 && from.ID() == to.ID() && from.GetPrecision() <= to.GetPrecision() {
		return relabel(data, to), nil
	}
	v := column.ViewOf(data)
	return decimals(data, to, func(row int) (unscaled, bool) {
		u := decimalAt(&v, row)
		ok := u.shift(exponent)
		return u, ok
	})
}

func decimalsToIntegers[W int64 | uint64](data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	scale := int64(v.Type.(arrow.DecimalType).GetScale())
	integers := pool.Resize[W](nil, v.Len)
	for row := range integers {
		u := decimalAt(&v, row)
		ok := u.shift(-scale) && u.magnitude == words{u.magnitude[0]}
		if integers[row] = W(u.twos()[0]); !ok || (integers[row] < 0) != u.negative {
			return nil, refuse(data, row, to)
		}
	}
	return narrowed(data, integers, to)
}

// decimalsToFloats accepts a float only if it converts back to the same decimal.
func decimalsToFloats(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v := column.ViewOf(data)
	source, size := v.Type.(arrow.DecimalType), to.(arrow.FixedWidthDataType).BitWidth()
	floats := pool.Resize[float64](nil, v.Len)
	for row := range floats {
		u := decimalAt(&v, row)
		floats[row] = nearestFloat(u, source.GetScale(), size)
		if back, ok := floatToDecimal(floats[row], size, source); !ok || back != u {
			return nil, refuse(data, row, to)
		}
	}
	return narrowed(data, floats, to)
}

func nearestFloat(u unscaled, scale int32, size int) float64 {
	// The quotient of two doubles that are exact is correctly rounded.
	if size == 64 && 0 <= scale && scale <= 22 && u.magnitude.less(words{1 << 53}) {
		return float64(int64(u.twos()[0])) / math.Pow10(int(scale))
	}
	f, _ := strconv.ParseFloat(u.text(scale), max(size, 32)) // out of range it is infinite, and refused
	return f
}

// floatToDecimal gives a float's very value if the type holds that, else the shortest decimal
// that names no other float of its size, so that the double read from "0.1" is 0.1.
func floatToDecimal(f float64, size int, t arrow.DecimalType) (unscaled, bool) {
	if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return unscaled{}, math.Float64bits(f) == 0
	}
	scale, limit := int64(t.GetScale()), powerOfTen(t.GetPrecision())
	if u, ok := exactly(f, scale); ok && u.magnitude.less(limit) {
		return u, true
	}
	if size == 16 { // which is always printed as the float32 that equals it
		return unscaled{}, false
	}
	var room [32]byte
	digits, power, _ := bytes.Cut(strconv.AppendFloat(room[:0], math.Abs(f), 'e', -1, size), []byte("e"))
	exponent, _ := strconv.ParseInt(string(power), 10, 64)
	u := unscaled{negative: f < 0}
	for _, digit := range digits {
		if digit != '.' {
			u.magnitude[0] = 10*u.magnitude[0] + uint64(digit-'0')
			exponent--
		}
	}
	ok := u.shift(exponent + 1 + scale)
	return u, ok
}

// exactly is f times ten to the scale, if that is a whole number within 256 bits.
func exactly(f float64, scale int64) (unscaled, bool) {
	fraction, exponent := math.Frexp(math.Abs(f))
	mantissa := uint64(fraction * (1 << 53))
	zeros := bits.TrailingZeros64(mantissa)
	u := unscaled{f < 0, words{mantissa >> zeros}}
	exponent += zeros - 53

	// A half is five tenths.
	factor := uint64(2)
	if exponent < 0 {
		factor, scale, exponent = 5, scale+int64(exponent), -exponent
		if scale < 0 {
			return u, false
		}
	}
	for range exponent {
		if !u.magnitude.multiply(factor) {
			return u, false
		}
	}
	ok := u.shift(scale)
	return u, ok
}
