package rowkey

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// A Table numbers distinct keys from zero, in the order that it meets them. The zero value is empty.
// It serves one goroutine at a time, and columns of the same types every time.
type Table struct {
	// A slot is zero, or the upper half of a key's hash above its number plus one.
	slots []uint64
	count int

	fields []field // set while the slots hold packed keys instead

	// The keys met so far. If every column fits a word, each is those words and a mask of nulls.
	words []uint64
	bytes []byte
	ends  []int

	batch, scratch []uint64
	ids, fresh     []int32
}

var (
	seed = maphash.MakeSeed()
	salt = maphash.String(seed, "")
)

// Len is the number of distinct keys.
func (t *Table) Len() int { return t.count }

// Size is the memory that the keys take, without the room that Reset has kept for more.
func (t *Table) Size() int64 {
	return int64(8*(min(len(t.slots), 4*t.count)+len(t.words)+len(t.ends)) + len(t.bytes))
}

// Reset forgets the keys, and keeps the memory.
func (t *Table) Reset() {
	clear(t.slots)
	t.count, t.fields, t.words, t.bytes, t.ends = 0, nil, t.words[:0], t.bytes[:0], t.ends[:0]
}

// Free gives the table's memory back, and leaves it empty.
func (t *Table) Free() {
	pool.Put(t.slots)
	pool.Put(t.words)
	pool.Put(t.bytes)
	*t = Table{}
}

// Assign returns the number of each row's key, and the rows at which a new key appeared.
// Both are valid until the next call.
func (t *Table) Assign(columns []column.View, rows int) (ids, fresh []int32) {
	t.ids, t.fresh = resize(t.ids, rows), t.fresh[:0]
	if len(columns) == 1 && columns[0].Shape == column.Bytes {
		t.assignText(&columns[0])
		return t.ids, t.fresh
	}
	if len(columns) > 64 || slices.ContainsFunc(columns, func(v column.View) bool { return !FitsWord(v.Type) }) {
		t.assignBytes(NewEncoder(columns, nil), rows)
		return t.ids, t.fresh
	}
	t.scratch = resize(t.scratch, rows)
	if t.count == 0 && rows > 0 && len(columns) > 0 {
		t.layOut(columns)
	}
	if t.fields != nil && t.pack(columns, rows) {
		t.assignPacked()
		return t.ids, t.fresh
	}
	if t.fields != nil {
		t.unpack()
	}
	t.spread(columns, rows)
	t.assignWords(len(columns) + 1)
	return t.ids, t.fresh
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// spread fills the batch with each row's words.
func (t *Table) spread(columns []column.View, rows int) {
	width := len(columns) + 1
	t.batch, t.scratch = resize(t.batch, rows*width), resize(t.scratch, rows)
	clear(t.batch)
	for i := range columns {
		v := &columns[i]
		Words(t.scratch, v)
		for row, word := range t.scratch {
			t.batch[row*width+i] = word
		}
		for row := 0; v.Nulls > 0 && row < rows; row++ {
			if v.IsNull(row) {
				t.batch[row*width+width-1] |= 1 << i
			}
		}
	}
}

func (t *Table) assignWords(width int) {
	rows := len(t.batch) / width
	t.scratch = resize(t.scratch, rows)
	hashes := t.scratch
	for row := range hashes {
		h := salt
		for _, word := range t.batch[row*width:][:width] {
			high, low := bits.Mul64(h^word, goldenRatio)
			h = high ^ low
		}
		hashes[row] = h * goldenRatio >> 32
	}
	t.makeRoom()
	t.words = pool.Grow(t.words, len(t.batch))
	for row, hash := range hashes {
		if row%lookAhead == 0 && len(t.slots) > cachedSlots {
			t.prefetch(hashes[row:min(row+lookAhead, rows)], width)
		}
		key, mask := t.batch[row*width:][:width], uint64(len(t.slots)-1)
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := t.slots[at]
			if slot == 0 {
				t.words = append(t.words, key...)
				t.insert(at, hash<<32, row)
				break
			}
			if id := int(uint32(slot)) - 1; slot>>32 == hash && slices.Equal(key, t.words[id*width:][:width]) {
				t.ids[row] = int32(id)
				break
			}
		}
	}
}

const (
	cachedSlots = 1 << 13
	lookAhead   = 128
)

// prefetch asks for the slots that some hashes lead to, and then for their keys, if those are of so many words.
func (t *Table) prefetch(hashes []uint64, width int) {
	var memory [lookAhead]int32
	places, slots := memory[:len(hashes)], t.slots
	for i, hash := range hashes {
		places[i] = int32(hash & uint64(len(slots)-1))
	}
	simd.Prefetch(slots, 8, places)
	if width == 0 {
		return
	}
	for i, place := range places {
		places[i] = max(int32(slots[place]), 1) - 1
	}
	simd.Prefetch(t.words, 8*width, places)
}

func (t *Table) assignBytes(encode Encoder, rows int) {
	if len(t.ends) == 0 {
		t.ends = append(t.ends, 0)
	}
	t.makeRoom()
	var key []byte
	for row := range rows {
		key = encode(key[:0], row)
		hash, mask := maphash.Bytes(seed, key)>>32, uint64(len(t.slots)-1)
		for at := hash & mask; ; at = (at + 1) & mask {
			slot := t.slots[at]
			if slot == 0 {
				t.bytes = append(pool.Grow(t.bytes, len(key)), key...)
				t.ends = append(t.ends, len(t.bytes))
				t.insert(at, hash<<32, row)
				break
			}
			if id := int(uint32(slot)) - 1; slot>>32 == hash && bytes.Equal(key, t.bytes[t.ends[id]:t.ends[id+1]]) {
				t.ids[row] = int32(id)
				break
			}
		}
	}
}

func (t *Table) insert(at, mark uint64, row int) {
	t.ids[row], t.fresh = int32(t.count), append(t.fresh, int32(row))
	t.count++
	t.slots[at] = mark | uint64(t.count)
	t.makeRoom()
}

// makeRoom keeps more than half of the slots empty. While they stay in cache it keeps nearly all so,
// since each collision is then a branch guessed wrong.
func (t *Table) makeRoom() {
	if 16*t.count < len(t.slots) || 2*t.count < len(t.slots) && len(t.slots) >= cachedSlots/2 {
		return
	}
	old := t.slots
	defer pool.Put(old)
	t.slots = pool.Zeros[uint64](max(2*len(old), 256))
	mask := uint64(len(t.slots) - 1)
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> 32 & mask
		if t.fields != nil {
			at = packedHash(slot) & mask
		}
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = slot
	}
}
