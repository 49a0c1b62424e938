package render

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
)

const secondsPerDay = 24 * 60 * 60

// Date appends the day that is so many after 1970-01-01, in the Gregorian calendar.
// A year outside 0000 to 9999 has a sign, as in ISO 8601.
func Date(dst []byte, days int64) []byte {
	year, month, day := civil(days)
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	if year > 9999 {
		dst, year = Int(dst, year/10000), year%10000
	}
	digits := spread(uint64(year)*10000+month*100+day) | zeros
	dst, out := extend(dst, dateSize)
	binary.LittleEndian.PutUint64(out, digits&0xFFFFFFFF|'-'<<32|digits>>32&0xFFFF<<40|'-'<<56)
	binary.LittleEndian.PutUint16(out[8:], uint16(digits>>48))
	return dst[:len(dst)+dateSize]
}

// civil finds a day's date. Counted from 1 March, leap days fall at the end of a year, of a
// century and of a 400-year era, and months repeat their lengths every 153 days.
func civil(days int64) (year int64, month, day uint64) {
	const daysPerEra, daysPerFourYears, marchOfYearZero = 146097, 1461, -719468
	era, dayOfEra := floorDiv(days-marchOfYearZero, daysPerEra)
	quarters := 4*dayOfEra + 3
	century := quarters / daysPerEra
	quarters = quarters%daysPerEra | 3
	year = era*400 + int64(century*100+quarters/daysPerFourYears)
	fifths := 5*(quarters%daysPerFourYears/4) + 2
	month, day = fifths/153+3, fifths%153/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// floorDiv divides so that the remainder is never negative.
func floorDiv(n, by int64) (quotient int64, remainder uint64) {
	quotient, rest := n/by, n%by
	if rest < 0 {
		return quotient - 1, uint64(rest + by)
	}
	return quotient, uint64(rest)
}

// split turns ticks into whole seconds, rounded down, and nanoseconds.
func split(ticks int64, unit arrow.TimeUnit) (seconds int64, nanos uint64) {
	switch unit {
	case arrow.Millisecond:
		seconds, nanos = floorDiv(ticks, 1e3)
		return seconds, nanos * 1e6
	case arrow.Microsecond:
		seconds, nanos = floorDiv(ticks, 1e6)
		return seconds, nanos * 1e3
	case arrow.Nanosecond:
		return floorDiv(ticks, 1e9)
	default:
		return ticks, 0
	}
}

// splitLength is split for the distance of ticks from zero.
func splitLength(ticks int64, unit arrow.TimeUnit) (seconds, nanos uint64) {
	whole, nanos := split(ticks, unit)
	switch {
	case ticks >= 0:
		return uint64(whole), nanos
	case nanos == 0:
		return -uint64(whole), 0
	}
	return -uint64(whole + 1), 1e9 - nanos
}

// Timestamp appends a date and a time of day, and a Z if they are an instant.
func Timestamp(dst []byte, ticks int64, unit arrow.TimeUnit, instant bool) []byte {
	return calendar(nil).timestamp(dst, ticks, unit, instant)
}

// A calendar remembers the dates that it printed, since those in a column tend to lie close.
// Its length is a power of two, or zero to remember nothing.
type calendar []struct {
	days  int64
	text  [dateSize]byte
	known bool
}

const dateSize = len("2006-01-02")

// calendarFor returns a calendar that is worth its memory for so many dates.
func calendarFor(dates int) calendar {
	return make(calendar, min(1<<bits.Len(uint(dates/8)), 1024))
}

func (c calendar) date(dst []byte, days int64) []byte {
	if len(c) == 0 {
		return Date(dst, days)
	}
	entry := &c[days&int64(len(c)-1)]
	if entry.known && entry.days == days {
		dst, out := extend(dst, dateSize)
		*(*[dateSize]byte)(out) = entry.text
		return dst[:len(dst)+dateSize]
	}
	start := len(dst)
	dst = Date(dst, days)
	entry.days, entry.text, entry.known = days, [dateSize]byte(dst[start:]), len(dst)-start == dateSize
	return dst
}

func (c calendar) timestamp(dst []byte, ticks int64, unit arrow.TimeUnit, instant bool) []byte {
	seconds, nanos := split(ticks, unit)
	days, second := floorDiv(seconds, secondsPerDay)
	dst = binary.LittleEndian.AppendUint64(append(c.date(dst, days), 'T'), clock(second))
	if nanos != 0 {
		dst = fraction(dst, nanos)
	}
	if instant {
		dst = append(dst, 'Z')
	}
	return dst
}

// Time appends a time of day. One that lies outside the day keeps its sign and all its hours.
func Time(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	const hundredHours = 100 * 60 * 60
	seconds, nanos := splitLength(ticks, unit)
	if ticks < 0 {
		dst = append(dst, '-')
	}
	if seconds >= hundredHours {
		dst = Uint(dst, seconds/hundredHours)
	}
	return fraction(binary.LittleEndian.AppendUint64(dst, clock(seconds%hundredHours)), nanos)
}

// clock returns the eight characters of HH:MM:SS.
func clock(seconds uint64) uint64 {
	minutes := seconds / 60
	digits := spread(minutes/60*1e6 + minutes%60*1e3 + seconds%60) // HH0MM0SS
	return digits | zeros | ':'<<16 | ':'<<40
}

// fraction appends a point and nanoseconds without their trailing zeros, unless they are zero.
func fraction(dst []byte, nanos uint64) []byte {
	if nanos == 0 {
		return dst
	}
	dst, out := extend(dst, 10)
	out[0] = '.'
	n := 1 + putTrailing(out[1:], spread(nanos/10))
	if last := byte(nanos % 10); last != 0 {
		out[9], n = '0'+last, 10
	}
	return dst[:len(dst)+n]
}

// Duration appends a length of time as in ISO 8601, in no unit above hours: -PT36H0.5S.
func Duration(dst []byte, ticks int64, unit arrow.TimeUnit) []byte {
	if ticks < 0 {
		dst = append(dst, '-')
	}
	return period(append(dst, 'P'), "", ticks, unit)
}

// Interval appends months, days and nanoseconds as in ISO 8601. Since they may differ in sign,
// each part has its own: P1Y2M-3DT4H.
func Interval(dst []byte, v arrow.MonthDayNanoInterval) []byte {
	dst = append(dst, 'P')
	for i, n := range [...]int32{v.Months / 12, v.Months % 12, v.Days} {
		if n != 0 {
			dst = append(Int(dst, int64(n)), "YMD"[i])
		}
	}
	switch {
	case v.Nanoseconds < 0:
		return period(dst, "-", v.Nanoseconds, arrow.Nanosecond)
	case v.Nanoseconds > 0 || v.Months == 0 && v.Days == 0:
		return period(dst, "", v.Nanoseconds, arrow.Nanosecond)
	}
	return dst
}

// period appends a T and the hours, minutes and seconds in ticks, each behind the given sign.
func period(dst []byte, sign string, ticks int64, unit arrow.TimeUnit) []byte {
	seconds, nanos := splitLength(ticks, unit)
	dst = append(dst, 'T')
	for i, n := range [...]uint64{seconds / 3600, seconds / 60 % 60} {
		if n != 0 {
			dst = append(Uint(append(dst, sign...), n), "HM"[i])
		}
	}
	if seconds%60 != 0 || nanos != 0 || ticks == 0 {
		dst = append(fraction(Uint(append(dst, sign...), seconds%60), nanos), 'S')
	}
	return dst
}
