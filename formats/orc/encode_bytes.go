package orc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"unicode/utf8"
	"unsafe"

	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/rle"
	"github.com/strata/strata/internal/pool"
)

func (c *columnEncoder) bytesEncoder(groups []group) valueEncoder {
	var encode valueEncoder
	if d := c.tryDictionary(groups); d != nil {
		encode = c.dictionaryEncoder(d)
	} else {
		encode = c.directEncoder()
	}
	return func(g group, s *summary) error {
		for _, p := range g {
			s.size += int64(p.Offsets[p.to] - p.Offsets[p.from])
			if err := c.inspect(&p); err != nil {
				return err
			}
		}
		return encode(g, s)
	}
}

// inspect does what few columns need: it fills the bloom filter, and checks a char's or varchar's
// length, since Java's reader would cut a longer value short.
func (c *columnEncoder) inspect(p *piece) error {
	if c.bloom == nil && !c.MaxLength.Set {
		return nil
	}
	for row := p.from; row < p.to; row++ {
		value := p.Bytes(row)
		if c.bloom != nil && !p.IsNull(row) {
			c.bloom.add(hashBytes(value))
		}
		if most := int(c.MaxLength.Value); most > 0 && len(value) > most && utf8.RuneCount(value) > most {
			return fmt.Errorf("%.40q is too long for "+bounded[c.Kind], value, most)
		}
	}
	return nil
}

func (c *columnEncoder) directEncoder() valueEncoder {
	data, lengths := c.open(meta.Data, bytePlace), c.open(meta.Length, runPlace)
	return func(g group, s *summary) error {
		for _, p := range g {
			if c.isText() {
				s.addStrings(p.extremes())
			}
			data.Write(p.Values[p.Offsets[p.from]:p.Offsets[p.to]])
		}
		c.integers = gather(c.integers[:0], g, loadLengths)
		lengths.writeIntegers(c.integers, rle.Unsigned)
		return nil
	}
}

// extremes returns a piece's least and greatest strings. Most are ruled out by their first eight bytes.
func (p *piece) extremes() (least, most []byte, found bool) {
	low, high := uint64(math.MaxUint64), uint64(0)
	values, offsets := p.Values, p.Offsets[p.from:p.to+1]
	for i, end := range offsets[1:] {
		start := offsets[i]
		var prefix uint64
		if int(start)+8 <= len(values) {
			prefix = binary.BigEndian.Uint64(values[start:])
		} else {
			var padded [8]byte
			copy(padded[:], values[start:])
			prefix = binary.BigEndian.Uint64(padded[:])
		}
		prefix &^= math.MaxUint64 >> uint(8*min(end-start, 8))
		if p.present != nil { // a null borrows a prefix that is most likely ruled out
			isNull := uint64(p.present[i]) - 1
			prefix |= (low>>1 + high>>1) & isNull
		}
		if low < prefix && prefix < high || p.present != nil && p.present[i] == 0 {
			continue
		}
		value := values[start:end]
		if !found || prefix <= low && bytes.Compare(value, least) < 0 {
			least, low = value, prefix
		}
		if !found || prefix >= high && bytes.Compare(value, most) > 0 {
			most, high = value, prefix
		}
		found = true
	}
	return least, most, found
}

// A dictionary is a stripe's distinct strings, and the number of each of its values among them.
type dictionary struct {
	numbers map[string]int32 // in the order they first came
	indexes []int32
}

// tryDictionary gives up after any group by which too few values were repeats.
func (c *columnEncoder) tryDictionary(groups []group) *dictionary {
	const mostBytes = 4 << 20
	if !c.isText() {
		return nil
	}
	d, size := &dictionary{numbers: map[string]int32{}}, 0
	for _, g := range groups {
		for _, p := range g {
			d.indexes = pool.Grow(d.indexes, p.to-p.from)
			for row := p.from; row < p.to && size <= mostBytes; row++ {
				if p.present != nil && p.present[row-p.from] == 0 {
					continue
				}
				value := p.Values[p.Offsets[row]:p.Offsets[row+1]]
				number, known := d.numbers[string(value)]
				if !known {
					number, size = int32(len(d.numbers)), size+len(value)
					d.numbers[unsafe.String(unsafe.SliceData(value), len(value))] = number
				}
				d.indexes = append(d.indexes, number)
			}
		}
		if size > mostBytes || 2*len(d.numbers) > max(len(d.indexes), rowIndexStride/2) {
			break
		}
	}
	if size > mostBytes || 2*len(d.numbers) >= len(d.indexes) {
		pool.Put(d.indexes)
		return nil
	}
	return d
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

	done := 0
	return func(_ group, s *summary) error {
		c.integers = pool.Resize(c.integers[:0], int(s.values))
		least, most := int64(len(sorted)-1), int64(0)
		for i, number := range d.indexes[done:][:len(c.integers)] {
			rank := ranks[number]
			c.integers[i], least, most = rank, min(least, rank), max(most, rank)
		}
		s.addStrings([]byte(sorted[least]), []byte(sorted[most]), s.values > 0)
		data.writeIntegers(c.integers, rle.Unsigned)
		done += len(c.integers)
		return nil
	}
}
