package frame

import (
	"encoding/binary"
	"math/bits"

	"github.com/strata/strata/internal/pool"
)

// A scale turns a length into a symbol, and extra bits that say where it lies in that symbol's range.
// Beyond the small lengths, a symbol covers a power of two.
type scale struct {
	small [128]uint8
	shift uint8 // the symbol of a larger length, less the bits that the length takes
	bases [symbols]uint32
	extra [symbols]uint8
}

func newScale(exact int, extra ...uint8) *scale {
	s := new(scale)
	copy(s.extra[exact:], extra)
	for symbol, base := 0, uint32(0); symbol < exact+len(extra); symbol++ {
		s.bases[symbol], s.shift = base, uint8(symbol-bits.Len32(base))
		for i := base; i < uint32(len(s.small)); i++ {
			s.small[i] = uint8(symbol)
		}
		base += 1 << s.extra[symbol]
	}
	return s
}

func (s *scale) symbol(length uint32) uint8 {
	if length < uint32(len(s.small)) {
		return s.small[length] % symbols
	}
	return (uint8(bits.Len32(length)) + s.shift) % symbols
}

var (
	literalScale = newScale(16, 1, 1, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
	lengthScale  = newScale(32, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16)
)

func offsetSymbol(offset uint32) uint8 { return uint8(bits.Len32(offset|1)-1) % symbols }

func appendSequences(dst []byte, sequences []sequence) []byte {
	const tablesAndHeaders, longestSequence = 512, 11
	dst = pool.Grow(dst, tablesAndHeaders+longestSequence*len(sequences))
	switch n := len(sequences); {
	case n == 0:
		return append(dst, 0)
	case n < 0x80:
		dst = append(dst, byte(n))
	case n < 0x7F00:
		dst = append(dst, byte(n>>8|0x80), byte(n))
	default:
		dst = binary.LittleEndian.AppendUint16(append(dst, 0xFF), uint16(n-0x7F00))
	}

	var t tables
	for _, s := range sequences {
		t.literals.counts[literalScale.symbol(s.literals)]++
		t.offsets.counts[offsetSymbol(s.offset)]++
		t.lengths.counts[lengthScale.symbol(s.length)]++
	}
	const ownTables = 2<<6 | 2<<4 | 2<<2
	dst = append(dst, ownTables)
	for _, table := range []*table{&t.literals, &t.offsets, &t.lengths} {
		table.normalize(len(sequences))
		dst = table.appendCounts(dst)
		table.build()
	}
	return t.appendStream(dst, sequences)
}

type tables struct{ literals, offsets, lengths table }

// appendStream writes the sequences from the last to the first, for they are read backwards.
func (t *tables) appendStream(dst []byte, sequences []sequence) []byte {
	var (
		w, out                    = bitWriter{at: len(dst)}, dst[:cap(dst)]
		literals, lengths         = literalScale, lengthScale
		last                      = sequences[len(sequences)-1]
		literalState, offsetState = t.literals.start(literals.symbol(last.literals)), t.offsets.start(offsetSymbol(last.offset))
		lengthState               = t.lengths.start(lengths.symbol(last.length))
	)
	for i := len(sequences) - 1; i >= 0; i-- {
		s := sequences[i]
		literal, offset, length := literals.symbol(s.literals), offsetSymbol(s.offset), lengths.symbol(s.length)
		if i < len(sequences)-1 {
			w, offsetState = t.offsets.step(w, offsetState, offset)
			w, lengthState = t.lengths.step(w, lengthState, length)
			w, literalState = t.literals.step(w, literalState, literal)
		}
		w = w.add(s.literals-literals.bases[literal], literals.extra[literal]).flush(out)
		w = w.add(s.length-lengths.bases[length], lengths.extra[length]).add(s.offset^1<<(offset&31), offset).flush(out)
	}
	w = t.literals.finish(t.offsets.finish(t.lengths.finish(w, lengthState), offsetState), literalState)
	return w.add(1, 1).close(out)
}

// A bitWriter is passed by value, so that it stays in registers. It holds 56 bits between flushes.
type bitWriter struct {
	pending uint64
	count   uint
	at      int
}

func (w bitWriter) add(value uint32, width uint8) bitWriter {
	return bitWriter{w.pending | uint64(value)<<(w.count&63), w.count + uint(width), w.at}
}

func (w bitWriter) flush(out []byte) bitWriter {
	binary.LittleEndian.PutUint64(out[w.at:w.at+8:w.at+8], w.pending)
	return bitWriter{w.pending >> (w.count & 56), w.count & 7, w.at + int(w.count>>3)}
}

func (w bitWriter) close(out []byte) []byte {
	w = w.flush(out)
	return out[:w.at+int(w.count+7)/8]
}
