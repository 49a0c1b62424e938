package encoding

import (
	"unsafe"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// A Dictionary is the entries that a chunk's pages refer to, in whatever type they are read as.
type Dictionary struct {
	entries *column.Buffer
	longest int // of byte arrays
}

// NewDictionary takes over the entries.
func NewDictionary(entries *column.Buffer) *Dictionary {
	d := &Dictionary{entries: entries}
	if entries.Shape == column.Bytes {
		entries.Values = pool.Grow(entries.Values, Slack)
		for i, end := range entries.Offsets[1:] {
			d.longest = max(d.longest, int(end-entries.Offsets[i]))
		}
	}
	return d
}

// Free gives the entries back to the pool.
func (d *Dictionary) Free() { d.entries.Free() }

// Decoder decodes a page of indexes.
func (d *Dictionary) Decoder(page []byte) (Decoder, error) { return newLookup(d, d.entries.Len, page) }

// A book is a dictionary of either kind. It trusts the indexes that it is given.
type book interface {
	usualSize() (size int, ok bool) // of a byte array, if that is near enough for all
	sizeOf(indexes []int32) int64
	gather(dst *column.Buffer, indexes []int32)
}

// newLookup starts on indexes: their width in one byte, then a hybrid.
func newLookup(b book, entries int, page []byte) (Decoder, error) {
	if len(page) == 0 {
		return absent{}, nil
	}
	if page[0] > 32 {
		return nil, formats.Corrupt("dictionary indexes are %d bits wide", page[0])
	}
	return &lookup{b, entries, NewHybrid(page[1:], int(page[0]))}, nil
}

type lookup struct {
	book
	entries int
	indexes Hybrid
}

func (l *lookup) Skip(n int) error { return l.indexes.Skip(n) }

func (l *lookup) Size(n int) int64 {
	if size, ok := l.usualSize(); ok {
		return int64(n * size)
	}
	indexes, ahead := borrow(n), l.indexes
	defer pool.Put(indexes)
	if ahead.Read(indexes) != nil || !l.holds(indexes) {
		return 0
	}
	return l.sizeOf(indexes)
}

func (l *lookup) holds(indexes []int32) bool {
	if len(indexes) == 0 {
		return true
	}
	least, most := simd.Bounds(indexes)
	return least >= 0 && int(most) < l.entries
}

func (d *Dictionary) usualSize() (int, bool) { return d.longest, d.longest <= Slack }

func (d *Dictionary) sizeOf(indexes []int32) (size int64) {
	offsets := d.entries.Offsets
	for _, index := range indexes {
		size += int64(offsets[index+1] - offsets[index])
	}
	return size
}

func (l *lookup) Read(dst *column.Buffer, n int) error {
	indexes := borrow(n)
	defer pool.Put(indexes)
	if err := l.indexes.Read(indexes); err != nil {
		return err
	}
	if !l.holds(indexes) {
		return formats.Corrupt("an index lies outside the dictionary's %d entries", l.entries)
	}
	l.gather(dst, indexes)
	return nil
}

func (d *Dictionary) gather(dst *column.Buffer, indexes []int32) {
	entries := d.entries.Values
	switch width := d.entries.Width; {
	case d.entries.Shape == column.Bool:
		gather[byte](dst, entries, indexes)
	case width == 4:
		gather[uint32](dst, entries, indexes)
	case width == 8:
		gather[uint64](dst, entries, indexes)
	case width == 16:
		gather[[2]uint64](dst, entries, indexes)
	case d.entries.Shape == column.Bytes:
		d.gatherArrays(dst, indexes)
	default:
		out := dst.ExtendBytes(len(indexes), len(indexes)*width)
		for i, index := range indexes {
			moveArray(out[i*width:], entries[int(index)*width:], width)
		}
	}
}

func gather[T any](dst *column.Buffer, raw []byte, indexes []int32) {
	entries, out := unsafe.Pointer(unsafe.SliceData(raw)), column.Extend[T](dst, len(indexes))
	entry := func(index int32) T { return *(*T)(unsafe.Add(entries, uintptr(index)*unsafe.Sizeof(out[0]))) }
	i := 0
	for ; i+4 <= len(indexes); i += 4 {
		to, from := (*[4]T)(unsafe.Pointer(&out[i])), (*[4]int32)(unsafe.Pointer(&indexes[i]))
		to[0], to[1], to[2], to[3] = entry(from[0]), entry(from[1]), entry(from[2]), entry(from[3])
	}
	for ; i < len(indexes); i++ {
		out[i] = entry(indexes[i])
	}
}

// gatherArrays first finds the entries, and then copies them: the tighter a loop, the more of its
// cache misses overlap. It spoils the indexes.
func (d *Dictionary) gatherArrays(dst *column.Buffer, indexes []int32) {
	first := dst.Len
	ends, starts, end := dst.ExtendOffsets(len(indexes))[:len(indexes)], indexes, len(dst.Values)
	offsets := unsafe.Pointer(unsafe.SliceData(d.entries.Offsets))
	for i, index := range indexes {
		span := (*[2]int32)(unsafe.Add(offsets, 4*int(index)))
		end += int(span[1] - span[0])
		starts[i], ends[i] = span[0], int32(end)
	}
	dst.Values = pool.Grow(dst.Values, end-len(dst.Values)+Slack)[:end]
	places := dst.Offsets[first:][:len(starts)]
	if d.longest > Slack {
		for i, start := range starts {
			moveArray(dst.Values[places[i]:], d.entries.Values[start:], int(ends[i]-places[i]))
		}
		return
	}
	out, entries := unsafe.Pointer(unsafe.SliceData(dst.Values)), unsafe.Pointer(unsafe.SliceData(d.entries.Values))
	if d.longest <= 16 {
		for i, start := range starts {
			*(*[16]byte)(unsafe.Add(out, places[i])) = *(*[16]byte)(unsafe.Add(entries, start))
		}
		return
	}
	for i, start := range starts {
		moveSlack(unsafe.Add(out, places[i]), unsafe.Add(entries, start))
	}
}
