package regex

import (
	"hash/maphash"
	"slices"
)

const (
	longestShape = 254 // so that a place in one, or -1, fits a byte
	mostSpans    = 255

	fewestSlots = 1 << 6
	mostSlots   = 1 << 18 // which with their entries take some megabytes
	memoBytes   = 6 << 20
)

// A memo maps shapes to their spans. Each entry lies in one piece, so that a lookup misses the cache
// at most twice and the collector has nothing to follow:
//
//	| length of shape | number of spans | shape ... | each span, plus 1 ... |
type memo struct {
	seed    maphash.Seed
	slots   []uint32 // 0, or the top byte of a hash above the offset of its entry plus 1
	entries []byte
	count   int
}

const offsetMask = 1<<24 - 1

func newMemo() memo { return memo{seed: maphash.MakeSeed(), slots: make([]uint32, fewestSlots)} }

func (m *memo) entry(offset int) (shape, spans []byte) {
	size, count, rest := int(m.entries[offset]), int(m.entries[offset+1]), m.entries[offset+2:]
	return rest[:size], rest[size : size+count]
}

// probe returns a shape's slot and spans, or else a free slot and the tag that it would have there.
func (m *memo) probe(shape []byte) (slot *uint32, tag uint32, spans []byte) {
	hash := maphash.Bytes(m.seed, shape)
	tag = uint32(hash>>32) &^ offsetMask
	for ; ; hash++ {
		slot = &m.slots[hash&uint64(len(m.slots)-1)]
		if *slot == 0 {
			return slot, tag, nil
		}
		if *slot&^offsetMask != tag {
			continue
		}
		if held, spans := m.entry(int(*slot&offsetMask) - 1); string(held) == string(shape) {
			return slot, tag, spans
		}
	}
}

// appendSpans appends what is remembered of a shape.
func (m *memo) appendSpans(dst []int, shape []byte) (_ []int, known bool) {
	slot, _, spans := m.probe(shape)
	for _, place := range spans {
		dst = append(dst, int(place)-1)
	}
	return dst, *slot != 0
}

func (m *memo) isFull() bool { return 2*m.count >= mostSlots || len(m.entries) >= memoBytes }

func (m *memo) clear() {
	clear(m.slots)
	m.entries, m.count = m.entries[:0], 0
}

// add remembers a new shape.
func (m *memo) add(shape []byte, spans []int) {
	if 2*m.count >= len(m.slots) {
		m.slots = make([]uint32, 4*len(m.slots))
		for offset := 0; offset < len(m.entries); {
			shape, spans := m.entry(offset)
			m.index(shape, offset)
			offset += 2 + len(shape) + len(spans)
		}
	}
	m.index(shape, len(m.entries))
	if size := 2 + len(shape) + len(spans); cap(m.entries)-len(m.entries) < size {
		m.entries = slices.Grow(m.entries, size+len(m.entries)) // append would copy a large one far more often
	}
	m.entries = append(append(m.entries, byte(len(shape)), byte(len(spans))), shape...)
	for _, place := range spans {
		m.entries = append(m.entries, byte(place+1))
	}
	m.count++
}

func (m *memo) index(shape []byte, offset int) {
	slot, tag, _ := m.probe(shape)
	*slot = tag | uint32(offset+1)
}
