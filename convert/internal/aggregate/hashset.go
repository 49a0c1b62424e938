package aggregate

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/rowkey"
	"github.com/strata/strata/internal/simd"
)

// A hashSet tells new keys by their hashes, and makes no copy of them. Only where a hash has been met
// before is the key compared, with the one in the batch that it came in. So a new key of any width
// costs one slot, and a repeated one more than it would in a numbering.
type hashSet struct {
	// A slot is zero, or 32 bits of a hash above the key's number plus one. The top bits of the hash
	// say where to look first, so a table is copied into a larger one in order.
	slots []uint64
	count int
	salt  uint64

	batches []arrow.RecordBatch
	tables  []column.View
	ends    []int // how many keys there are up to the end of each batch
	held    int64 // bytes

	entries map[int]hashedEntries // by column
	fresh   []int32
}

type hashedEntries struct {
	entries arrow.ArrayData // only to be compared; it may have been released
	hashes  []uint64
}

func newHashSet() *hashSet { return &hashSet{salt: rand.Uint64(), entries: map[int]hashedEntries{}} }

func (s *hashSet) size() int64 { return s.held + 8*int64(len(s.slots)) }

// isFull allows for the table's next growth, and for the bits of a key's number.
func (s *hashSet) isFull(memory int64) bool {
	return s.size()+16*int64(len(s.slots)) > memory || s.count > 1<<29
}

// add returns the rows whose keys are new, which the caller must then have it hold. It is given
// the keys as they are quickest to hash, and with no column coded.
func (s *hashSet) add(keys []arrow.ArrayData, plain arrow.RecordBatch) []int32 {
	table, first := column.TableOf(plain), s.count
	hashes := s.hash(keys, table.Len)
	defer pool.Put(hashes)
	for 4*(s.count+table.Len) > 3*len(s.slots) {
		s.grow()
	}
	slots, mask, shift := s.slots, len(s.slots)-1, s.shift()
	s.fresh = s.fresh[:0]
	const usualProbes = 6 // which often reach into the next line of the cache
	var places [32]int32
	for row, hash := range hashes {
		if row%len(places) == 0 {
			ahead := hashes[min(row+len(places), len(hashes)):min(row+2*len(places), len(hashes))]
			for i, hash := range ahead {
				places[i] = int32(hash >> shift)
			}
			simd.Prefetch(slots, 8, places[:len(ahead)])
			simd.Prefetch(slots[usualProbes:], 8, places[:len(ahead)])
		}
		at := int(hash >> shift)
		for slots[at] != 0 && ((slots[at]^hash)>>32 != 0 || !s.isKey(int(uint32(slots[at]))-1, first, &table, row)) {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			s.count++
			slots[at], s.fresh = hash>>32<<32|uint64(s.count), append(s.fresh, int32(row))
		}
	}
	return s.fresh
}

func (s *hashSet) shift() int { return (bits.LeadingZeros64(uint64(len(s.slots))) + 1) & 63 }

func (s *hashSet) grow() {
	old := s.slots
	defer pool.Put(old)
	s.slots = pool.Zeros[uint64](max(2*len(old), 4*sampledRows))
	slots, mask, shift := s.slots, len(s.slots)-1, s.shift()
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := int(slot >> shift)
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot
	}
}

// isKey says whether a row of the table being added has the key with a number. Its own are numbered from first.
func (s *hashSet) isKey(number, first int, table *column.View, row int) bool {
	if number >= first {
		return sameRows(table, int(s.fresh[number-first]), table, row)
	}
	i, _ := slices.BinarySearch(s.ends, number+1)
	return sameRows(&s.tables[i], number-s.ends[i]+s.tables[i].Len, table, row)
}

func sameRows(a *column.View, i int, b *column.View, j int) bool {
	for c := range a.Children {
		x, y := &a.Children[c], &b.Children[c]
		isFlat := x.Shape == column.Fixed || x.Shape == column.Bytes
		if isFlat && x.IsNull(i) == y.IsNull(j) && bytes.Equal(x.Bytes(i), y.Bytes(j)) {
			continue
		}
		// Other bytes may spell the same value, as those of 0 and -0 do.
		if !bytes.Equal(rowkey.NewEncoder(a.Children[c:c+1], nil)(nil, i), rowkey.NewEncoder(b.Children[c:c+1], nil)(nil, j)) {
			return false
		}
	}
	return true
}

// hash returns a pooled slice with a hash for each row, which is the same whether a column is coded or not.
func (s *hashSet) hash(keys []arrow.ArrayData, rows int) []uint64 {
	const spread = 0x9E3779B97F4A7C15
	hashes, words := pool.Resize[uint64](nil, rows), pool.Resize[uint64](nil, rows)
	defer pool.Put(words)
	clear(hashes)
	for i, key := range keys {
		v := column.ViewOf(key)
		switch {
		case column.IsCoded(key):
			byCode := s.hashEntries(i, key.Dictionary())
			for row, code := range column.Values[int32](&v)[:rows] {
				words[row] = byCode[code]
			}
		case rowkey.FitsWord(v.Type):
			rowkey.Words(words, &v)
		default:
			rowkey.Hash(words, v)
		}
		for row := 0; v.Nulls > 0 && row < rows; row++ {
			if v.IsNull(row) {
				words[row] = spread
			}
		}
		salt := s.salt
		for row, word := range words[:len(hashes)] {
			high, low := bits.Mul64(hashes[row]^word^salt, spread)
			hashes[row] = (high ^ low) * spread
		}
	}
	return hashes
}

func (s *hashSet) hashEntries(key int, entries arrow.ArrayData) []uint64 {
	known := s.entries[key]
	if known.entries != entries {
		known = hashedEntries{entries, make([]uint64, entries.Len()+1)} // a null has the code zero, even with no entries
		rowkey.Hash(known.hashes[:entries.Len()], column.ViewOf(entries))
		s.entries[key] = known
	}
	return known.hashes
}

// hold takes over the keys that add found to be new.
func (s *hashSet) hold(keys arrow.RecordBatch) {
	table := column.TableOf(keys)
	s.batches, s.tables, s.ends = append(s.batches, keys), append(s.tables, table), append(s.ends, s.count)
	s.held += table.Size() + 2*column.ArrayOverhead*keys.NumCols()
}

// drain emits the keys, and frees the set.
func (s *hashSet) drain(emit pipeline.Emit) (err error) {
	pool.Put(s.slots)
	s.slots, s.tables = nil, nil
	defer s.free()
	for err == nil && len(s.batches) > 0 {
		keys := s.batches[0]
		s.batches[0], s.batches = nil, s.batches[1:]
		err = emit(keys)
	}
	return err
}

func (s *hashSet) free() {
	pool.Put(s.slots)
	for _, keys := range s.batches {
		keys.Release()
	}
}
