package layout

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/strata/strata/formats"
)

// The sizes that are tried are the powers of two within these.
const (
	leastPage  = 1 << 10
	leastGroup = formats.LeastUsefulGroupSize
	mostGroup  = 128 << 20 // a writer holds a group for each thread

	// leastPartition is the least that the median partition may take on disk.
	leastPartition = 4_000_000
)

// A space is the layouts that are worth trying for a table and its queries.
type space struct {
	formats         []string // the first is preferred
	keys, tieBreaks []*key
	variety         map[string]float64 // about how many values some columns have, in the whole
	shape
	leastGroup int64
}

// fitted gives an order the settings that a search begins with: fine enough to show what the order can skip.
func (sp *space) fitted(format string, o Order) Layout {
	const groups, pageRows, blockSize = 48, 400, 4 << 10
	l := Layout{Format: format, Order: o}
	for _, name := range sp.lookups() {
		if len(o.SortBy) == 0 || o.SortBy[0] != name || o.Bucket != "" {
			l.Bloom = append(l.Bloom, name)
		}
	}
	l = sp.withGroups(l, min(max(powerOfTwo(sp.bytes/groups), smallGroup), formats.DefaultGroupSize))
	if targets[format].sizeEndsPage {
		return sp.withPages(l, max(powerOfTwo(int64(pageRows*sp.widest)), 2*blockSize))
	}
	return sp.withPages(l, blockSize)
}

// lookups names the keys that a bloom filter may serve. One with few values is in every group, or else its dictionary will do.
func (sp *space) lookups() (names []string) {
	const fewValues = 500
	for _, k := range sp.keys {
		if k.isLookup && k.distinct > fewValues {
			names = append(names, k.name)
		}
	}
	return names
}

// withGroups sets a size, or the nearest that is in range. Sizes that write the same file are spelled the same.
func (sp *space) withGroups(l Layout, size int64) Layout {
	l.GroupSize = min(max(size, sp.leastGroup), mostGroup)
	if l.GroupSize == formats.DefaultGroupSize || min(l.GroupSize, formats.DefaultGroupSize) > sp.bytes {
		l.GroupSize = 0
	}
	return l
}

// withPages is withGroups for pages.
func (sp *space) withPages(l Layout, size int64) Layout {
	if l.PageSize = max(size, leastPage); l.PageSize >= sp.fullPage(l.Format) {
		l.PageSize = 0
	}
	return l
}

// fullPage is the size of the pages that a writer makes by default.
func (sp *space) fullPage(format string) int64 {
	t := targets[format]
	if t.sizeEndsPage {
		return min(t.PageSize, powerOfTwo(int64(float64(t.PageRows)*sp.widest)))
	}
	return t.PageSize
}

// powerOfTwo rounds up.
func powerOfTwo(n int64) int64 { return 1 << bits.Len64(uint64(max(n, 1)-1)) }

// near lists the layouts that are one step from another, the likeliest to gain first.
func (sp *space) near(l Layout, variesPages bool) []Layout {
	group := min(cmp.Or(l.GroupSize, formats.DefaultGroupSize), powerOfTwo(sp.bytes))
	page := cmp.Or(l.PageSize, sp.fullPage(l.Format))
	near := []Layout{sp.withPages(l, page/2), sp.withPages(l, page*2), sp.withGroups(l, group/2), sp.withGroups(l, group*4)}
	for _, name := range sp.lookups() {
		next := l
		next.Bloom = slices.DeleteFunc(sp.lookups(), func(other string) bool { return slices.Contains(l.Bloom, other) == (other == name) })
		near = append(near, next)
	}
	for _, o := range sp.nearOrders(l.Order) {
		next := l
		next.Order = o
		near = append(near, next)
	}
	near = append(near, sp.withGroups(l, group*2), sp.withGroups(l, group/4), sp.withPages(l, page/4), sp.withPages(l, page*8))
	return slices.DeleteFunc(near, func(next Layout) bool { return !variesPages && next.PageSize != l.PageSize })
}
