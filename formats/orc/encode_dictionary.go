package orc

import (
	"encoding/binary"
	"maps"
	"slices"
	"unsafe"

	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/rle"
	"github.com/strata/strata/internal/pool"
)

// A dictionary is a stripe's distinct strings, and the number of each of its values among them.
type dictionary struct {
	numbers map[string]int32 // in the order they first came; the keys lie in the batches
	size    int              // of the keys
	indexes []int32

	recent [1 << recentBits]recentEntry
}

// A recentEntry spares a short string the map.
type recentEntry struct {
	low, high uint64 // the string, padded with zeros, then its length plus one
	number    int32
}

const (
	recentBits     = 10
	longestRecent  = 15
	mostDictionary = 4 << 20
)

var recentMasks = func() (masks [longestRecent + 1][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// tryDictionary returns a dictionary if most values are repeats, and gives up early if they are not.
func (c *columnEncoder) tryDictionary(groups []group) *dictionary {
	if !c.isText() {
		return nil
	}
	d := &dictionary{numbers: map[string]int32{}}
	for _, g := range groups {
		for i := range g {
			d.add(&g[i])
		}
		if !d.pays() && len(d.indexes) >= rowIndexStride/2 {
			break
		}
	}
	if !d.pays() {
		pool.Put(d.indexes)
		return nil
	}
	return d
}

func (d *dictionary) pays() bool {
	return d.size <= mostDictionary && 2*len(d.numbers) < len(d.indexes)
}

func (d *dictionary) add(p *piece) {
	indexes := pool.Grow(d.indexes, p.to-p.from)
	values, offsets := p.Values, p.Offsets[p.from:p.to+1]
	for i, end := range offsets[1:] {
		if p.present != nil && p.present[i] == 0 {
			continue
		}
		start, length := int(offsets[i]), int(end-offsets[i])
		if length > longestRecent || start+16 > len(values) {
			if d.size > mostDictionary {
				break
			}
			indexes = append(indexes, d.number(values[start:end]))
			continue
		}
		padded := values[start : start+16]
		low := binary.LittleEndian.Uint64(padded) & recentMasks[length&longestRecent][0]
		high := binary.LittleEndian.Uint64(padded[8:])&recentMasks[length&longestRecent][1] | uint64(length+1)<<56
		const golden = 0x9E3779B97F4A7C15
		entry := &d.recent[(low+high*golden)*golden>>(64-recentBits)]
		if entry.low != low || entry.high != high {
			*entry = recentEntry{low, high, d.number(padded[:length])}
		}
		indexes = append(indexes, entry.number)
	}
	d.indexes = indexes
}

func (d *dictionary) number(value []byte) int32 {
	number, known := d.numbers[string(value)]
	if !known {
		number, d.size = int32(len(d.numbers)), d.size+len(value)
		d.numbers[unsafe.String(unsafe.SliceData(value), len(value))] = number
	}
	return number
}

func (c *columnEncoder) dictionaryEncoder(d *dictionary) valueEncoder {
	data, lengths, entries := c.open(meta.Data, runPlace), c.open(meta.Length, noPlace), c.open(meta.DictionaryData, noPlace)
	sorted, ranks := slices.Sorted(maps.Keys(d.numbers)), make([]int64, len(d.numbers))
	c.integers = pool.Resize(c.integers[:0], len(sorted))
	for rank, entry := range sorted {
		ranks[d.numbers[entry]], c.integers[rank] = int64(rank), int64(len(entry))
		entries.Write([]byte(entry))
	}
	lengths.writeIntegers(c.integers, rle.Unsigned)
	c.encoding.Kind, c.encoding.DictionarySize = meta.DictionaryV2, meta.Some(int64(len(sorted)))

	c.indexes = d.indexes
	rest := d.indexes
	return func(_ group, s *summary) error {
		ranked := pool.Resize(c.integers[:0], int(s.values))
		least, most := int64(len(sorted)-1), int64(0)
		for i, number := range rest[:len(ranked)] {
			rank := ranks[number]
			ranked[i], least, most = rank, min(least, rank), max(most, rank)
		}
		s.addStrings([]byte(sorted[least]), []byte(sorted[most]), s.values > 0)
		data.writeIntegers(ranked, rle.Unsigned)
		c.integers, rest = ranked, rest[len(ranked):]
		return nil
	}
}
