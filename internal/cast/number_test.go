package cast_test

import (
	"math"
	"math/big"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/cast"
	"github.com/strata/strata/internal/types"
)

func powerOfTen(exponent int32) *big.Rat {
	r, _ := new(big.Rat).SetString("1e" + strconv.Itoa(int(exponent)))
	return r
}

// rational returns nil for NaN, the infinities and -0, which only floats hold.
func rational(value any, t arrow.DataType) *big.Rat {
	switch value := value.(type) {
	case int64:
		return new(big.Rat).SetInt64(value)
	case uint64:
		return new(big.Rat).SetUint64(value)
	case decimal256.Num:
		r := new(big.Rat).SetInt(value.BigInt())
		return r.Quo(r, powerOfTen(t.(arrow.DecimalType).GetScale()))
	default:
		if f := value.(float64); f != 0 || !math.Signbit(f) {
			return new(big.Rat).SetFloat64(f)
		}
		return nil
	}
}

func bitsOf(t arrow.DataType) int { return t.(arrow.FixedWidthDataType).BitWidth() }

// holds is the slow way to tell whether a type has a value.
func holds(t arrow.DataType, r *big.Rat) bool {
	if r == nil {
		return arrow.IsFloating(t.ID())
	}
	double, isDouble := r.Float64()
	switch n := r.Num(); {
	case t.ID() == arrow.FLOAT16:
		return isDouble && types.HalfOf(double).Float() == double
	case t.ID() == arrow.FLOAT32:
		return isDouble && float64(float32(double)) == double
	case t.ID() == arrow.FLOAT64:
		return isDouble
	case arrow.IsUnsignedInteger(t.ID()):
		return r.IsInt() && n.Sign() >= 0 && n.BitLen() <= bitsOf(t)
	case arrow.IsSignedInteger(t.ID()):
		return r.IsInt() && (n.BitLen() < bitsOf(t) || n.Sign() < 0 && new(big.Int).Not(n).BitLen() < bitsOf(t))
	}
	decimal := t.(arrow.DecimalType)
	unscaled := new(big.Rat).Mul(r, powerOfTen(decimal.GetScale()))
	return unscaled.IsInt() && unscaled.Abs(unscaled).Cmp(powerOfTen(decimal.GetPrecision())) < 0
}

// printsAs says whether a value is a float whose shortest text is r.
func printsAs(value any, t arrow.DataType, r *big.Rat) bool {
	f, ok := value.(float64)
	if !ok || r == nil {
		return false
	}
	printed, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, max(bitsOf(t), 32)))
	return ok && printed.Cmp(r) == 0
}

func TestNumbersAgainstRationals(t *testing.T) {
	numbers := []arrow.DataType{types.Decimal(5, -3), types.Decimal(3, 6), types.Decimal(20, 0)}
	for _, leaf := range formattest.Leaves() {
		if id := leaf.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id) {
			numbers = append(numbers, leaf)
		}
	}
	for _, from := range numbers {
		for seed := range uint64(120) {
			source := formattest.Spec{}.Batch(arrow.NewSchema([]arrow.Field{{Name: "a", Type: from}}, nil), 1, seed)
			for _, to := range numbers {
				checkNumber(t, source, to)
			}
		}
	}
}

func checkNumber(t *testing.T, source arrow.RecordBatch, to arrow.DataType) {
	t.Helper()
	only := func(batch arrow.RecordBatch) any { return formattest.TableOf(batch).Rows()[0].([]any)[0] }
	from, value := source.Column(0).DataType(), only(source)
	want := rational(value, from)
	converted, err := cast.Batch(source, schemaOf(to))
	if err != nil {
		if holds(to, want) {
			t.Errorf("%s: %v", from, err)
		}
		return
	}
	result := only(converted)
	got := rational(result, to)
	switch {
	case want == nil && formattest.Same(value, result):
	case want != nil && got != nil && want.Cmp(got) == 0 && holds(to, got):
	case arrow.IsDecimal(to.ID()) && printsAs(value, from, got) && holds(to, got):
	case arrow.IsDecimal(from.ID()) && printsAs(result, to, want):
	default:
		t.Errorf("the %s %v became the %s %v", from, value, to, result)
	}
}
