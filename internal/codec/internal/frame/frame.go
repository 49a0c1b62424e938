// Package frame writes Zstandard frames at the two speeds that suit columns.
//
// Hashes, identifiers and dictionary indexes have an uneven alphabet but nothing worth matching, so
// [Hints.AppendCoded] only gives each byte a code. Text columns are mostly short matches, whose cost in a
// general library is in choosing how to code them; [Hints.AppendMatched] always does it the same way.
// The layout is that of RFC 8878:
//
//	frame      | magic (4) | descriptor | content size | block | ... | checksum (4) |
//	block      | header (3) | bytes as they are, or one byte to repeat, or: literals | sequences |
//	literals   | header (5) | weights | sizes of three streams (2 each) | four streams of codes |
//	           or | header (3) | bytes as they are, or one byte to repeat |
//	sequences  | count | modes | three tables | a stream of states and extra bits |
package frame

import (
	"bytes"
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/strata/strata/internal/pool"
)

// Largest is the most bytes in a frame. A frame is its own window, and decoders need allow no larger one.
const Largest = 8 << 20

const (
	frameMagic      = 0xFD2FB528
	frameDescriptor = 1<<5 | 1<<2 // one segment, and a checksum; the top bits give the width of the content size

	largestBlock = 128 << 10
	leastCoded   = 64 // fewer bytes would not repay their table

	rawBlock, repeatedBlock, codedBlock = 0, 1, 2

	blockHeaderSize = 3

	// The headers of literals, with the largest sizes.
	rawLiterals, repeatedLiterals, plainHeaderSize = 0 | 3<<2, 1 | 3<<2, 3
	codedLiterals, codedHeaderSize                 = 2 | 3<<2, 5
)

// Hints say what is known of the bytes. The zero value is that nothing is.
type Hints struct {
	// IsText is for strings, where a short repeat saves less than the longer one that it displaces.
	IsText bool

	// Head is how many bytes at the start are unlike the rest, and so do better with codes of their own.
	Head int

	// Stride, if not zero, is the size of each string after the head, with the four bytes of its length before it.
	Stride int
}

// cut returns the end of the block that begins at from.
func (h Hints) cut(from, size int) int {
	const leastHead = 512
	if from < h.Head && h.Head >= leastHead {
		size = min(size, h.Head)
	}
	return min(size, from+largestBlock)
}

// AppendCoded appends a frame that holds src, with no search. The only repeats that it takes are the high
// bytes of 64-bit integers, and those that a stride points to. It grows dst through package pool.
func (h Hints) AppendCoded(dst, src []byte) []byte {
	if c := h.recordsIn(src); c != nil {
		defer func() { pool.Put(c.literals) }()
		return appendBlocks(dst, src, c.cut, c.appendBlock)
	}
	return h.appendFrame(dst, src, func(dst []byte, from, to int) []byte {
		return append(appendLiterals(dst, src[from:to]), 0)
	})
}

// AppendMatched is AppendCoded with a search for repeats, about as thorough as zstd's level 1.
func (h Hints) AppendMatched(dst, src []byte) []byte {
	m := newMatcher(src, h.IsText)
	defer m.free()
	return h.appendFrame(dst, src, func(dst []byte, from, to int) []byte {
		literals, sequences := m.match(from, to)
		return appendSequences(appendLiterals(dst, literals), sequences)
	})
}

func (h Hints) appendFrame(dst, src []byte, appendBlock func(dst []byte, from, to int) []byte) []byte {
	return appendBlocks(dst, src, func(from int) int { return h.cut(from, len(src)) }, appendBlock)
}

// appendBlocks is appendFrame for blocks that end where cut says.
func appendBlocks(dst, src []byte, cut func(from int) (to int), appendBlock func(dst []byte, from, to int) []byte) []byte {
	dst = appendHeader(dst, len(src))
	for from, last := 0, 0; last == 0; {
		to := cut(from)
		if to == len(src) {
			last = 1
		}
		block, body := src[from:to], len(dst)+blockHeaderSize
		kind, size := rawBlock, len(block)
		dst = pool.Grow(dst, blockHeaderSize+1)[:body]
		if size > 1 && bytes.Equal(block[1:], block[:size-1]) {
			dst, kind = append(dst, block[0]), repeatedBlock
		} else if dst = appendBlock(dst, from, to); len(dst)-body < size {
			kind, size = codedBlock, len(dst)-body
		} else {
			dst = append(dst[:body], block...)
		}
		putLittleEndian(dst[body-blockHeaderSize:body], size<<3|kind<<1|last)
		from = to
	}
	return binary.LittleEndian.AppendUint32(pool.Grow(dst, 4), uint32(xxhash.Sum64(src)))
}

func appendHeader(dst []byte, size int) []byte {
	dst = binary.LittleEndian.AppendUint32(pool.Grow(dst, 9), frameMagic)
	switch {
	case size < 256:
		return append(dst, frameDescriptor, byte(size))
	case size-256 < 1<<16:
		return binary.LittleEndian.AppendUint16(append(dst, frameDescriptor|1<<6), uint16(size-256))
	}
	return binary.LittleEndian.AppendUint32(append(dst, frameDescriptor|2<<6), uint32(size))
}

func appendLiterals(dst, literals []byte) []byte {
	const tablesAndHeaders = 512
	dst, kind, stored := pool.Grow(dst, len(literals)*longestCode/8+tablesAndHeaders), rawLiterals, literals
	start := len(dst)
	if len(literals) >= leastCoded {
		if counts := histogram(literals); int(counts[literals[0]]) == len(literals) {
			kind, stored = repeatedLiterals, literals[:1]
		} else if coded := appendCoded(dst[:start+codedHeaderSize], literals, &counts); coded != nil && len(coded)-start < len(literals) {
			putLittleEndian(coded[start:][:codedHeaderSize], codedLiterals|len(literals)<<4|(len(coded)-start-codedHeaderSize)<<22)
			return coded
		}
	}
	dst = dst[:start+plainHeaderSize]
	putLittleEndian(dst[start:], kind|len(literals)<<4)
	return append(dst, stored...)
}

func putLittleEndian(dst []byte, value int) {
	for i := range dst {
		dst[i] = byte(value >> (8 * i))
	}
}
