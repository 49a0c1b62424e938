package parse

import (
	"fmt"
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Zone is how a moment names its time zone.
type Zone uint8

// The zones.
const (
	Local  Zone = iota // it does not
	UTC                // by a Z
	Offset             // by hours and minutes
)

// A Moment is a date, perhaps with a time and a zone.
type Moment struct {
	Seconds int64 // since 1970; in UTC if there is a zone
	Nanos   int32
	HasTime bool
	Zone    Zone
}

const secondsPerDay = 86_400

// Days is the moment's date in days since 1970, if it is midnight in no zone.
func (m Moment) Days() (int32, bool) {
	return int32(m.Seconds / secondsPerDay), m.Seconds%secondsPerDay == 0 && m.Nanos == 0 && m.Zone == Local
}

// Ticks is the moment in a unit, if that holds it exactly.
func (m Moment) Ticks(unit arrow.TimeUnit) (int64, bool) {
	switch nanos := int64(m.Nanos); unit {
	case arrow.Second:
		return m.Seconds, nanos == 0
	case arrow.Millisecond:
		return m.Seconds*1e3 + nanos/1e6, nanos%1e6 == 0
	case arrow.Microsecond:
		return m.Seconds*1e6 + nanos/1e3, nanos%1e3 == 0
	default:
		const last = math.MaxInt64 / int64(1e9)
		ticks := m.Seconds*1e9 + nanos
		return ticks, m.Seconds >= -last-1 && m.Seconds <= last && ticks < 0 == (m.Seconds < 0)
	}
}

// ISO reads YYYY-MM-DD, alone or followed by T or a space, a time, and perhaps a zone.
func ISO(text []byte) (m Moment, ok bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return m, false
	}
	if m, ok = midnight(100*twoDigits(text)+twoDigits(text[2:]), twoDigits(text[5:]), twoDigits(text[8:])); !ok || len(text) == 10 {
		return m, ok
	}
	if text[10] != 'T' && text[10] != ' ' {
		return m, false
	}
	rest, ok := m.addClock(text[11:])
	return m, ok && m.addZone(rest) && !isTimeSlot(text[10:])
}

// isTimeSlot says whether what follows a date is like " 10:00-11:00", whose end would pass for an offset.
func isTimeSlot(text []byte) bool {
	return len(text) == len(" 10:00-11:00") && text[0] == ' ' && text[6] == '-'
}

// DeclaredISO is ISO for text that is known to be a moment. It takes " 10:00-11:00" to end in an offset,
// and reads a year with a sign, as those before 0 and after 9999 are written.
func DeclaredISO(text []byte) (Moment, bool) {
	if len(text) > 10 && isTimeSlot(text[10:]) {
		return ISO(fmt.Appendf(nil, "%sT%s", text[:10], text[11:]))
	}
	if len(text) == 0 || text[0] != '+' && text[0] != '-' {
		return ISO(text)
	}
	// The calendar repeats every 400 years.
	const cycle, secondsPerCycle = 400, 146_097 * secondsPerDay
	end := 1 + countDigits(text[1:])
	year, err := strconv.ParseInt(string(text[:end]), 10, 64)
	cycles := year / cycle
	if err != nil || end < 5 || max(cycles, -cycles) > math.MaxInt64/secondsPerCycle-2 {
		return Moment{}, false
	}
	m, ok := ISO(fmt.Appendf(nil, "%04d%s", cycle+year%cycle, text[end:]))
	m.Seconds += (cycles - 1) * secondsPerCycle
	return m, ok
}

// Clock reads a time of day as that moment of 1970-01-01.
func Clock(text []byte) (m Moment, ok bool) {
	rest, ok := m.addClock(text)
	return m, ok && len(rest) == 0
}

// notDigits is so large that any field built from it is out of range.
const notDigits = 1 << 20

func twoDigits(text []byte) int {
	if a, b := text[0]-'0', text[1]-'0'; a <= 9 && b <= 9 {
		return int(a)*10 + int(b)
	}
	return notDigits
}

var daysBefore = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// midnight starts a day of the proleptic Gregorian calendar, if there is such a day.
func midnight(year, month, day int) (Moment, bool) {
	if year > 9999 || month < 1 || month > 12 {
		return Moment{}, false
	}
	before, length := daysBefore[month-1], daysBefore[month]-daysBefore[month-1]
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		if month == 2 {
			length++
		} else if month > 2 {
			before++
		}
	}
	const daysTo1970 = 719_528
	y := uint(year)
	days := int(365*y+(y+3)/4-(y+99)/100+(y+399)/400) + before + day - 1 - daysTo1970
	return Moment{Seconds: int64(days) * secondsPerDay}, day >= 1 && day <= length
}

// addClock adds HH:MM[:SS[.fraction]] and returns what follows it.
func (m *Moment) addClock(text []byte) (rest []byte, ok bool) {
	if len(text) < 5 || text[2] != ':' {
		return nil, false
	}
	hour, minute, second := twoDigits(text), twoDigits(text[3:]), 0
	rest = text[5:]
	if len(rest) >= 3 && rest[0] == ':' {
		second, rest = twoDigits(rest[1:]), rest[3:]
		if len(rest) >= 2 && rest[0] == '.' && rest[1]-'0' <= 9 {
			rest = m.addFraction(rest[1:])
		}
	}
	m.Seconds += int64(hour*3600 + minute*60 + second)
	m.HasTime = true
	return rest, hour < 24 && minute < 60 && second < 60
}

// addFraction stops at a digit finer than nanoseconds, which nothing after it will accept.
func (m *Moment) addFraction(text []byte) (rest []byte) {
	for worth := int32(1e8); len(text) > 0 && text[0]-'0' <= 9 && (worth > 0 || text[0] == '0'); worth /= 10 {
		m.Nanos += int32(text[0]-'0') * worth
		text = text[1:]
	}
	return text
}

// addZone applies all of text: nothing, Z, UTC, or an offset as +HH, +HHMM or +HH:MM.
func (m *Moment) addZone(text []byte) bool {
	if len(text) > 1 && text[0] == ' ' {
		text = text[1:]
	}
	minutes := 0
	switch {
	case len(text) == 0:
		return true
	case string(text) == "Z" || string(text) == "UTC":
		m.Zone = UTC
		return true
	case text[0] != '+' && text[0] != '-':
		return false
	case len(text) == 5, len(text) == 6 && text[3] == ':':
		minutes = twoDigits(text[len(text)-2:])
	case len(text) != 3:
		return false
	}
	hours := twoDigits(text[1:])
	offset := int64(hours*3600 + minutes*60)
	if text[0] == '-' {
		offset = -offset
	}
	m.Seconds -= offset
	m.Zone = Offset
	return hours < 24 && minutes < 60
}
