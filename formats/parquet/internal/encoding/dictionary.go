package encoding

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// A Dictionary is the entries that a chunk's pages refer to, in whatever type they are read as.
type Dictionary struct {
	entries *column.Buffer
	longest int             // of byte arrays
	array   arrow.ArrayData // once it is made, it owns the memory of the entries
}

// NewDictionary takes over the entries.
func NewDictionary(entries *column.Buffer) *Dictionary {
	d := &Dictionary{entries: entries}
	if entries.Shape == column.Bytes {
		entries.Values = pool.Grow(entries.Values, column.Short) // lets the last be gathered as blocks
		for i, end := range entries.Offsets[1:] {
			d.longest = max(d.longest, int(end-entries.Offsets[i]))
		}
	}
	return d
}

// Free gives the entries back to the pool.
func (d *Dictionary) Free() {
	if d.array != nil {
		d.array.Release()
	} else {
		d.entries.Free()
	}
}

// Array returns entries that are strings as an array, which lasts until Free unless it is retained.
func (d *Dictionary) Array() arrow.ArrayData {
	if e := d.entries; d.array == nil {
		d.array = column.Assemble(e.Type, e.Len, 0, []*memory.Buffer{nil, column.Lend(e.Offsets), column.Lend(e.Values)}, nil)
	}
	return d.array
}

// Len is the number of entries.
func (d *Dictionary) Len() int { return d.entries.Len }

// Longest is the most bytes in an entry that is a byte array.
func (d *Dictionary) Longest() int { return d.longest }

// Decoder decodes a page of indexes: their width in one byte, then a hybrid.
// Into a buffer of the type [column.Coded] it reads the indexes themselves.
func (d *Dictionary) Decoder(page []byte) (Decoder, error) {
	if len(page) == 0 {
		return absent{}, nil
	}
	if page[0] > 32 {
		return nil, formats.Corrupt("dictionary indexes are %d bits wide", page[0])
	}
	return &indexDecoder{d, NewHybrid(page[1:], int(page[0]))}, nil
}

type indexDecoder struct {
	*Dictionary
	indexes Hybrid
}

func (l *indexDecoder) Skip(n int) error { return l.indexes.Skip(n) }

func (l *indexDecoder) Size(n int) (size int64) {
	if l.longest <= blockSize { // a close enough estimate
		return int64(n * l.longest)
	}
	indexes, ahead := borrow(n), l.indexes
	defer pool.Put(indexes)
	if ahead.Read(indexes) != nil || !l.holds(indexes) {
		return 0
	}
	offsets := l.entries.Offsets
	for _, index := range indexes {
		size += int64(offsets[index+1] - offsets[index])
	}
	return size
}

func (l *indexDecoder) holds(indexes []int32) bool {
	if len(indexes) == 0 {
		return true
	}
	least, most := simd.Bounds(indexes)
	return least >= 0 && int(most) < l.entries.Len
}

func (l *indexDecoder) Read(dst *column.Buffer, n int) error {
	indexes := borrow(n)
	defer pool.Put(indexes)
	if err := l.indexes.Read(indexes); err != nil {
		return err
	}
	return l.lookUp(dst, indexes)
}

func (l *indexDecoder) lookUp(dst *column.Buffer, indexes []int32) error {
	switch {
	case !l.holds(indexes):
		return formats.Corrupt("an index lies outside the dictionary's %d entries", l.entries.Len)
	case dst.Type == column.Coded:
		copy(column.Extend[int32](dst, len(indexes)), indexes)
	default:
		l.gather(dst, indexes)
	}
	return nil
}

func (d *Dictionary) gather(dst *column.Buffer, indexes []int32) {
	e := d.entries
	if e.Shape == column.Bool { // a byte each, unlike in a view
		simd.Gather(column.Extend[byte](dst, len(indexes)), e.Values, indexes)
		return
	}
	dst.Gather(&column.View{Shape: e.Shape, Width: e.Width, Len: e.Len, Values: e.Values, Offsets: e.Offsets}, indexes)
}
