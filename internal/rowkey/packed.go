package rowkey

import (
	"math/bits"
	"slices"

	"github.com/strata/strata/internal/column"
)

// While the values of every column lie close together, a whole key fits its slot, and finding it
// costs one trip to memory rather than two:
//
//	| 40 bits: each column's distance from its base | 24 bits: the key's number plus one |
const (
	numberBits = 24
	keyBits    = 64 - numberBits
)

// A field is a column's part of a packed key.
type field struct {
	base         uint64
	shift, width int
}

// layOut gives each column the bits that its values need, and an equal share of the rest for
// the values to come. It leaves the table unpacked if there are too few.
func (t *Table) layOut(columns []column.View) {
	fields, spare := make([]field, len(columns)), keyBits
	for i := range columns {
		Words(t.scratch, &columns[i])
		least, most := slices.Min(t.scratch), slices.Max(t.scratch)
		fields[i] = field{base: least + (most-least)/2, width: bits.Len64(most - least)}
		spare -= fields[i].width
	}
	if spare < len(fields) {
		return
	}
	shift := numberBits
	for i := range fields {
		f := &fields[i]
		f.width += spare / len(fields)
		f.base, f.shift, shift = f.base-1<<(f.width-1), shift, shift+f.width
	}
	t.fields = fields
}

// pack fills the batch with packed keys, and says whether they all fit.
func (t *Table) pack(columns []column.View, rows int) bool {
	t.batch = resize(t.batch, rows)
	keys := t.batch
	clear(keys)
	for i, f := range t.fields {
		Words(t.scratch, &columns[i])
		var all uint64
		for row, word := range t.scratch[:len(keys)] {
			word -= f.base
			keys[row], all = keys[row]|word<<(f.shift&63), all|word
		}
		if all>>f.width != 0 || columns[i].Nulls > 0 {
			return false
		}
	}
	return t.count+rows < 1<<numberBits
}

func packedHash(slot uint64) uint64 {
	high, low := bits.Mul64(slot>>numberBits^salt, goldenRatio)
	return (high ^ low) * goldenRatio >> 32
}

func (t *Table) assignPacked() {
	const numbers = 1<<numberBits - 1
	t.makeRoom()
	var hashes [lookAhead]uint64
	for first := 0; first < len(t.batch); first += lookAhead {
		keys := t.batch[first:min(first+lookAhead, len(t.batch))]
		slots := t.slots
		for i, key := range keys {
			hashes[i] = packedHash(key)
		}
		if len(slots) > cachedSlots {
			t.prefetch(hashes[:len(keys)], 0)
		}
		for i, key := range keys {
			mask := uint64(len(slots) - 1)
			at := hashes[i] & mask
			for slots[at] != 0 && slots[at]&^numbers != key {
				at = (at + 1) & mask
			}
			if slots[at] != 0 {
				t.ids[first+i] = int32(slots[at]&numbers) - 1
				continue
			}
			t.insert(at, key, first+i)
			slots = t.slots
		}
	}
}

// unpack turns the keys into words, keeping their numbers.
func (t *Table) unpack() {
	width, ids := len(t.fields)+1, t.ids
	t.batch = resize(t.batch, t.count*width)
	clear(t.batch)
	for _, slot := range t.slots {
		if number := int(slot & (1<<numberBits - 1)); number > 0 {
			for i, f := range t.fields {
				t.batch[(number-1)*width+i] = slot>>f.shift&(1<<f.width-1) + f.base
			}
		}
	}
	t.ids = make([]int32, t.count)
	t.Reset()
	t.assignWords(width)
	t.ids, t.fresh = ids, t.fresh[:0]
}
