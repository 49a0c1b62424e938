package rowkey

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A key that is one column of text takes two of the table's words. Short text fits them, so it is
// hashed and matched without a call:
//
//	short: | bytes 0 to 7              | its length, and bytes 8 to 14 |
//	long:  | where its bytes are kept  | longMark, and its length      |
const (
	longestShort = 15
	longMark     = 0xFF << 56
	nullMark     = 0xFE << 56
)

func (t *Table) assignText(v *column.View) {
	t.makeRoom()
	var (
		keys   [lookAhead][2]uint64
		hashes [lookAhead]uint64
	)
	for first := 0; first < len(t.ids); first += lookAhead {
		ids := t.ids[first:min(first+lookAhead, len(t.ids))]
		hashText(keys[:len(ids)], hashes[:len(ids)], v, first)
		if len(t.slots) > cachedSlots {
			t.prefetch(hashes[:len(ids)], 2)
		}
		t.words = pool.Grow(t.words, 2*len(ids))
		for i := 0; ; i++ {
			if i += t.findShort(ids[i:], keys[i:], hashes[i:]); i == len(ids) {
				break
			}
			key := &keys[i]
			hash, mask, isLong := hashes[i], uint64(len(t.slots)-1), key[1] >= longMark
			for at := hash & mask; ; at = (at + 1) & mask {
				slot := t.slots[at]
				if slot == 0 {
					t.keepText(*key, v.Bytes(first+i))
					t.insert(at, hash<<32, first+i)
					break
				}
				id := int(uint32(slot)) - 1
				if slot>>32 == hash && t.words[2*id+1] == key[1] &&
					(!isLong && t.words[2*id] == key[0] || isLong && bytes.HasPrefix(t.bytes[t.words[2*id]:], v.Bytes(first+i))) {
					ids[i] = int32(id)
					break
				}
			}
		}
	}
}

// findShort numbers keys for as long as they are short, and lie in their first slot. It returns how many.
// It calls nothing, so its state stays in registers.
//
//go:noinline
func (t *Table) findShort(ids []int32, keys [][2]uint64, hashes []uint64) int {
	slots, known := t.slots, pool.As[[2]uint64](pool.Bytes(t.words))
	keys, hashes = keys[:len(ids)], hashes[:len(ids)]
	for i := range ids {
		id := uint(uint32(slots[hashes[i]&uint64(len(slots)-1)]) - 1)
		if id >= uint(len(known)) || keys[i][1] >= longMark || (known[id][0]^keys[i][0])|(known[id][1]^keys[i][1]) != 0 {
			return i
		}
		ids[i] = int32(id)
	}
	return len(ids)
}

func (t *Table) keepText(key [2]uint64, text []byte) {
	if key[1] >= longMark {
		key[0], t.bytes = uint64(len(t.bytes)), append(pool.Grow(t.bytes, len(text)), text...)
	}
	t.words = append(t.words, key[0], key[1])
}

// hashText fills in the words and the hash of the rows from first on.
func hashText(keys [][2]uint64, hashes []uint64, v *column.View, first int) {
	offsets := v.Offsets[first:][:len(keys)+1]
	for i := 0; i < len(keys); i++ {
		if v.Nulls == 0 {
			if i += hashShort(keys[i:], hashes[i:], v.Values, offsets[i:]); i == len(keys) {
				break
			}
		}
		text, n := v.Values[offsets[i]:], int(offsets[i+1]-offsets[i])
		if n > longestShort {
			keys[i][1], hashes[i] = longMark|uint64(n), maphash.Bytes(seed, text[:n])>>32
			continue
		}
		if len(text) <= longestShort {
			var padded [longestShort + 1]byte
			copy(padded[:], text)
			text = padded[:]
		}
		masks := &shortMasks[n]
		head, tail := binary.LittleEndian.Uint64(text)&masks[0], binary.LittleEndian.Uint64(text[8:])&masks[1]|uint64(n)<<56
		if n == 0 && v.IsNull(first+i) {
			tail = nullMark
		}
		keys[i][0], keys[i][1], hashes[i] = head, tail, hashOfShort(head, tail)
	}
}

// hashShort goes on for as long as texts are short and far from the end, and returns how many it did.
//
//go:noinline
func hashShort(keys [][2]uint64, hashes []uint64, text []byte, offsets []int32) int {
	start, hashes := uint(offsets[0]), hashes[:len(keys)]
	for i, end := range offsets[1:][:len(keys)] {
		n := uint(end) - start
		if n > longestShort || start+longestShort >= uint(len(text)) {
			return i
		}
		words, masks := pool.At[[2]uint64](text, uint32(start)), &shortMasks[n]
		head, tail := words[0]&masks[0], words[1]&masks[1]|uint64(n)<<56
		keys[i][0], keys[i][1], hashes[i], start = head, tail, hashOfShort(head, tail), uint(end)
	}
	return len(keys)
}

func hashOfShort(head, tail uint64) uint64 {
	high, low := bits.Mul64(head^salt, tail^goldenRatio^salt>>8)
	return (high ^ low) * goldenRatio >> 32
}

// shortMasks keep so many bytes of two words.
var shortMasks = func() (masks [longestShort + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()
