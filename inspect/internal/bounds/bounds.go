// Package bounds measures, orders and prints the least and greatest values of columns.
//
// It shares no code with the writers, whose statistics it is used to check.
package bounds

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

// None is the statistics of no rows, to which Include adds.
var None = formats.Statistics{NullsKnown: true, NoNaN: true}

// Include adds the rows of a view from one index up to another.
func Include(s *formats.Statistics, v *column.View, from, to int) {
	if v.Nulls > 0 || v.Shape == column.Null || v.Shape == column.Union {
		for row := from; row < to; row++ {
			if v.HoldsNull(row) {
				s.Nulls++
			}
		}
	}
	r := rows{s, v, from, to}
	switch types.Storage(v.Type).ID() {
	case arrow.BOOL:
		includeBy(r, v.Bool, func(a, b bool) bool { return !a && b }, itself)
	case arrow.STRING, arrow.BINARY, arrow.FIXED_SIZE_BINARY:
		includeBy(r, v.Bytes, func(a, b []byte) bool { return bytes.Compare(a, b) < 0 }, func(b []byte) formats.Value { return string(b) })
	case arrow.DECIMAL128:
		values := column.Values[decimal128.Num](v)
		includeBy(r, func(row int) decimal256.Num { return decimal256.FromDecimal128(values[row]) }, decimal256.Num.Less, itself)
	case arrow.DECIMAL256:
		values := column.Values[decimal256.Num](v)
		includeBy(r, func(row int) decimal256.Num { return values[row] }, decimal256.Num.Less, itself)
	case arrow.FLOAT16:
		values := make([]float64, v.Len)
		for row := from; row < to; row++ {
			values[row] = column.Values[types.Half](v)[row].Float()
		}
		includeNumbers[float64](r, values)
	case arrow.FLOAT32:
		includeNumbers[float64](r, column.Values[float32](v))
	case arrow.FLOAT64:
		includeNumbers[float64](r, column.Values[float64](v))
	case arrow.UINT8:
		includeNumbers[uint64](r, column.Values[uint8](v))
	case arrow.UINT16:
		includeNumbers[uint64](r, column.Values[uint16](v))
	case arrow.UINT32:
		includeNumbers[uint64](r, column.Values[uint32](v))
	case arrow.UINT64:
		includeNumbers[uint64](r, column.Values[uint64](v))
	case arrow.INT8:
		includeNumbers[int64](r, column.Values[int8](v))
	case arrow.INT16:
		includeNumbers[int64](r, column.Values[int16](v))
	case arrow.INT32, arrow.DATE32, arrow.TIME32:
		includeNumbers[int64](r, column.Values[int32](v))
	case arrow.INT64, arrow.TIME64, arrow.TIMESTAMP, arrow.DURATION:
		includeNumbers[int64](r, column.Values[int64](v))
	}
}

type rows struct {
	into     *formats.Statistics
	view     *column.View
	from, to int
}

type number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func includeNumbers[Wide, Stored number](r rows, values []Stored) {
	var least, most Stored
	seen := false
	for row := r.from; row < r.to; row++ {
		switch value := values[row]; {
		case r.view.Nulls > 0 && r.view.IsNull(row):
		case math.IsNaN(float64(value)):
			r.into.NoNaN = false
		case seen:
			least, most = min(least, value), max(most, value)
		default:
			least, most, seen = value, value, true
		}
	}
	if seen {
		Widen(r.into, Wide(least), Wide(most))
	}
}

func itself[T any](value T) formats.Value { return value }

func includeBy[T any](r rows, at func(row int) T, less func(a, b T) bool, keep func(T) formats.Value) {
	var least, most T
	seen := false
	for row := r.from; row < r.to; row++ {
		if r.view.IsNull(row) {
			continue
		}
		switch value := at(row); {
		case !seen:
			least, most, seen = value, value, true
		case less(value, least):
			least = value
		case less(most, value):
			most = value
		}
	}
	if seen {
		Widen(r.into, keep(least), keep(most))
	}
}

// Widen moves the bounds out to enclose two more, either of which may be nil.
func Widen(s *formats.Statistics, least, most formats.Value) {
	if s.Min == nil || least != nil && Compare(least, s.Min) < 0 {
		s.Min = least
	}
	if s.Max == nil || most != nil && Compare(most, s.Max) > 0 {
		s.Max = most
	}
}

// Compare orders two values of one column. Values of different types are equal.
func Compare(a, b formats.Value) int {
	switch a := a.(type) {
	case bool:
		return compareAs(a, b, func(a, b bool) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	case int64:
		return compareAs(a, b, cmp.Compare)
	case uint64:
		return compareAs(a, b, cmp.Compare)
	case float64:
		return compareAs(a, b, cmp.Compare)
	case decimal256.Num:
		return compareAs(a, b, decimal256.Num.Cmp)
	case string:
		return compareAs(a, b, strings.Compare)
	}
	return 0
}

func compareAs[T any](a T, b formats.Value, compare func(T, T) int) int {
	if b, ok := b.(T); ok {
		return compare(a, b)
	}
	return 0
}

// Spell prints a value of a type as a cell of CSV would show it, but bytes in hexadecimal.
func Spell(value formats.Value, t arrow.DataType) string {
	switch value := value.(type) {
	case int64:
		return string(spellTicks(value, t))
	case float64:
		if value == 0 { // a bound of either zero stands for both
			value = 0
		}
		if t.ID() == arrow.FLOAT64 {
			return string(render.Float64(nil, value))
		}
		return string(render.Float32(nil, float32(value)))
	case decimal256.Num:
		if decimal, ok := t.(arrow.DecimalType); ok {
			words := value.Array()
			return string(render.Decimal(nil, pool.Bytes(words[:]), int(decimal.GetScale())))
		}
	case string:
		switch {
		case types.IsUUID(t) && len(value) == 16:
			return string(render.UUID(nil, []byte(value)))
		case types.Storage(t).ID() != arrow.STRING:
			return "0x" + hex.EncodeToString([]byte(value))
		}
	}
	return fmt.Sprint(value)
}

func spellTicks(ticks int64, t arrow.DataType) []byte {
	switch t := t.(type) {
	case *arrow.Date32Type:
		return render.Date(nil, ticks)
	case *arrow.TimestampType:
		return render.Timestamp(nil, ticks, t.Unit, t.TimeZone != "")
	case *arrow.DurationType:
		return render.Duration(nil, ticks, t.Unit)
	case arrow.TemporalWithUnit:
		return render.Time(nil, ticks, t.TimeUnit())
	}
	return render.Int(nil, ticks)
}
