package parse

import (
	"math"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/render"
)

func pushed[T any](t arrow.DataType, text []byte) (value T, ok bool) {
	b := column.New(t)
	if !Push(b, text) {
		return value, false
	}
	v := column.ViewOf(b.Finish())
	return column.Values[T](&v)[0], true
}

func readsBack[T comparable](t *rapid.T, typ arrow.DataType, want T) {
	b := column.New(typ)
	column.Push(b, want)
	v := column.ViewOf(b.Finish())
	text := render.Text(&v)(nil, 0)
	if got, ok := pushed[T](typ, text); !ok || got != want {
		t.Fatalf("%s as %s gave %v, %v; want %v", text, typ, got, ok, want)
	}
}

func TestEveryPrintedTimeReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom(arrow.TimeUnitValues).Draw(t, "unit")
		ticks, days := rapid.Int64().Draw(t, "ticks"), rapid.Int32().Draw(t, "days")
		readsBack(t, arrow.FixedWidthTypes.Date32, days)
		readsBack(t, &arrow.DurationType{Unit: unit}, ticks)
		readsBack(t, arrow.FixedWidthTypes.MonthDayNanoInterval,
			arrow.MonthDayNanoInterval{Months: rapid.Int32().Draw(t, "months"), Days: days, Nanoseconds: ticks})
		if unit == arrow.Second {
			ticks = max(min(ticks, math.MaxInt64-1e11), math.MinInt64+1e11) // declaredISO stops a few centuries short
		}
		readsBack(t, &arrow.TimestampType{Unit: unit, TimeZone: "UTC"}, ticks)
	})
}

func TestTimesThatDoNotFitAreRefused(t *testing.T) {
	types := arrow.FixedWidthTypes
	for text, typ := range map[string]arrow.DataType{
		"+9999999-01-01": types.Date32, "+300000-01-01T00:00:00Z": types.Timestamp_us, "-1-01-01": types.Date32,
		"P1M": types.Duration_s, "PT0.5S": types.Duration_s, "PT9999999H": types.Duration_ns, "P": types.Duration_s,
		"P1DT": types.Duration_s, "PT1S2H": types.Duration_s, "P1.5D": types.MonthDayNanoInterval, "P9999999999D": types.MonthDayNanoInterval,
	} {
		if Push(column.New(typ), []byte(text)) {
			t.Errorf("%s was taken for a %s", text, typ)
		}
	}
	if got, ok := pushed[int64](types.Duration_s, []byte("P1W2DT1.5H")); !ok || got != 9*86400+5400 {
		t.Errorf("got %d, %v", got, ok)
	}
}
