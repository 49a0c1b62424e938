package expr

import (
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/decimal"
	"github.com/strata/strata/internal/types"
)

// convert is CAST, or nil if there is no such cast. Unlike package cast it rounds, as SQL does.
func convert(x value, to arrow.DataType, zone *time.Location) value {
	from := x.dataType()
	source, target := familyOf(from), familyOf(to)
	c := &call{t: to, operands: []value{x}, monotonic: true, errorText: func(shown []string) string {
		return fmt.Sprintf("%s cannot be cast to %s", shown[0], types.Name(to))
	}}
	switch {
	case arrow.TypeEqual(from, to):
		return x
	case types.IsJSON(to) && types.IsVariant(from):
		return convert(jsonText(x), to, zone)
	case types.IsJSON(to) && source == texts:
		c.kernel, c.monotonic = readJSON, false
	case target == others:
		return nil
	case from.ID() == arrow.NULL:
		return &constant{t: to}
	case target == texts:
		c.kernel, c.monotonic = printAs(from, zone), false
	case types.IsJSON(from), types.IsVariant(from):
		return convert(unquoteJSON(jsonText(x)), to, zone)
	case source == texts || source == binaries && target == binaries:
		c.kernel, c.monotonic = readAs(to, zone), false
	case source == numbers && target == booleans:
		return &conditionValue{newConstantComparison(x, "a cast", less|greater, &constant{t: arrow.PrimitiveTypes.Int64, scalar: int64(0)})}
	case source == moments && (target == moments || target == clocks):
		return convertMoment(x, to, zone, c)
	case source != target && (source != booleans || target != numbers):
		return nil
	case classOf(from) == floatClass && classOf(to) == floatClass:
		c.kernel = floatToFloat(to)
	case classOf(from) == floatClass:
		c.kernel = floatToExact(to)
	case classOf(to) == floatClass:
		c.kernel = exactToFloat(from, to)
	default:
		c.kernel = rescale(new(big.Rat).Quo(unitOf(from), unitOf(to)), limitOf(to))
	}
	if c.kernel == nil {
		return nil
	}
	return c
}

// longestConstant is the most text that is folded, since a constant is repeated for every row of a frame.
const longestConstant = 64 << 10

// fold computes a value that depends on no column. It returns nil for any other, and for one that no scalar holds.
func fold(v value) (*constant, error) {
	if t := v.dataType(); !isFixed(v) || classOf(t) == opaqueClass && t.ID() != arrow.NULL {
		return nil, nil
	}
	f := newFrame(Rows{Len: 1})
	defer f.free()
	out := f.eval(v)
	if out.gaps != nil && isFailed(out.gaps[0]) {
		return nil, f.failure(0)
	}
	if _, isCall := v.(*call); isCall && out.class == bytesClass && len(out.bytes(0)) > longestConstant {
		return nil, nil
	}
	return &constant{t: v.dataType(), scalar: out.at(0)}, nil
}

// isFixed looks only a few calls deep, since the binder has folded whatever lies below.
func isFixed(v value) bool { return fixedWithin(v, 4) }

func fixedWithin(v value, depth int) bool {
	var operands []value
	switch v := v.(type) {
	case *constant:
		return true
	case *call:
		operands = v.operands
	case *coalesce:
		operands = v.operands
	case *attempt:
		operands = []value{v.operand}
	}
	for _, operand := range operands {
		if depth == 0 || !fixedWithin(operand, depth-1) {
			return false
		}
	}
	return len(operands) > 0
}

// rescale multiplies exact values by a ratio, and rounds halves away from zero.
func rescale(ratio *big.Rat, ends limit) kernel {
	up, upFits := decimal.FromBig(ratio.Num())
	quick := ratio.Num().IsInt64() && ratio.Denom().IsInt64()
	factor, divisor := ratio.Num().Int64(), ratio.Denom().Int64()
	least, most := ends.ints()
	return func(f *frame, out *vector, in []*vector) {
		if quick && out.class == intClass && in[0].class == intClass && (factor == 1 || divisor == 1) {
			for row, n := range in[0].ints {
				high, low := decimal.Mul64(n, factor)
				n = int64(low)
				if divisor > 1 {
					rest := n % divisor
					n = n/divisor + int64(flag(rest >= divisor-divisor/2)) - int64(flag(-rest >= divisor-divisor/2))
				}
				out.ints[row] = n
				if high != int64(low)>>63 || n < least || n > most {
					f.mark(out, row, failed)
				}
			}
			return
		}
		for row := range f.rows {
			var fits bool
			w := in[0].wide(row)
			if ratio.IsInt() && upFits {
				w, fits = decimal.Mul(w, up)
			} else {
				r := new(big.Rat).SetInt(w.BigInt())
				w, fits = decimal.Round(r.Mul(r, ratio))
			}
			out.setWide(row, w)
			if !fits || !ends.holds(w) {
				f.mark(out, row, failed)
			}
		}
	}
}

// roundFloat returns the nearest value of a float type.
func roundFloat(f float64, t arrow.DataType) float64 {
	switch t.ID() {
	case arrow.FLOAT16:
		return types.HalfOf(f).Float()
	case arrow.FLOAT32:
		return float64(float32(f))
	default:
		return f
	}
}

func floatToFloat(to arrow.DataType) kernel {
	return func(f *frame, out *vector, in []*vector) {
		for row, x := range in[0].floats {
			out.floats[row] = roundFloat(x, to)
			if math.IsInf(out.floats[row], 0) && !math.IsInf(x, 0) {
				f.mark(out, row, failed)
			}
		}
	}
}

func exactToFloat(from, to arrow.DataType) kernel {
	scale, isDouble := scaleOf(from), to.ID() == arrow.FLOAT64
	return func(f *frame, out *vector, in []*vector) {
		if scale == 0 && in[0].class == intClass && isDouble { // which cannot fail
			for row, n := range in[0].ints[:len(out.floats)] {
				out.floats[row] = float64(n)
			}
			return
		}
		for row := range out.floats {
			var x float64
			if scale == 0 && in[0].class == intClass {
				x = float64(in[0].ints[row])
			} else {
				x = decimal.Float(in[0].wide(row), scale, 64)
			}
			if !isDouble {
				x = roundFloat(x, to)
			}
			out.floats[row] = x
			if math.IsInf(x, 0) {
				f.mark(out, row, failed)
			}
		}
	}
}

// floatToExact rounds halves to even, but for decimals away from zero.
func floatToExact(to arrow.DataType) kernel {
	ends, round := limitOf(to), math.RoundToEven
	factor, _ := new(big.Rat).Inv(unitOf(to)).Float64()
	if arrow.IsDecimal(to.ID()) {
		round = math.Round
	}
	return func(f *frame, out *vector, in []*vector) {
		for row, x := range in[0].floats {
			var w wide
			x = round(x * factor)
			fits := math.Abs(x) < 1<<63
			if fits {
				w = decimal.FromInt64(int64(x))
			} else if r := new(big.Rat).SetFloat64(x); r != nil {
				w, fits = decimal.FromBig(r.Num())
			}
			out.setWide(row, w)
			if !fits || !ends.holds(w) {
				f.mark(out, row, failed)
			}
		}
	}
}
