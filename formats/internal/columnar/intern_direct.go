package columnar

import (
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// Counts, codes, dates and most keys lie close together. While they do, a word's slot is its distance
// from a base, which takes no hash and no comparison. Differences wrap around, so that holds for any bits.

// widestDirect is the most slots that are addressed so, and sparsestDirect the most for each value expected.
const widestDirect, sparsestDirect = 1 << 19, 4

// internDirect is Intern for words that are close enough to those so far. If they are not,
// it leaves them to the hash table.
func internDirect[T int32 | int64](in *Interner, indexes []int32, values []T) bool {
	anyNew, fit := findDirect(in.slots, T(in.base), indexes, values)
	if !fit {
		if !widen(in, values) {
			in.startHashing()
			return internWords(in, indexes, values)
		}
		anyNew, _ = findDirect(in.slots, T(in.base), indexes, values)
	}
	if !anyNew {
		return true
	}
	misses := pool.Resize[int32](nil, len(values))
	defer pool.Put(misses)
	slots, base := in.slots, T(in.base)
	for _, i := range negatives(misses, indexes[:len(values)]) {
		slot := &slots[values[i]-base]
		if *slot == 0 {
			if !in.hasRoom(in.Entries.Width) {
				return false
			}
			column.Push(in.Entries, values[i])
			*slot = int32(in.Entries.Len)
		}
		indexes[i] = *slot - 1
	}
	return true
}

// findDirect looks values up, and gives -1 to those that are new. It stops if one has no slot.
// It is a call of its own so that its state stays in registers.
//
//go:noinline
func findDirect[T int32 | int64](slots []int32, base T, indexes []int32, values []T) (anyNew, fit bool) {
	indexes = indexes[:len(values)]
	var seen int32
	for i, value := range values {
		slot := uint64(value - base)
		if slot >= uint64(len(slots)) {
			return false, false
		}
		index := slots[slot] - 1
		indexes[i], seen = index, seen|index
	}
	return seen < 0, true
}

// negatives lists the places of the indexes that are.
func negatives(places, indexes []int32) []int32 {
	n := 0
	for i, index := range indexes {
		places[n] = int32(i)
		n += int(uint32(index) >> 31)
	}
	return places[:n]
}

// widen gives some more values slots, if they are close enough. It leaves room on both sides,
// so that a column that drifts is not moved often.
func widen[T int32 | int64](in *Interner, values []T) bool {
	least, most := simd.Bounds(values)
	entries := pool.As[T](in.Entries.Values)
	if len(entries) > 0 {
		low, high := simd.Bounds(entries)
		least, most = min(least, low), max(most, high)
	}
	span := uint64(most) - uint64(least)
	if span >= uint64(min(widestDirect, sparsestDirect*in.expected)) {
		return false
	}
	margin := int(span/4 + 8)
	base := least - T(margin)
	in.base, in.slots = int64(base), pool.Resize(in.slots[:0], int(span)+1+2*margin)
	clear(in.slots)
	for index, entry := range entries {
		in.slots[entry-base] = int32(index + 1)
	}
	return true
}
