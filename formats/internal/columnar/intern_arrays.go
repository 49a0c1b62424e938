package columnar

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// shortMasks keep the first n of sixteen bytes.
var shortMasks = func() (masks [16][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// longKey marks the key of a value of sixteen bytes or more, which is only its hash.
// A shorter value's key is the value itself, with its length in the last byte.
const longKey = 16 << 56

// seed differs from run to run, but entries are numbered as they come, whatever their hashes.
var seed = maphash.MakeSeed()

// A key stands for a byte array in the table.
type key struct{ low, high uint64 }

func (k key) hash() uint64 {
	a, b := bits.Mul64(k.low^golden, k.high^0xE7037ED1A0B428DB)
	return (a ^ b) * golden
}

// internArrays makes all the keys first, and then looks them up.
func (in *Interner) internArrays(indexes []int32, values *column.Buffer) bool {
	memory, misses := pool.Get(16*values.Len), pool.Resize[int32](nil, values.Len)
	defer pool.Put(memory)
	defer pool.Put(misses)
	keys := pool.As[key](memory)
	anyLong := makeKeys(keys, values)
	for _, i := range in.guess(indexes, keys, misses) {
		index, slot := in.find(keys[i])
		if index < 0 {
			index = int32(in.Entries.Len)
			if !in.add(keys[i], At(values, int(i)), slot) {
				return false
			}
		}
		indexes[i] = index
	}
	// Two long values with one hash are too rare to deserve more than the end of the dictionary.
	for i := 0; anyLong && i < len(keys); i++ {
		if keys[i].high == longKey && !bytes.Equal(At(in.Entries, int(indexes[i])), At(values, i)) {
			return false
		}
	}
	return true
}

// isConstant says whether all of some byte arrays are the same, as in a column that a file's name or folder gave.
func isConstant(values *column.Buffer) bool {
	if values.Shape != column.Bytes || values.Len < 2 {
		return false
	}
	offsets := values.Offsets[:values.Len+1]
	size, raw := offsets[1]-offsets[0], values.Values[offsets[0]:offsets[values.Len]]
	if len(raw) != values.Len*int(size) || !bytes.Equal(raw[size:], raw[:len(raw)-int(size)]) {
		return false
	}
	for i, offset := range offsets {
		if offset != offsets[0]+int32(i)*size {
			return false
		}
	}
	return true
}

// internConstant looks up the first value, which stands for all.
func (in *Interner) internConstant(indexes []int32, values *column.Buffer) bool {
	first := *values
	first.Len = 1
	fits := in.internArrays(indexes[:1], &first)
	for i := range indexes[:values.Len] {
		indexes[i] = indexes[0]
	}
	return fits
}

func makeKeys(keys []key, values *column.Buffer) (anyLong bool) {
	raw, offsets, start := values.Values, values.Offsets, 0
	var padded [16]byte
	for i := 0; i < len(keys); i++ {
		if values.Width == 0 {
			if i += makeShortKeys(keys[i:], raw, offsets[i:]); i == len(keys) {
				break
			}
			start = int(offsets[i])
		}
		n := values.Width
		if n == 0 {
			n = int(offsets[i+1]) - start
		}
		word := raw[start:]
		if uint(n) < 16 {
			if len(word) < 16 {
				copy(padded[:], word)
				word = padded[:]
			}
			mask := &shortMasks[n]
			keys[i] = key{binary.LittleEndian.Uint64(word) & mask[0], binary.LittleEndian.Uint64(word[8:])&mask[1] | uint64(n)<<56}
		} else {
			keys[i], anyLong = key{maphash.Bytes(seed, word[:n]), longKey}, true
		}
		start += n
	}
	return anyLong
}

// makeShortKeys goes on for as long as values are short and far from the end.
func makeShortKeys(keys []key, raw []byte, offsets []int32) int {
	start := uint(offsets[0])
	for i, end := range offsets[1:][:len(keys)] {
		n := uint(end) - start
		if n >= 16 || start+16 > uint(len(raw)) {
			return i
		}
		word, mask := pool.At[[2]uint64](raw, uint32(start)), &shortMasks[n]
		keys[i], start = key{word[0] & mask[0], word[1]&mask[1] | uint64(n)<<56}, uint(end)
	}
	return len(keys)
}

// guess gives each key the entry in its first slot, and returns the places where that is wrong.
// The tighter a loop, the more of its cache misses overlap, so each step has its own.
func (in *Interner) guess(indexes []int32, keys []key, misses []int32) []int32 {
	entries := pool.As[key](pool.Bytes(in.keys))
	if len(entries) == 0 {
		entries = []key{{high: math.MaxUint64}} // which no value has
	}
	isLarge, wrong := in.isLarge(), 0
	for from := 0; from < len(keys); from += simd.Stretch {
		some := keys[from:min(from+simd.Stretch, len(keys))]
		found := indexes[from:][:len(some)]
		firstSlots(found, some, in.shift)
		if isLarge {
			simd.Prefetch(in.slots, 4, found)
		}
		entriesIn(found, in.slots)
		if isLarge {
			simd.Prefetch(entries, 16, found)
		}
		wrong += mismatches(misses[wrong:], found, some, entries, int32(from))
	}
	return misses[:wrong]
}

//go:noinline
func firstSlots(slots []int32, keys []key, shift uint) {
	for i, k := range keys[:len(slots)] {
		slots[i] = int32(k.hash() >> (shift & 63))
	}
}

// entriesIn replaces each slot with its entry, or with the first entry if it has none.
//
//go:noinline
func entriesIn(found, slots []int32) {
	for i, slot := range found {
		found[i] = max(slots[slot]-1, 0)
	}
}

// mismatches lists the places, counted from first, whose entries are not their keys. It returns how many.
//
//go:noinline
func mismatches(places, found []int32, keys, entries []key, first int32) (wrong int) {
	for i, k := range keys[:len(found)] {
		entry := entries[found[i]]
		difference := (entry.low ^ k.low) | (entry.high ^ k.high)
		places[wrong] = first + int32(i)
		wrong += int((difference | -difference) >> 63)
	}
	return wrong
}

// find returns a key's entry, or else -1 and a free slot.
func (in *Interner) find(k key) (index int32, free uint64) {
	for slot := k.hash() >> (in.shift & 63); ; slot = (slot + 1) & uint64(len(in.slots)-1) {
		if index = in.slots[slot] - 1; index < 0 || in.keys[2*index] == k.low && in.keys[2*index+1] == k.high {
			return index, slot
		}
	}
}

func (in *Interner) add(k key, value []byte, slot uint64) bool {
	if !in.admits(k.hash(), slot, len(value)+4) {
		return false
	}
	in.keys = append(pool.Grow(in.keys, 2), k.low, k.high)
	if in.Entries.Shape == column.Bytes {
		in.Entries.PushBytes(value)
	} else {
		copy(in.Entries.ExtendBytes(1, len(value)), value)
	}
	in.slots[slot] = int32(in.Entries.Len)
	in.keepSparse()
	return true
}
