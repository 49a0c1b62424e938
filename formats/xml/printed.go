package xml

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

// This file reads what package render prints and package parse does not take.

var (
	// A period is a length of time as in ISO 8601, with a sign on the whole or on each part.
	period = regexp.MustCompile(`^(-?)P(?:(-?\d{1,10})Y)?(?:(-?\d{1,10})M)?(?:(-?\d{1,10})D)?` +
		`(?:T(?:(-?\d{1,20})H)?(?:(-?\d{1,20})M)?(?:(-?\d{1,20}(?:\.\d{1,9})?)S)?)?$`)

	signedYear = regexp.MustCompile(`^([-+]\d{4,12})(-.*)$`)
	longClock  = regexp.MustCompile(`^(-?)(\d{2,20}):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)$`)
)

const day = 24 * time.Hour

// pushTime adds a period, a distant date or a time outside the day to a buffer, if its type holds that exactly.
func pushTime(b *column.Buffer, text []byte) bool {
	unit := day
	if t, ok := b.Type.(arrow.TemporalWithUnit); ok {
		unit = t.TimeUnit().Multiplier()
	}
	var nanos *big.Rat
	switch b.Type.ID() {
	case arrow.DATE32, arrow.TIMESTAMP:
		t, isTimestamp := b.Type.(*arrow.TimestampType)
		nanos = distantMoment(text, isTimestamp && t.TimeZone != "")
	case arrow.TIME32, arrow.TIME64:
		if parts := longClock.FindSubmatch(text); parts != nil {
			nanos = sum(parts[1], parts[2:], time.Hour, time.Minute, time.Second)
		}
	case arrow.DURATION:
		if parts := partsOf(text); parts != nil && parts[2] == nil && parts[3] == nil {
			nanos = sum(parts[1], parts[4:], day, time.Hour, time.Minute, time.Second)
		}
	case arrow.INTERVAL_MONTH_DAY_NANO:
		return pushInterval(b, partsOf(text))
	default:
	}
	if nanos == nil {
		return false
	}
	ticks, fits := integer(nanos.Quo(nanos, big.NewRat(int64(unit), 1)), 8*b.Width)
	if fits {
		copy(b.ExtendBytes(1, b.Width), pool.Bytes([]int64{ticks}))
	}
	return fits
}

func partsOf(text []byte) [][]byte {
	if n := len(text); n == 0 || text[n-1] == 'P' || text[n-1] == 'T' {
		return nil
	}
	return period.FindSubmatch(text)
}

func pushInterval(b *column.Buffer, parts [][]byte) bool {
	if parts == nil {
		return false
	}
	months, monthsFit := integer(sum(parts[1], parts[2:4], 12, 1), 32)
	days, daysFit := integer(sum(parts[1], parts[4:5], 1), 32)
	nanos, fits := integer(sum(parts[1], parts[5:], time.Hour, time.Minute, time.Second), 64)
	if fits = fits && monthsFit && daysFit; fits {
		column.Push(b, arrow.MonthDayNanoInterval{Months: int32(months), Days: int32(days), Nanoseconds: nanos})
	}
	return fits
}

// distantMoment reads a year that has a sign as a near one, since the calendar repeats every 400.
// It returns the nanoseconds since 1970, or nil.
func distantMoment(text []byte, isInstant bool) *big.Rat {
	const secondsPerEra = 146_097 * 86_400
	parts := signedYear.FindSubmatch(text)
	if parts == nil {
		return nil
	}
	year, _ := strconv.ParseInt(string(parts[1]), 10, 64)
	near := 2000 + year%400
	m, ok := parse.ISO(fmt.Appendf(nil, "%d%s", near, parts[2]))
	if !ok || isInstant == (m.Zone == parse.Local) {
		return nil
	}
	n := big.NewRat((year-near)/400, 1)
	n.Mul(n, big.NewRat(secondsPerEra, 1)).Add(n, big.NewRat(m.Seconds, 1))
	return n.Mul(n, big.NewRat(1e9, 1)).Add(n, big.NewRat(int64(m.Nanos), 1))
}

// sum adds up decimal numbers, each of its own worth, and negates the total if there is a sign.
func sum(sign []byte, parts [][]byte, worths ...time.Duration) *big.Rat {
	total := new(big.Rat)
	for i, part := range parts {
		if n, ok := new(big.Rat).SetString(string(part)); ok {
			total.Add(total, n.Mul(n, big.NewRat(int64(worths[i]), 1)))
		}
	}
	if len(sign) > 0 {
		total.Neg(total)
	}
	return total
}

// integer says whether a number is a signed integer of so many bits.
func integer(r *big.Rat, bits int) (int64, bool) {
	n := r.Num().Int64()
	return n, r.IsInt() && r.Num().IsInt64() && n<<(64-bits)>>(64-bits) == n
}

// pushShortest adds a narrow float whose shortest digits were padded with zeros: 65504 as 65500.0.
func pushShortest(b *column.Buffer, text []byte) bool {
	var printed []byte
	switch b.Type.ID() {
	case arrow.FLOAT16:
		f, _ := strconv.ParseFloat(string(text), 64)
		column.Push(b, types.HalfOf(f))
		printed = render.Float16(nil, types.HalfOf(f))
	case arrow.FLOAT32:
		f, _ := strconv.ParseFloat(string(text), 32)
		column.Push(b, float32(f))
		printed = render.Float32(nil, float32(f))
	default:
		return false
	}
	return string(printed) == string(text)
}
