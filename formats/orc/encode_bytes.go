package orc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/rle"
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
