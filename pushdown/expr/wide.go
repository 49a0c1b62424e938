package expr

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/internal/column"
)

// A wide is an integer of 256 bits, which holds any decimal and the sum of any two.
type wide = decimal256.Num

// The most digits that each class, and the narrower decimal type, always holds.
const intDigits, decimal128Digits, wideDigits = 18, 38, 76

func wideOf(n int64) wide { return wideOf128(n>>63, uint64(n)) }

func wideOf128(high int64, low uint64) wide {
	return decimal256.New(uint64(high>>63), uint64(high>>63), uint64(high), low)
}

func wideAt(view *column.View, row int) wide {
	switch words := column.Values[uint64](view)[row*view.Width/8:]; view.Width {
	case 8:
		return decimal256.FromU64(words[0])
	case 16:
		return wideOf128(int64(words[1]), words[0])
	default:
		return decimal256.New(words[3], words[2], words[1], words[0])
	}
}

// wide returns a row of a vector of either exact class.
func (v *vector) wide(row int) wide {
	if v.class == intClass {
		return wideOf(v.ints[row])
	}
	return v.wides[row]
}

// setWide writes a row of a vector of either exact class, which must hold it.
func (v *vector) setWide(row int, w wide) {
	if v.class == intClass {
		v.ints[row] = int64(w.LowBits())
	} else {
		v.wides[row] = w
	}
}

func narrow(w wide) (n int64, fits bool) {
	n = int64(w.LowBits())
	return n, w == wideOf(n)
}

func orderWides(a, b wide) int {
	x, y := a.Array(), b.Array()
	if x[3] != y[3] {
		return cmp.Compare(int64(x[3]), int64(y[3]))
	}
	return cmp.Or(cmp.Compare(x[2], y[2]), cmp.Compare(x[1], y[1]), cmp.Compare(x[0], y[0]))
}

func multiply128(a, b int64) (high int64, low uint64) {
	unsigned, low := bits.Mul64(uint64(a), uint64(b))
	return int64(unsigned) - a>>63&b - b>>63&a, low
}

func multiplyWides(a, b wide) (product wide, fits bool) {
	if x, ok := narrow(a); ok {
		if y, ok := narrow(b); ok {
			return wideOf128(multiply128(x, y)), true
		}
	}
	return wideOfBig(new(big.Int).Mul(a.BigInt(), b.BigInt()))
}

func wideOfBig(n *big.Int) (w wide, fits bool) {
	if n.BitLen() > 254 {
		return w, false
	}
	return decimal256.FromBigInt(n), true
}

// A limit is the range of an exact type.
type limit struct{ least, most wide }

func limitOf(t arrow.DataType) limit {
	if decimal, ok := t.(arrow.DecimalType); ok {
		most, _ := wideOfBig(powerOfTen(min(decimal.GetPrecision(), wideDigits)).Num())
		most = most.Sub(wideOf(1))
		return limit{most.Negate(), most}
	}
	unused := 64 - t.(arrow.FixedWidthDataType).BitWidth()
	if arrow.IsUnsignedInteger(t.ID()) || t.ID() == arrow.BOOL {
		return limit{most: decimal256.FromU64(math.MaxUint64 >> unused)}
	}
	return limit{wideOf(math.MinInt64 >> unused), wideOf(math.MaxInt64 >> unused)}
}

func (l limit) holds(w wide) bool { return orderWides(l.least, w) <= 0 && orderWides(w, l.most) <= 0 }

// ints returns the range of a type of intClass.
func (l limit) ints() (least, most int64) { return int64(l.least.LowBits()), int64(l.most.LowBits()) }

func powerOfTen(exponent int32) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(exponent, -exponent))), nil))
	if exponent < 0 {
		return power.Inv(power)
	}
	return power
}

// unitOf is what a 1 is worth in an exact type; for times, in seconds.
func unitOf(t arrow.DataType) *big.Rat {
	switch t := t.(type) {
	case arrow.DecimalType:
		return powerOfTen(-t.GetScale())
	case arrow.TemporalWithUnit:
		return big.NewRat(int64(t.TimeUnit().Multiplier()), 1e9)
	case *arrow.Date32Type:
		return big.NewRat(secondsPerDay, 1)
	}
	return big.NewRat(1, 1)
}

// worth is the exact value of a scalar of an exact type.
func worth(s scalar, t arrow.DataType) *big.Rat {
	if n, ok := s.(int64); ok {
		s = wideOf(n)
	}
	r := new(big.Rat).SetInt(s.(wide).BigInt())
	return r.Mul(r, unitOf(t))
}

// scalarOf puts an integer into the class of an exact type, which must hold it.
func scalarOf(w wide, t arrow.DataType) scalar {
	if classOf(t) == intClass {
		return int64(w.LowBits())
	}
	return w
}

func floorOf(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

// roundOf rounds halves away from zero.
func roundOf(r *big.Rat) (w wide, fits bool) {
	magnitude := new(big.Rat).Abs(r)
	n := floorOf(magnitude.Add(magnitude, big.NewRat(1, 2)))
	if r.Sign() < 0 {
		n.Neg(n)
	}
	return wideOfBig(n)
}

func floorDivide(n, by int64) int64 { return n/by - int64(flag(n%by < 0)) }
