package render

import (
	"bytes"
	"math"
	"strconv"

	"github.com/strata/strata/internal/types"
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
	whole := int64(size)
	dst, out := extend(dst, 24)
	out[0] = '-'
	n := int(math.Float64bits(f) >> 63)
	n += putLeading(out[n:], spread(uint64(whole)))
	out[n] = '.'
	n += 1 + putTrailing(out[n+1:], spread(uint64(scaled-whole*1e8)))
	return dst[:len(dst)+n]
}

// Float32 is Float64 for single precision.
func Float32(dst []byte, f float32) []byte { return shortest(dst, float64(f), 32) }

// Float16 is Float64 for half precision.
func Float16(dst []byte, half types.Half) []byte {
	exact := half.Float()
	if exact == 0 || math.IsNaN(exact) || math.IsInf(exact, 0) {
		return Float64(dst, exact)
	}
	for place := 4; ; place-- {
		nearest := math.RoundToEven(shift(exact, -place))
		// Floats lie closer below a power of two than above it, so the next decimal out may fit instead.
		for _, digits := range [...]float64{nearest, nearest + math.Copysign(1, exact)} {
			if f := shift(digits, place); types.HalfOf(f) == half {
				return Float64(dst, f)
			}
		}
	}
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
