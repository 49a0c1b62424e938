package frame

import (
	"encoding/binary"
	"math/bits"

	"github.com/strata/strata/internal/pool"
)

// In a page of 64-bit integers or times, each word ends as the one before does. In a page of hashes,
// each is followed by the same length. So every such record is the same sequence: some literals, and
// then a copy from one record back. A block whose sequences are all alike states them once, and none
// has to be searched for.
//
//	| 9c 41 0f | 00 00 00 00 00 | e2 07 12 | 00 00 00 00 00 | 35 d8 10 | 00 00 00 00 00 |
//	  literals   copy             literals   copy             literals   copy

const (
	wordSize   = 8
	lengthSize = 4 // of the length before a string

	longestRecord = 256 // beyond it, the copies save too little
	leastRun      = 64  // records, to be worth a block

	// carryCost is about how many bytes it costs to begin a block, where the high bytes change.
	carryCost = 1024

	// primerRun is the records of the first block, in which each sequence spells its distance.
	// Those after it need only say that it is the same.
	primerRun = 16
)

// A recordCoder divides a frame into runs of records that end alike, and the rest.
// Records are counted back from their end, for a page may begin with something else.
type recordCoder struct {
	src         []byte
	end         int
	size, fresh int // bytes of a record, and those of them that are literals

	literals      []byte
	inRun, primed bool
}

// recordsIn returns nil if the bytes are not such records.
func (h Hints) recordsIn(src []byte) *recordCoder {
	if h.Stride > 0 {
		if fresh := h.Stride - lengthSize; fresh > 0 && h.Stride <= longestRecord {
			return &recordCoder{src: src, end: len(src) - fresh, size: h.Stride, fresh: fresh}
		}
	} else if low := lowBytes(src); low > 0 {
		return &recordCoder{src: src, end: len(src), size: wordSize, fresh: low}
	}
	return nil
}

// lowBytes returns how many bytes differ from word to word, but for rare carries, or 0 if too many do.
func lowBytes(src []byte) int {
	const most, part = wordSize - shortestCopy, leastRun * wordSize
	var parts [wordSize + 1]int // by how many bytes differ in them
	carries := len(src) / wordSize / carryCost
	for rest := src[len(src)%wordSize:]; len(rest) >= part+wordSize; rest = rest[part:] {
		first, differing := load(rest, 0), uint64(0)
		for _, word := range pool.As[[wordSize]byte](rest[wordSize:][:part]) {
			differing |= binary.LittleEndian.Uint64(word[:]) ^ first
		}
		if parts[(bits.Len64(differing)+7)/8]++; parts[most+1]+parts[most+2]+parts[most+3] > carries {
			return 0
		}
	}
	low := wordSize
	for ; low > 1 && parts[low] <= carries; low-- {
		carries -= parts[low]
	}
	return low
}

// runEnd returns the first record from at on that ends in another way, or the last before the limit.
func (c *recordCoder) runEnd(at, limit int) int {
	src, size, shift := c.src, c.size, uint(8*(wordSize-c.size+c.fresh))&63
	ending := load(src, at-wordSize) >> shift
	for at+size <= limit && load(src, at+size-wordSize)>>shift == ending {
		at += size
	}
	return at
}

// cut returns the end of the block that begins at from.
func (c *recordCoder) cut(from int) int {
	limit, least := min(c.end, from+largestBlock), leastRun*c.size
	at := max(from, c.size, wordSize)
	c.inRun = false
	for at += max(c.end-at, 0) % c.size; at < limit; {
		end := c.runEnd(at, min(limit, at+least))
		switch {
		case end-at < least:
			at = end + c.size
		case at > from:
			return at
		case !c.primed:
			c.inRun = true
			return from + primerRun*c.size
		default:
			c.inRun = true
			return c.runEnd(end, limit)
		}
	}
	return min(len(c.src), from+largestBlock)
}

// appendBlock always makes a run smaller, so it is never stored raw, which would leave the distance unset.
func (c *recordCoder) appendBlock(dst []byte, from, to int) []byte {
	if !c.inRun {
		return append(appendLiterals(dst, c.src[from:to]), 0)
	}
	records := (to - from) / c.size
	dst = appendLiterals(dst, c.literalsOf(c.src[from:to]))
	dst = appendCount(pool.Grow(dst, 2*records+32), records)

	// A sequence takes bits only to place a length within its symbol's range, and for a distance.
	spelled := literalScale.spell(uint32(c.fresh))
	extra, width, offsetWidth := spelled&0xFFFF, uint8(spelled>>widthShift), uint8(0)
	if !c.primed {
		offset := uint32(c.size + 3)
		offsetWidth, c.primed = uint8(bits.Len32(offset)-1), true
		extra, width = extra|(offset-1<<offsetWidth)<<width, width+offsetWidth
	}
	const oneSymbolEach = 1<<6 | 1<<4 | 1<<2
	dst = append(dst, oneSymbolEach, symbolOf(spelled), offsetWidth, byte(c.size-c.fresh-shortestCopy))
	out, stream := dst[:cap(dst)], bitWriter{at: len(dst)}
	for i := 0; width > 0 && i < records; i++ {
		stream = stream.add(extra, width).flush(out)
	}
	return stream.add(1, 1).close(out)
}

func (c *recordCoder) literalsOf(run []byte) []byte {
	c.literals = pool.Resize(c.literals[:0], len(run))
	literals, fresh := c.literals, c.fresh
	if c.size == wordSize {
		for i, word := range pool.As[[wordSize]byte](run) {
			*pool.At[[wordSize]byte](literals, uint32(i*fresh)) = word
		}
	} else {
		for at, rest := 0, run; len(rest) > 0; at, rest = at+fresh, rest[c.size:] {
			copy(literals[at:], rest[:fresh])
		}
	}
	return literals[:len(run)/c.size*fresh]
}
