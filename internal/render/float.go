package render

import (
	"bytes"
	"math"
	"strconv"
)

// Floats outside this range are printed with an exponent.
const (
	leastPlain  = 1e-5
	beyondPlain = 1e16
)

// Float64 appends the shortest digits that read back as f. So that they read back as a float,
// a whole number ends in ".0" and an exponent has a sign.
func Float64(dst []byte, f float64) []byte {
	// No two decimals of up to 15 digits share a double. So if one with seven digits before the
	// point and eight after it reads back as f, then that, less its zeros, is the shortest.
	size := math.Abs(f)
	scaled := int64(size*1e8 + 0.5)
	if !(size < 1e7 && float64(scaled)/1e8 == size) || uint64(scaled-1) < leastPlain*1e8-1 {
		return shortest(dst, f, 64)
	}
	dst, out := extend(dst, 18)
	out[0] = '-'
	n := int(math.Float64bits(f) >> 63)
	n += putLeading(out[n:], spread(uint64(scaled)/1e8))
	out[n] = '.'
	n += 1 + putTrailing(out[n+1:], spread(uint64(scaled)%1e8))
	return dst[:len(dst)+n]
}

// Float32 is Float64 for single precision.
func Float32(dst []byte, f float32) []byte { return shortest(dst, float64(f), 32) }

// Float16 is Float64 for the bits of a half-precision float.
func Float16(dst []byte, half uint16) []byte {
	const signBit, infinity = 0x8000, 0x7C00
	sign, size := 1.0, half&^signBit
	if half&signBit != 0 {
		sign = -1
	}
	switch {
	case size > infinity:
		return Float64(dst, math.NaN())
	case size == infinity:
		return Float64(dst, math.Inf(int(sign)))
	case size == 0:
		return Float64(dst, math.Copysign(0, sign))
	}
	exact := widen(size)
	low, high := (widen(size-1)+exact)/2, (exact+widen(size+1))/2
	readsBack := func(f float64) bool {
		return low < f && f < high || size%2 == 0 && (f == low || f == high)
	}
	for place := 4; ; place-- {
		nearest := math.RoundToEven(shift(exact, -place))
		// Below a power of two the floats lie closer, so the farther decimal may be the one that fits.
		for _, digits := range [...]float64{nearest, nearest + 1} {
			if f := shift(digits, place); readsBack(f) {
				return Float64(dst, sign*f)
			}
		}
	}
}

// widen returns the value of a positive half-precision float.
func widen(half uint16) float64 {
	exponent, fraction := int(half>>10), float64(half&0x3FF)
	if exponent == 0 {
		return math.Ldexp(fraction, -24)
	}
	return math.Ldexp(0x400+fraction, exponent-25)
}

// shift moves the decimal point with one rounding, since only positive powers of ten are exact.
func shift(f float64, places int) float64 {
	if places < 0 {
		return f / math.Pow10(-places)
	}
	return f * math.Pow10(places)
}

// shortest prints any float of the given width.
func shortest(dst []byte, f float64, width int) []byte {
	least := leastPlain
	if width == 32 {
		least = float64(float32(leastPlain))
	}
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && size < least || size >= beyondPlain:
		return strconv.AppendFloat(dst, f, 'e', -1, width)
	}
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'f', -1, width)
	if bytes.IndexByte(dst[start:], '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return dst
}
