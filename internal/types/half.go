package types

import "math"

// A Half is the bits of a float16. Arrow's own float16 type gets subnormal values wrong.
type Half uint16

const (
	halfSign     = 0x8000
	halfInfinity = 0x7C00
	halfNaN      = 0x7E00
)

// Float returns the value.
func (h Half) Float() float64 {
	exponent, fraction := int(h>>10&0x1F), float64(h&0x3FF)
	var magnitude float64
	switch {
	case h&^halfSign > halfInfinity:
		magnitude = math.NaN()
	case exponent == 0x1F:
		magnitude = math.Inf(1)
	case exponent == 0:
		magnitude = fraction * 0x1p-24
	default:
		magnitude = (1024 + fraction) * float64(int(1)<<exponent) * 0x1p-25
	}
	return math.Copysign(magnitude, 1-float64(h>>15)*2)
}

// HalfOf returns the float16 nearest to f; of two as near, the even one.
func HalfOf(f float64) Half {
	sign, magnitude := Half(math.Float64bits(f)>>48)&halfSign, math.Abs(f)
	switch {
	case math.IsNaN(f):
		return sign | halfNaN
	case magnitude >= 0x1p16:
		return sign | halfInfinity
	}
	// A fraction that rounds up to 2048 carries into the exponent, as it should.
	exponent := max(math.Ilogb(magnitude), -14)
	return sign | (Half(exponent+14)<<10 + Half(math.RoundToEven(math.Ldexp(magnitude, 10-exponent))))
}
