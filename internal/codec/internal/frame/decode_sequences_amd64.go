//go:build !purego

package frame

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// The three tables, in the order that a block describes them.
const (
	ofLiterals = iota
	ofOffsets
	ofLengths

	mostStates = 1 << 9

	// mostOffsetBits keep the extra bits of a whole sequence within one word.
	mostOffsetBits = 24
)

// A state gives a number, as its base and so many extra bits, and then leads on by width more.
type state struct {
	extra, width uint8
	next         uint16
	base         uint32
}

// A machine carries out sequences. Its addresses are good for one call of execute.
type machine struct {
	states    [3 * mostStates]state
	logs      [3]int // of the size of each table, or negative if there is none yet
	first     [3]int // the states to begin in
	distances [3]int // the latest first

	count                 int
	bit, firstBit         uintptr // eight times an address
	out, outStart, outEnd uintptr
	literals, literalsEnd uintptr
}

// execute stops with false at a sequence that would pass any end. It may touch Slack bytes beyond.
//
//go:noescape
func execute(m *machine) bool

// An alphabet is what the symbols of one table mean.
type alphabet struct {
	*scale
	least            uint32 // added to every base
	symbols, mostLog int
	usual            []int16 // the predefined counts
	usualLog         int
}

var alphabets = [3]alphabet{
	ofLiterals: {literalScale, 0, 36, 9, []int16{4, 3, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3, 2, 1, 1, 1, 1, 1, -1, -1, -1, -1}, 6},
	ofOffsets:  {offsetScale, 1, 29, 8, []int16{1, 1, 1, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1}, 5},
	ofLengths: {lengthScale, shortestCopy, 53, 9, []int16{1, 4, 3, 2, 2, 2, 2, 2, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
		1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, -1, -1, -1, -1, -1, -1, -1}, 6},
}

// offsetScale leaves the symbols past mostOffsetBits with an offset that reaches before any frame.
// They take one extra bit, since execute reads an offset without any as the last distance.
var offsetScale = func() *scale {
	s := new(scale)
	for symbol := range uint8(symbols) {
		if s.bases[symbol], s.extra[symbol] = 1<<32-3, 1; symbol <= mostOffsetBits {
			s.bases[symbol], s.extra[symbol] = 1<<symbol-1, symbol
		}
	}
	return s
}()

// readSequences finishes a block whose literals are known.
func (d *decoder) readSequences(from int, literals []byte) (to int, ok bool) {
	switch d.count = d.number(1); {
	case d.count == 0:
		return from + len(literals), d.at == len(d.src)
	case d.count == 0xFF:
		d.count = d.number(2) + 0x7F00
	case d.count >= 0x80:
		d.count = (d.count-0x80)<<8 | d.number(1)
	}
	modes := d.number(1)
	for i := range alphabets {
		if !d.readTable(i, modes>>(6-2*i)&3) {
			return 0, false
		}
	}
	bit := highestBit(d.src, d.at, len(d.src))
	if bit < 0 || modes&3 != 0 || d.count == 0 || from >= 1<<31 {
		return 0, false
	}
	word := bitsBelow(d.src, bit)
	for i, log := range d.logs {
		d.first[i], word, bit = i*mostStates+int(word>>(64-log)), word<<log, bit-log
	}

	// The decoder holds all of these, so they lie on the heap, where nothing moves.
	address := func(b []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(b))) }
	m, out := &d.machine, d.out
	m.bit, m.firstBit = 8*address(d.src)+uintptr(bit), 8*(address(d.src)+uintptr(d.at))
	m.outStart, m.out, m.outEnd = address(out), address(out)+uintptr(from), address(out)+uintptr(len(out))
	m.literals, m.literalsEnd = address(literals), address(literals)+uintptr(len(literals))
	if !execute(m) || m.bit != m.firstBit {
		return 0, false
	}
	to, literals, d.at = int(m.out-m.outStart), literals[m.literals-address(literals):], len(d.src)
	return to + len(literals), copy(out[to:], literals) == len(literals)
}

func (d *decoder) readTable(i, mode int) bool {
	const predefined, oneSymbol, described = 0, 1, 2
	var memory [symbols]int16
	a := &alphabets[i]
	counts, log := a.usual, a.usualLog
	switch mode {
	case predefined:
	case oneSymbol:
		counts, log = memory[:min(d.number(1)+1, symbols)], 0
		counts[len(counts)-1] = 1
	case described:
		counts, log = d.readCounts(memory[:0])
	default:
		return d.logs[i] >= 0
	}
	if counts == nil || len(counts) > a.symbols || log > a.mostLog {
		return false
	}
	d.logs[i] = log
	a.build(d.states[i*mostStates:][:1<<log], i*mostStates, counts)
	return true
}

// readCounts reads what table.appendCounts writes. A count of -1 is one state, for a very rare symbol.
func (d *decoder) readCounts(counts []int16) (_ []int16, log int) {
	var padded [256]byte
	copy(padded[:], d.src[min(d.at, len(d.src)):])
	bit := 4
	peek := func() int { return int(binary.LittleEndian.Uint32(padded[bit>>3:]) >> (bit & 7)) }
	log = int(padded[0]&15) + 5
	for remaining := 1 << log; remaining > 0; {
		width := bits.Len(uint(remaining + 1))
		value, short := peek()&(1<<width-1), 1<<width-1-(remaining+1)
		if low := value & (1<<(width-1) - 1); low < short {
			value, width = low, width-1
		} else if value != low {
			value -= short
		}
		counts, bit, remaining = append(counts, int16(value-1)), bit+width, remaining-max(value-1, 1-value)
		for zeros := 3; value == 1 && zeros == 3 && len(counts) < symbols; bit += 2 {
			zeros = peek() & 3
			counts = append(counts, make([]int16, zeros)...)
		}
		if len(counts) >= symbols {
			return nil, 0
		}
	}
	d.at += (bit + 7) / 8
	return counts, log
}

// build fills a table, which lies at some index, from counts that add up to its length.
func (a *alphabet) build(table []state, index int, counts []int16) {
	var (
		owners [mostStates]uint8
		dealt  [symbols]uint16
	)
	size, rare, at := len(table), len(table), 0
	for symbol, count := range counts {
		if dealt[symbol] = uint16(max(count, 1)); count < 0 {
			rare--
			owners[rare] = uint8(symbol)
		}
	}
	for symbol, count := range counts {
		for range count {
			owners[at%mostStates] = uint8(symbol)
			for at = nextOwned(at, size); at >= rare; {
				at = nextOwned(at, size)
			}
		}
	}
	for i, symbol := range owners[:size] {
		symbol %= symbols
		width := bits.Len(uint(size)) - bits.Len16(dealt[symbol])
		next := int(dealt[symbol])<<(width&15) - size + index
		table[i] = state{a.extra[symbol], uint8(width), uint16(next), a.bases[symbol] + a.least}
		dealt[symbol]++
	}
}
