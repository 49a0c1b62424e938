package columnar

import (
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// An Interner builds a dictionary: it numbers distinct values in the order that they first come.
type Interner struct {
	Entries *column.Buffer

	limit    int      // on the entries' bytes
	expected int64    // values, repeats included
	slots    []int32  // an open-addressed table of entry numbers plus one
	shift    uint     // turns a hash into a slot; zero while slots are addressed directly
	base     int64    // the word of the first slot, until then
	keys     []uint64 // for each entry that is not a word, the two halves of its key

	source  arrow.ArrayData // the last dictionary that codes came from; it may have been released
	recoded []int32         // for each of its entries, the index here, or -1 if that is not known
}

const (
	golden = 0x9E3779B97F4A7C15

	// longestProbe is beyond what chance gives. It keeps values made to collide from taking forever.
	longestProbe = 256
)

// NewInterner fills an empty Fixed or Bytes buffer with at most limit bytes of entries.
// It expects about so many values, repeats included.
func NewInterner(entries *column.Buffer, limit int, values int64) *Interner {
	in := &Interner{Entries: entries, limit: limit, expected: values}
	if entries.Width != 4 && entries.Width != 8 {
		in.startHashing()
	}
	return in
}

func (in *Interner) startHashing() {
	in.resize(4 << bits.Len(uint(max(int(min(in.expected, 2047)), in.Entries.Len))))
}

// Size is the memory that the entries and their table take.
func (in *Interner) Size() int64 { return in.Entries.Size() + int64(4*len(in.slots)+8*len(in.keys)) }

// Free gives the interner's memory back to the pool, with its entries.
func (in *Interner) Free() {
	pool.Put(in.slots)
	pool.Put(in.keys)
	pool.Put(in.recoded)
	in.Entries.Free()
}

// Intern sets the index of each value. It reports false if the dictionary is full, and must not
// be called again after that.
func (in *Interner) Intern(indexes []int32, values *column.Buffer) bool {
	switch values.Width {
	case 4:
		return internWords(in, indexes, pool.As[int32](values.Values))
	case 8:
		return internWords(in, indexes, pool.As[int64](values.Values))
	}
	if isConstant(values) {
		return in.internConstant(indexes, values)
	}
	return in.internArrays(indexes, values)
}

func hashWord(word uint64) uint64 { return (word ^ word>>32) * golden }

func internWords[T int32 | int64](in *Interner, indexes []int32, values []T) bool {
	if in.shift == 0 {
		return internDirect(in, indexes, values)
	}
	var ahead [simd.Stretch]int32
	for from := 0; from < len(values); from += len(ahead) {
		some := values[from:min(from+len(ahead), len(values))]
		if in.isLarge() {
			prefetchWords(in, ahead[:len(some)], some)
		}
		if !hashWords(in, indexes[from:], some) {
			return false
		}
	}
	return true
}

// isLarge says whether the table has outgrown the cache.
func (in *Interner) isLarge() bool { return 4*len(in.slots) >= simd.Cached }

// prefetchWords asks for the first slot of each value, and then for the entry that it names.
func prefetchWords[T int32 | int64](in *Interner, places []int32, values []T) {
	shift := in.shift & 63
	for i, value := range values[:len(places)] {
		places[i] = int32(hashWord(uint64(value)) >> shift)
	}
	simd.Prefetch(in.slots, 4, places)
	entriesIn(places, in.slots)
	simd.Prefetch(in.Entries.Values, in.Entries.Width, places)
}

// hashWords makes room for every value to be new, so that its loop calls nothing.
func hashWords[T int32 | int64](in *Interner, indexes []int32, values []T) bool {
	e := in.Entries
	for 2*(e.Len+len(values)) > len(in.slots) {
		in.resize(4 * len(in.slots))
	}
	e.Values = pool.Grow(e.Values, len(values)*e.Width)
	most := max(min(e.Len+len(values), in.limit/e.Width), e.Len)
	entries, fit := placeWords(in.slots, in.shift, pool.As[T](e.Values)[:e.Len:most], indexes, values)
	e.Values, e.Len = e.Values[:entries*e.Width], entries
	in.keepSparse()
	return fit
}

// placeWords appends the values that are new to the entries, within their capacity, and returns how many there are then.
func placeWords[T int32 | int64](slots []int32, shift uint, entries []T, indexes []int32, values []T) (count int, fit bool) {
	indexes = indexes[:len(values)]
	for i, value := range values {
		first := hashWord(uint64(value)) >> (shift & 63)
		for probe := first; ; probe++ {
			slot := &slots[probe&uint64(len(slots)-1)]
			index := *slot - 1
			if uint(index) >= uint(len(entries)) {
				if index = int32(len(entries)); len(entries) == cap(entries) || probe-first >= longestProbe {
					return len(entries), false
				}
				entries, *slot = entries[:index+1], index+1
				entries[index] = value
			} else if entries[index] != value {
				continue
			}
			indexes[i] = index
			break
		}
	}
	return len(entries), true
}

// admits says whether an entry of that size may go in a free slot.
func (in *Interner) admits(hash, slot uint64, size int) bool {
	probes := (slot - hash>>in.shift) & uint64(len(in.slots)-1)
	return probes < longestProbe && in.hasRoom(size)
}

func (in *Interner) hasRoom(size int) bool {
	return len(in.Entries.Values)+4*len(in.Entries.Offsets)+size <= in.limit
}

// keepSparse grows the table early, since every collision is a branch that the processor cannot foresee.
func (in *Interner) keepSparse() {
	switch {
	case 4*in.Entries.Len <= len(in.slots):
	case in.isLarge(): // room now costs misses too
		in.resize(2 * len(in.slots))
	default:
		in.resize(4 * len(in.slots))
	}
}

func (in *Interner) resize(size int) {
	in.slots = pool.Resize(in.slots[:0], size)
	in.shift = uint(64 - bits.TrailingZeros(uint(size)))
	clear(in.slots)
	for index := range in.Entries.Len {
		slot := in.hashOf(index) >> in.shift
		for in.slots[slot] != 0 {
			slot = (slot + 1) & uint64(size-1)
		}
		in.slots[slot] = int32(index + 1)
	}
}

func (in *Interner) hashOf(index int) uint64 {
	switch in.Entries.Width {
	case 4:
		return hashWord(uint64(pool.Index[int32](in.Entries.Values, index)))
	case 8:
		return hashWord(pool.Index[uint64](in.Entries.Values, index))
	}
	return key{in.keys[2*index], in.keys[2*index+1]}.hash()
}
