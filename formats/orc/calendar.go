package orc

import (
	"slices"

	"github.com/strata/strata/formats/orc/internal/meta"
)

// firstGregorianDay is 15 October 1582. From then on the two calendars name days alike.
const firstGregorianDay = -141_427

// julian travels in a schema's metadata. Days keep their numbers, so a copy must name the same calendar.
var julian = meta.Pair{Key: "orc.calendar", Value: "julian"}

// isJulian says whether the file has dates or times, and counts the early ones as Java does.
func (f *file) isJulian() bool {
	calendar := f.footer.Calendar
	return (calendar == meta.JulianGregorian || calendar == meta.UnknownCalendar && f.footer.Writer == javaWriter) &&
		slices.ContainsFunc(f.nodes, (*node).holdsDays)
}

func (n *node) holdsDays() bool { return n.Kind == meta.Date || n.isTimestamp() }

// hasEarlyDays says whether statistics show a day on which the calendars differ.
func (f *file) hasEarlyDays() bool {
	return slices.ContainsFunc(f.nodes, func(n *node) bool {
		if !n.holdsDays() {
			return false
		}
		s := f.believe(n, f.footer.Statistics)
		return s.Dates != nil && s.Dates.Min.Value < firstGregorianDay ||
			s.Timestamps != nil && s.Timestamps.MinMillis.Value < firstGregorianDay*secondsPerDay*1000
	})
}

// cutCalendar takes the calendar out of a footer's user metadata.
func cutCalendar(pairs []meta.Pair) (rest []meta.Pair, calendar int64) {
	if at := slices.Index(pairs, julian); at >= 0 {
		return slices.Delete(pairs, at, at+1), meta.JulianGregorian
	}
	return pairs, meta.ProlepticGregorian
}
