package inflate

import "math/bits"

// An entry is what some next bits mean.
//
//	| 16 bits: a byte, a base, or where a second table begins | 4: kind | 4: width of the code | 8: with extra bits |
type entry uint32

const (
	isLiteral entry = 1 << 15
	isLink    entry = 1 << 14
	isEnd     entry = 1 << 13
	isInvalid entry = 1 << 12
)

// Codes longer than a table's bits go on in a second table, of the bits that remain.
const longestCode, literalBits, distanceBits = 15, 11, 8

type codes struct {
	literals  [1 << 13]entry
	distances [1 << 12]entry
	isFixed   bool
}

func literalEntry(symbol int) entry {
	const endOfBlock, firstLength, longestLength = 256, 257, 285
	switch n := symbol - firstLength; {
	case symbol < endOfBlock:
		return entry(symbol)<<16 | isLiteral
	case symbol == endOfBlock:
		return isEnd
	case n < 8:
		return entry(3+n) << 16
	case symbol < longestLength:
		return entry(3+(4+n%4)<<(n/4-1))<<16 | entry(n/4-1)
	case symbol == longestLength:
		return 258 << 16
	}
	return isInvalid
}

func distanceEntry(symbol int) entry {
	switch {
	case symbol < 4:
		return entry(1+symbol) << 16
	case symbol < 30:
		return entry(1+(2+symbol%2)<<(symbol/2-1))<<16 | entry(symbol/2-1)
	}
	return isInvalid
}

func (c *codes) fix() {
	if c.isFixed {
		return
	}
	var lengths [288 + 32]uint8
	first := 0
	for _, run := range [][2]int{{144, 8}, {256, 9}, {280, 7}, {288, 8}, {len(lengths), 5}} {
		for ; first < run[0]; first++ {
			lengths[first] = uint8(run[1])
		}
	}
	c.isFixed = c.build(lengths[:288], lengths[288:])
}

func (c *codes) build(literals, distances []uint8) bool {
	c.isFixed = false
	return fill(c.literals[:], literalBits, literals, literalEntry) && fill(c.distances[:], distanceBits, distances, distanceEntry)
}

// readCodes reads the lengths of a block's codes, which are themselves in a code.
func (r *Reader) readCodes() bool {
	const lengthBits = 7
	var (
		own     [19]uint8
		table   [1 << lengthBits]entry
		lengths [288 + 32 + 138]uint8
	)
	literals, distances, described := r.take(5)+257, r.take(5)+1, r.take(4)+4
	for _, symbol := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:described] {
		own[symbol] = uint8(r.take(3))
	}
	if literals > 286 || distances > 30 || !fill(table[:], lengthBits, own[:], func(symbol int) entry { return entry(symbol) << 16 }) {
		return false
	}
	at := 0
	for at < literals+distances {
		e := table[r.peek()%uint64(len(table))]
		r.bit += int(uint8(e))
		switch symbol := uint8(e >> 16); {
		case e&isInvalid != 0, symbol == 16 && at == 0:
			return false
		case symbol < 16:
			lengths[at], at = symbol, at+1
		case symbol == 16:
			for end := at + 3 + r.take(2); at < end; at++ {
				lengths[at] = lengths[at-1]
			}
		case symbol == 17:
			at += 3 + r.take(3)
		default:
			at += 11 + r.take(7)
		}
	}
	return at == literals+distances && r.codes.build(lengths[:literals], lengths[literals:at])
}

// fill makes the table of a code. It must use every pattern of bits, unless it has one symbol or none.
func fill(table []entry, tableBits int, lengths []uint8, entryOf func(symbol int) entry) bool {
	var counts, next [longestCode + 2]int
	for _, length := range lengths {
		counts[length]++
	}
	for length := 1; length <= longestCode; length++ {
		next[length+1] = (next[length] + counts[length]) << 1
	}
	if used := len(lengths) - counts[0]; next[longestCode+1] != 2<<longestCode && (used > 1 || used != counts[1]) {
		return false
	}
	size := 1 << tableBits
	for i := range table[:size] {
		table[i] = isInvalid
	}
	free := size
	for symbol, length := range lengths {
		width := int(length)
		if width == 0 {
			continue
		}
		code, part := int(bits.Reverse16(uint16(next[width]))>>(16-width)), table[:size]
		next[width]++
		e := entryOf(symbol) + entry(width<<8|width)
		if width > tableBits {
			link, rest := &table[code&(size-1)], 1<<(longestCode-tableBits)
			if *link == isInvalid {
				*link, free = entry(free)<<16|isLink, free+rest
			}
			part, code, width = table[*link>>16:][:rest], code>>tableBits, width-tableBits
		}
		for ; code < len(part); code += 1 << width {
			part[code] = e
		}
	}
	return true
}
