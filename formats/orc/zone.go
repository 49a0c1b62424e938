package orc

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // for machines that have no database of zones

	"github.com/strata/strata/formats"
)

// A zone turns instants into the readings of a writer's clock. It serves one goroutine.
type zone struct {
	location *time.Location
	epoch    int64    // when 2015 began there
	periods  []period // those met so far, in order: asking the location is slow
}

// A period is the seconds from start up to end, during which clocks were offset from UTC.
type period struct{ start, end, offset int64 }

// javaAliases are the short names that Java knows and the database of zones does not.
var javaAliases = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires",
	"ART": "Africa/Cairo", "AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka",
	"CAT": "Africa/Harare", "CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai",
	"EAT": "Africa/Addis_Ababa", "ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", //nolint:misspell // names of zones
	"IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "MIT": "Pacific/Apia", "NET": "Asia/Yerevan",
	"NST": "Pacific/Auckland", "PLT": "Asia/Karachi", "PNT": "America/Phoenix", "PRT": "America/Puerto_Rico",
	"PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal", "VST": "Asia/Ho_Chi_Minh",
}

var locations sync.Map // of names to *time.Location

// loadZone finds a zone by the name that a writer gave it. No name is UTC.
func loadZone(name string) (*zone, error) {
	known, ok := locations.Load(name)
	if !ok {
		location, err := findLocation(name)
		if err != nil || location == time.Local {
			return nil, fmt.Errorf("the writer's time zone %q is %w", name, formats.ErrUnsupported)
		}
		known, _ = locations.LoadOrStore(name, location)
	}
	location := known.(*time.Location)
	return &zone{location: location, epoch: time.Date(2015, 1, 1, 0, 0, 0, 0, location).Unix()}, nil
}

func findLocation(name string) (*time.Location, error) {
	if name == "GMT" {
		return time.UTC, nil
	}
	// Java names a fixed offset "GMT+08:00", and Trino "+08:00" or "Z".
	if t, err := time.ParseInLocation("Z07:00", strings.TrimPrefix(strings.TrimPrefix(name, "GMT"), "UTC"), time.UTC); err == nil {
		return t.Location(), nil
	}
	return time.LoadLocation(cmp.Or(javaAliases[name], name))
}

func (z *zone) toWallClock(seconds []int64) {
	if z.location == time.UTC {
		return
	}
	var current period
	for i, second := range seconds {
		if second < current.start || second >= current.end {
			current = z.periodOf(second)
		}
		seconds[i] += current.offset
	}
}

func (z *zone) periodOf(second int64) period {
	const farthest = 1 << 55 // a billion years, which package time can still count
	second = min(max(second, -farthest), farthest)
	at, found := slices.BinarySearchFunc(z.periods, second, func(p period, second int64) int {
		return cmp.Compare(min(max(second, p.start), p.end-1), second)
	})
	if found {
		return z.periods[at]
	}
	t := time.Unix(second, 0).In(z.location)
	start, end := t.ZoneBounds()
	p := period{start: math.MinInt64, end: math.MaxInt64}
	if !end.IsZero() {
		p.end = end.Unix()
	}
	if !start.IsZero() {
		p.start = start.Unix()
	} else if !end.IsZero() && !end.IsDST() {
		t = end // Apache's libraries know no local mean time, and carry the first standard time back
	}
	_, offset := t.Zone()
	p.offset = int64(offset)
	const mostPeriods = 4096
	if p.start <= second && second < p.end && len(z.periods) < mostPeriods {
		z.periods = slices.Insert(z.periods, at, p)
	}
	return p
}
