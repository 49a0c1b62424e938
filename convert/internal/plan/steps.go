package plan

import (
	"math"
	"slices"

	"github.com/strata/strata/convert/internal/aggregate"
	"github.com/strata/strata/convert/internal/sample"
	"github.com/strata/strata/convert/internal/sort"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/pushdown"
)

// Steps are what a job does with its rows. The scan reshapes, derives and filters. The others follow
// in the order given here, and the choice of columns comes last.
type Steps struct {
	pushdown.Query
	Sample     string
	Seed       uint64
	GroupBy    []string
	SortBy     []string
	ClusterBy  []string
	Distinct   bool
	DistinctOn []string
	Offset     int64
	Limit      *int64
	Tail       *int64
}

// Groups says whether the rows are grouped.
func (s Steps) Groups() bool { return len(s.GroupBy)+len(s.Aggregates) > 0 }

// Orders says whether the rows are sorted or clustered.
func (s Steps) Orders() bool { return len(s.SortBy)+len(s.ClusterBy) > 0 }

// Dedupes says whether repeated rows or keys are left out.
func (s Steps) Dedupes() bool { return s.Distinct || len(s.DistinctOn) > 0 }

// Rearranges says whether what becomes of a row depends on the values in others.
func (s Steps) Rearranges() bool { return s.Groups() || s.Orders() || s.Dedupes() }

// Picks says whether rows are passed over by their numbers, other than by a limit.
func (s Steps) Picks() bool { return s.Sample != "" || s.Offset > 0 || s.Tail != nil }

// KeepsCodes says whether rows can pass through with coded columns. A few rows from each of many
// dictionaries would keep them all in memory.
func (s Steps) KeepsCodes() bool {
	return !s.Rearranges() && s.Where == "" && s.Sample == "" && s.Tail == nil
}

// picksWinners says whether the rows to keep may be found by their keys alone, before the rest is read.
func (s Steps) picksWinners() bool { return len(s.DistinctOn) > 0 && len(s.SortBy) > 0 && !s.Groups() }

// Reach is how many rows, from the first, the offset and the limit have a use for.
func (s Steps) Reach() int64 {
	if s.Limit == nil {
		return math.MaxInt64
	}
	return s.Offset + min(*s.Limit, math.MaxInt64-s.Offset)
}

// window returns what the offset, the limit and the tail leave of so many rows.
func (s Steps) window(rows int64) formats.Range {
	w := formats.Range{From: min(s.Offset, rows), To: min(s.Reach(), rows)}
	if s.Tail != nil {
		w.From = max(w.From, w.To-*s.Tail)
	}
	return w
}

// Count returns how many rows come of so many from the scan. Either may be formats.Unknown.
func (s Steps) Count(scanned int64) int64 {
	if taken, _ := s.sample(); taken != nil { // ScanQuery reports a fault
		scanned = min(scanned, taken.Rows)
	}
	if scanned == formats.Unknown || s.Groups() || s.Dedupes() {
		return formats.Unknown
	}
	w := s.window(scanned)
	return w.To - w.From
}

// sample is nil if all the rows are taken.
func (s Steps) sample() (*sample.Sample, error) {
	if s.Sample == "" {
		return nil, nil
	}
	return sample.Parse(s.Sample, s.Seed)
}

func (s Steps) check() error {
	switch {
	case s.Limit != nil && *s.Limit < 0:
		return formats.Usage("{Limit} cannot be negative")
	case s.Offset < 0, s.Tail != nil && *s.Tail < 0:
		return formats.Usage("{Input.Offset} and {Tail} cannot be negative")
	case s.Distinct && len(s.DistinctOn) > 0:
		return formats.Usage("{Distinct} compares whole rows, and {DistinctOn} some columns; give one of them")
	case s.Seed != 0 && s.Sample == "":
		return formats.Usage("{Seed} goes with {Sample}")
	}
	_, err := s.sample()
	return err
}

// ScanQuery asks the scan for just the columns that the later steps need.
func (s Steps) ScanQuery() (pushdown.Query, error) {
	q := s.Query
	if err := s.check(); err != nil {
		return q, err
	}
	q.Limited, q.Picks = s.Limit != nil, s.Sample != "" || s.Picks() && !s.Rearranges() || s.picksWinners()
	if !s.Groups() {
		q.Keys = slices.Concat(sort.Names(s.SortBy), s.ClusterBy, s.DistinctOn)
		return q, nil
	}
	grouping, err := aggregate.Parse(s.GroupBy, s.Aggregates)
	if err == nil {
		q.Select, q.Drop = grouping.Columns(), nil
	}
	return q, err
}
