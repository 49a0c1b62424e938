package simd

import "unsafe"

// Cached is about the most bytes of a table that a core can be expected to have at hand.
const Cached = 256 << 10

// Prefetch asks for some entries of a table, each of a size, to be brought into cache. It waits for
// none, so that a loop which then visits them waits for memory once rather than at each.
// It is only a hint: a place outside the table does no harm.
func Prefetch[T any](table []T, size int, places []int32) {
	if len(places) > 0 {
		prefetch(unsafe.Pointer(unsafe.SliceData(table)), size, places)
	}
}

// Stretch is how many places to prefetch at a time: enough to keep memory busy, and few enough to stay in cache.
const Stretch = 256

// Gather fills dst with the entries of a table at some places. If those ascend, dst may be the table.
func Gather[T any](dst, table []T, places []int32) {
	size := int(unsafe.Sizeof(table[0]))
	if len(table)*size < Cached/2 {
		gatherCached(dst, table, places)
		return
	}
	for from := 0; from < len(places); from += Stretch {
		some := places[from:min(from+Stretch, len(places))]
		Prefetch(table, size, some)
		gatherCached(dst[from:], table, some)
	}
}

func gatherCached[T any](dst, table []T, places []int32) {
	dst = dst[:len(places)]
	i := 0
	for ; i+4 <= len(places); i += 4 {
		to, from := dst[i:i+4:i+4], places[i:i+4:i+4]
		to[0], to[1], to[2], to[3] = table[uint32(from[0])], table[uint32(from[1])], table[uint32(from[2])], table[uint32(from[3])]
	}
	for ; i < len(places); i++ {
		dst[i] = table[places[i]]
	}
}
