package expr

import (
	"fmt"
	"math"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/decimal"
	"github.com/strata/strata/internal/types"
)

func (b *binder) arithmetic(at place, operator string, x, y value) value {
	x, y = b.coerce(at, x, y.dataType()), b.coerce(at, y, x.dataType())
	left, right := x.dataType(), y.dataType()
	isDate := func(t arrow.DataType) bool { return t.ID() == arrow.DATE32 }
	days := arrow.PrimitiveTypes.Int64
	switch {
	case left.ID() == arrow.NULL || right.ID() == arrow.NULL:
		return &constant{t: arrow.Null}
	case operator == "-" && isDate(left) && isDate(right):
		return exactArithmetic(operator, days, x, y)
	case (operator == "+" || operator == "-") && isDate(left) && arrow.IsInteger(right.ID()):
		return exactArithmetic(operator, left, x, b.cast(at, y, days))
	case operator == "+" && arrow.IsInteger(left.ID()) && isDate(right):
		return exactArithmetic(operator, right, b.cast(at, x, days), y)
	case familyOf(left) != numbers || familyOf(right) != numbers:
		at.reject("%s cannot be applied to %s and %s", operator, types.Name(left), types.Name(right))
	}

	t := commonNumber(x, y)
	switch {
	case arrow.IsFloating(t.ID()), operator == "/", operator == "//" && !arrow.IsInteger(t.ID()) && scaleOf(t) != 0:
		if t.ID() != arrow.FLOAT32 {
			t = arrow.PrimitiveTypes.Float64
		}
		return floatArithmetic(operator, b.cast(at, x, t), b.cast(at, y, t))
	case arrow.IsInteger(t.ID()):
		return exactArithmetic(operator, t, b.cast(at, x, t), b.cast(at, y, t))
	}
	digitsX, digitsY := digitsOf(x), digitsOf(y)
	most := int32(decimal128Digits)
	if max(digitsX, digitsY) > most {
		most = wideDigits
	}
	if operator == "*" {
		scale := scaleOf(left) + scaleOf(right)
		if scale > most {
			at.reject("the product would have more than %d digits after the point; cast one side to DOUBLE", most)
		}
		return exactArithmetic(operator, types.Decimal(min(digitsX+digitsY, most), scale), x, y)
	}
	t = types.Decimal(min(t.(arrow.DecimalType).GetPrecision()+1, most), scaleOf(t))
	return exactArithmetic(operator, t, b.cast(at, x, t), b.cast(at, y, t))
}

// commonNumber is the type in which two numbers are combined.
func commonNumber(x, y value) arrow.DataType {
	left, right := x.dataType(), y.dataType()
	fitsIn := func(v value, t arrow.DataType) bool {
		c, ok := v.(*constant)
		if !ok || !c.literal || !arrow.IsInteger(c.t.ID()) || !arrow.IsInteger(t.ID()) {
			return false
		}
		return limitOf(t).holds(decimal.FromInt64(c.scalar.(int64)))
	}
	switch {
	case left.ID() == arrow.FLOAT64 || right.ID() == arrow.FLOAT64:
		return arrow.PrimitiveTypes.Float64
	case arrow.IsFloating(left.ID()) || arrow.IsFloating(right.ID()):
		return arrow.PrimitiveTypes.Float32
	case fitsIn(y, left):
		return left
	case fitsIn(x, right):
		return right
	}
	t := types.Widen(left, right)
	if d, ok := t.(arrow.DecimalType); ok && max(digitsOf(x), digitsOf(y)) <= decimal128Digits {
		return types.Decimal(min(d.GetPrecision(), decimal128Digits), d.GetScale())
	}
	return t
}

func scaleOf(t arrow.DataType) int32 {
	if d, ok := t.(arrow.DecimalType); ok {
		return d.GetScale()
	}
	return 0
}

func digitsOf(v value) int32 {
	if d, ok := v.dataType().(arrow.DecimalType); ok {
		return d.GetPrecision()
	}
	return int32(len(limitOf(v.dataType()).most.BigInt().String()))
}

func bitWidth(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).BitWidth() }

// isMonotonic says whether an operator keeps the order of the one operand that varies.
func isMonotonic(operator string, x, y value) bool {
	c, onRight := y.(*constant)
	if !onRight {
		c, _ = x.(*constant)
	}
	if c == nil || c.scalar == nil || operator == "%" || operator[0] == '/' && !onRight {
		return false
	}
	f, isFloat := c.scalar.(float64)
	return !isFloat || f != 0 && !math.IsInf(f, 0) && !math.IsNaN(f)
}

// exactArithmetic works on the unscaled integers of its operands. Division by zero is null.
func exactArithmetic(operator string, t arrow.DataType, x, y value) *call {
	ends := limitOf(t)
	c := &call{t: t, operands: []value{x, y}, monotonic: isMonotonic(operator, x, y), errorText: func(shown []string) string {
		return fmt.Sprintf("%s %s %s overflows %s; CAST can widen an operand", shown[0], operator, shown[1], types.Name(t))
	}}
	c.kernel = func(f *frame, out *vector, in []*vector) {
		if out.class == intClass && in[0].class == intClass && in[1].class == intClass {
			intArithmetic(f, operator[0], out, in[0].ints, in[1].ints, ends)
			return
		}
		for row := range f.rows {
			w, gap := wideArithmetic(operator[0], in[0].wide(row), in[1].wide(row))
			if gap == 0 && !ends.holds(w) {
				gap = failed
			}
			out.setWide(row, w)
			if gap != 0 {
				f.mark(out, row, gap)
			}
		}
	}
	return c
}

func intArithmetic(f *frame, operator byte, out *vector, xs, ys []int64, ends limit) {
	least, most := ends.ints()
	for row, x := range xs {
		var n int64
		y, wrapped := ys[row], false
		switch {
		case operator == '+':
			n = x + y
			wrapped = (x^n)&(y^n) < 0
		case operator == '-':
			n = x - y
			wrapped = (x^y)&(x^n) < 0
		case operator == '*':
			high, low := decimal.Mul64(x, y)
			n = int64(low)
			wrapped = high != n>>63
		case y == 0:
			f.mark(out, row, null)
		case operator == '/':
			n, wrapped = x/y, x == math.MinInt64 && y == -1
		default:
			n = x % y
		}
		out.ints[row] = n
		if wrapped || n < least || n > most {
			f.mark(out, row, failed)
		}
	}
}

func wideArithmetic(operator byte, x, y wide) (w wide, gap byte) {
	var fits bool
	switch {
	case operator == '+':
		return x.Add(y), 0
	case operator == '-':
		return x.Sub(y), 0
	case operator == '*':
		w, fits = decimal.Mul(x, y)
	case y == wide{}:
		return w, null
	case operator == '/':
		w, fits = decimal.FromBig(new(big.Int).Quo(x.BigInt(), y.BigInt()))
	default:
		w, fits = decimal.FromBig(new(big.Int).Rem(x.BigInt(), y.BigInt()))
	}
	return w, failed * flag(!fits)
}

// floatArithmetic follows IEEE 754, so it cannot fail.
func floatArithmetic(operator string, x, y value) value {
	t := x.dataType()
	isSingle, zeroIsNull := t.ID() == arrow.FLOAT32, operator == "//"
	return &call{t: t, operands: []value{x, y}, monotonic: isMonotonic(operator, x, y), kernel: func(f *frame, out *vector, in []*vector) {
		results := out.floats[:len(in[0].floats)]
		combineFloats(results, operator[0], in[0].floats, in[1].floats)
		for row := 0; zeroIsNull && row < len(results); row++ {
			if in[1].floats[row] == 0 {
				f.mark(out, row, null)
			}
		}
		for row := 0; isSingle && row < len(results); row++ {
			results[row] = float64(float32(results[row]))
		}
	}}
}

func combineFloats(dst []float64, operator byte, a, b []float64) {
	a, b = a[:len(dst)], b[:len(dst)]
	switch operator {
	case '+':
		for i := range dst {
			dst[i] = a[i] + b[i]
		}
	case '-':
		for i := range dst {
			dst[i] = a[i] - b[i]
		}
	case '*':
		for i := range dst {
			dst[i] = a[i] * b[i]
		}
	case '/':
		for i := range dst {
			dst[i] = a[i] / b[i]
		}
	default:
		for i := range dst {
			dst[i] = math.Mod(a[i], b[i])
		}
	}
}

func (b *binder) negate(at place, sign string, x value) value {
	t := x.dataType()
	switch {
	case familyOf(t) != numbers && t.ID() != arrow.NULL:
		at.reject("%s cannot be applied to %s", sign, types.Name(t))
	case sign == "+" || t.ID() == arrow.NULL:
		return x
	case classOf(t) == floatClass:
		return floatArithmetic("*", x, &constant{t: t, scalar: -1.0})
	}
	return exactArithmetic("-", t, &constant{t: t, scalar: scalarOf(wide{}, t)}, x)
}
