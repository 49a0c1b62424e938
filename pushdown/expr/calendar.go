package expr

import (
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
)

const secondsPerDay = 86_400

var (
	localMicros   = &arrow.TimestampType{Unit: arrow.Microsecond}
	instantMicros = &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	localSeconds  = &arrow.TimestampType{Unit: arrow.Second}
)

func isInstant(t arrow.DataType) bool {
	timestamp, ok := t.(*arrow.TimestampType)
	return ok && timestamp.TimeZone != ""
}

func ticksPerSecond(t arrow.DataType) int64 {
	return int64(time.Second / t.(arrow.TemporalWithUnit).TimeUnit().Multiplier())
}

// zoneOffsets looks up a zone's offsets in seconds, and remembers for how long the last one holds.
type zoneOffsets struct {
	zone             *time.Location
	from, to, offset int64
}

// farthest is a number of seconds beyond which package time is not asked.
const farthest = 1 << 50

func (z *zoneOffsets) at(instant int64) int64 {
	if instant = max(min(instant, farthest), -farthest); instant < z.from || instant >= z.to {
		t := time.Unix(instant, 0).In(z.zone)
		_, offset := t.Zone()
		z.from, z.to, z.offset = math.MinInt64, math.MaxInt64, int64(offset)
		from, to := t.ZoneBounds()
		if !from.IsZero() {
			z.from = from.Unix()
		}
		if !to.IsZero() {
			z.to = to.Unix()
		}
	}
	return z.offset
}

// atLocal returns the offset of a time on the zone's clocks. Of a time that they show twice it takes
// the later, and one that they pass over is read as before the change.
func (z *zoneOffsets) atLocal(local int64) int64 {
	local = max(min(local, farthest), -farthest)
	if after := z.at(local + secondsPerDay); z.at(local-after) == after {
		return after
	}
	return z.at(local - secondsPerDay)
}

// shift turns instants into the times on a zone's clocks, or such times into instants.
func shift(x value, zone *time.Location) value {
	from := x.dataType().(*arrow.TimestampType)
	to, perSecond := &arrow.TimestampType{Unit: from.Unit}, ticksPerSecond(from)
	if !isInstant(from) {
		to.TimeZone = "UTC"
	}
	c := &call{t: to, operands: []value{x}, monotonic: true}
	if zone == time.UTC {
		c.kernel = func(_ *frame, out *vector, in []*vector) { out.ints = in[0].ints }
		return c
	}
	c.shifts, c.complaint = zone, outOfRange
	c.kernel = func(f *frame, out *vector, in []*vector) {
		offsets := zoneOffsets{zone: zone}
		for row, ticks := range in[0].ints {
			var by int64
			if seconds := floorDivide(ticks, perSecond); to.TimeZone == "" {
				by = offsets.at(seconds) * perSecond
			} else {
				by = -offsets.atLocal(seconds) * perSecond
			}
			if out.ints[row] = ticks + by; (out.ints[row] < ticks) != (by < 0) {
				f.mark(out, row, failed)
			}
		}
	}
	return c
}

func outOfRange(shown []string) string { return shown[0] + " is beyond the range of timestamps" }

// allowForShifts moves out each end of a span of shifted times that lies near a change of the clocks,
// since a neighbouring time may have been shifted past it.
func allowForShifts(s *span, perSecond int64, zone *time.Location) (ok bool) {
	const margin = 3 * secondsPerDay
	for end, outward := range map[*scalar]int64{&s.min: -margin * perSecond, &s.max: margin * perSecond} {
		ticks, offsets := (*end).(int64), zoneOffsets{zone: zone}
		if moved := ticks + outward; (moved < ticks) != (outward < 0) {
			return false
		}
		seconds := floorDivide(ticks, perSecond)
		if offsets.at(seconds); offsets.from > seconds-margin || offsets.to < seconds+margin {
			*end = ticks + outward
		}
	}
	return true
}

// onClocks returns dates and timestamps as local timestamps.
func onClocks(x value, zone *time.Location) value {
	switch t := x.dataType(); {
	case t.ID() == arrow.DATE32:
		return &call{t: localSeconds, operands: []value{x}, monotonic: true, kernel: func(_ *frame, out *vector, in []*vector) {
			for row, days := range in[0].ints {
				out.ints[row] = days * secondsPerDay
			}
		}}
	case isInstant(t):
		return shift(x, zone)
	}
	return x
}

// convertMoment completes the cast of a date or timestamp.
func convertMoment(x value, to arrow.DataType, zone *time.Location, c *call) value {
	if !isInstant(x.dataType()) || !isInstant(to) {
		if x = onClocks(x, zone); isInstant(to) {
			x = shift(x, zone)
		}
	}
	from := x.dataType()
	perDay := secondsPerDay * ticksPerSecond(from)
	c.operands = []value{x}
	switch ratio := new(big.Rat).Quo(unitOf(from), unitOf(to)); {
	case to.ID() == arrow.DATE32:
		c.kernel = func(f *frame, out *vector, in []*vector) {
			var days, start, end int64 // neighbouring rows mostly share their day
			for row, ticks := range in[0].ints {
				if ticks < start || ticks >= end {
					days = floorDivide(ticks, perDay)
					start, end = days*perDay, (days+1)*perDay
				}
				if out.ints[row] = days; int64(int32(days)) != days {
					f.mark(out, row, failed)
				}
			}
		}
	case familyOf(to) == clocks:
		up, down := ratio.Num().Int64(), ratio.Denom().Int64()
		c.monotonic, c.kernel = false, func(_ *frame, out *vector, in []*vector) {
			for row, ticks := range in[0].ints {
				out.ints[row] = (ticks - floorDivide(ticks, perDay)*perDay) * up / down
			}
		}
	case ticksPerSecond(from) == 1e9 && ticksPerSecond(to) == 1e6: // which alone DuckDB does not round
		c.kernel = dropFraction(1000)
	default:
		c.kernel = rescale(ratio, limitOf(to))
	}
	return c
}

// fromCalendar applies a function of the time on the zone's clocks, in whole seconds.
func fromCalendar(x value, zone *time.Location, t arrow.DataType, monotonic bool, of func(time.Time) int64) *call {
	x = onClocks(x, zone)
	perSecond := ticksPerSecond(x.dataType())
	c := &call{t: t, operands: []value{x}, monotonic: monotonic, complaint: outOfRange}
	c.kernel = func(f *frame, out *vector, in []*vector) {
		for row, ticks := range in[0].ints {
			seconds := floorDivide(ticks, perSecond)
			if out.ints[row] = of(time.Unix(seconds, 0).UTC()); seconds > farthest || seconds < -farthest {
				f.mark(out, row, failed)
			}
		}
	}
	return c
}

// calendarParts are the functions that take a number from a date or time.
var calendarParts = map[string]func(time.Time) int64{
	"year":    func(t time.Time) int64 { return int64(t.Year()) },
	"quarter": func(t time.Time) int64 { return int64(t.Month()+2) / 3 },
	"month":   func(t time.Time) int64 { return int64(t.Month()) },
	"day":     func(t time.Time) int64 { return int64(t.Day()) },
	"hour":    func(t time.Time) int64 { return int64(t.Hour()) },
	"minute":  func(t time.Time) int64 { return int64(t.Minute()) },
	"second":  func(t time.Time) int64 { return int64(t.Second()) },
}

// periodStarts give the second at which the period that holds a time begins.
var periodStarts = map[string]func(time.Time) int64{
	"year":    everyMonths(12),
	"quarter": everyMonths(3),
	"month":   everyMonths(1),
	"week":    everySeconds(7*secondsPerDay, 4*secondsPerDay), // 1970 began on a Thursday
	"day":     everySeconds(secondsPerDay, 0),
	"hour":    everySeconds(3600, 0),
	"minute":  everySeconds(60, 0),
	"second":  everySeconds(1, 0),
}

func everyMonths(n time.Month) func(time.Time) int64 {
	return func(t time.Time) int64 {
		year, month, _ := t.Date()
		return time.Date(year, month-(month-1)%n, 1, 0, 0, 0, 0, time.UTC).Unix()
	}
}

func everySeconds(n, origin int64) func(time.Time) int64 {
	return func(t time.Time) int64 { return floorDivide(t.Unix()-origin, n)*n + origin }
}

// dropFraction divides by a number of ticks, towards zero.
func dropFraction(ticks int64) kernel {
	return func(_ *frame, out *vector, in []*vector) {
		for row, n := range in[0].ints {
			out.ints[row] = n / ticks
		}
	}
}

// sinceEpoch reads numbers as so many of a unit after 1970 began, or the other way round.
func sinceEpoch(x value, ratio *big.Rat, to arrow.DataType) value {
	c := &call{t: to, operands: []value{x}, monotonic: true, complaint: outOfRange}
	if classOf(x.dataType()) == floatClass {
		c.kernel = floatToExact(to)
	} else {
		c.kernel = rescale(ratio.Mul(ratio, new(big.Rat).Quo(unitOf(x.dataType()), unitOf(to))), limitOf(to))
	}
	return c
}
