package cast

import (
	"fmt"
	"math/big"
	"math/bits"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/internal/column"
)

// An unscaled is the digits of a decimal without its point. Arrow's decimals would do, but they
// allocate to multiply or divide, and do not report an overflow.
type unscaled struct {
	negative  bool
	magnitude words
}

// words are a 256-bit number, the least significant first.
type words [4]uint64

func (w words) negated() words { return decimal256.New(w[3], w[2], w[1], w[0]).Negate().Array() }

func (w words) less(other words) bool {
	var borrow uint64
	for i := range w {
		_, borrow = bits.Sub64(w[i], other[i], borrow)
	}
	return borrow != 0
}

// fromTwos reads a number in two's complement of up to four words.
func fromTwos(twos ...uint64) unscaled {
	sign := uint64(int64(twos[len(twos)-1]) >> 63)
	w := words{sign, sign, sign, sign}
	copy(w[:], twos)
	if sign != 0 {
		return unscaled{true, w.negated()}
	}
	return unscaled{false, w}
}

func (u unscaled) twos() words {
	if u.negative {
		return u.magnitude.negated()
	}
	return u.magnitude
}

func decimalAt(v *column.View, row int) unscaled {
	n := v.Width / 8
	return fromTwos(column.Values[uint64](v)[row*n : (row+1)*n]...)
}

// powerOfTen takes exponents up to 76.
func powerOfTen(exponent int32) words { return decimal256.GetScaleMultiplier(int(exponent)).Array() }

// multiply says whether the product fits.
func (w *words) multiply(factor uint64) bool {
	var carry uint64
	for i := range w {
		high, low := bits.Mul64(w[i], factor)
		w[i], carry = bits.Add64(low, carry, 0)
		carry += high
	}
	return carry == 0
}

// divide says whether nothing remains.
func (w *words) divide(divisor uint64) bool {
	var rest uint64
	for i := len(w) - 1; i >= 0; i-- {
		w[i], rest = bits.Div64(rest, w[i], divisor)
	}
	return rest == 0
}

// shift multiplies by a power of ten, and says whether the result is whole and within 256 bits.
func (u *unscaled) shift(exponent int64) bool {
	const wordDigits = 19
	ok := true
	for left := max(exponent, -exponent); left > 0 && ok && u.magnitude != (words{}); left -= wordDigits {
		if power := powerOfTen(int32(min(left, wordDigits)))[0]; exponent > 0 {
			ok = u.magnitude.multiply(power)
		} else {
			ok = u.magnitude.divide(power)
		}
	}
	return ok
}

func (u unscaled) big() *big.Int {
	w := u.twos()
	return decimal256.New(w[3], w[2], w[1], w[0]).BigInt()
}

// text spells the number with its point, or with an exponent if the point lies far off.
func (u unscaled) text(scale int32) string {
	if scale < 0 || scale > 100 {
		return fmt.Sprintf("%ve%d", u.big(), -int64(scale))
	}
	digits, negative := strings.CutPrefix(u.big().String(), "-")
	digits = strings.Repeat("0", max(0, int(scale)+1-len(digits))) + digits
	if point := len(digits) - int(scale); scale > 0 {
		digits = digits[:point] + "." + digits[point:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}
