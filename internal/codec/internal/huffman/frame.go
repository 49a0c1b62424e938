// Package huffman writes Zstandard frames that give each byte a code and seek no repeats.
//
// Hashes, identifiers and dictionary indexes have an uneven alphabet but nothing worth matching.
// Such frames make them as small as a full search does, several times faster, and any Zstandard
// decoder reads them. The layout is that of RFC 8878:
//
//	frame     | magic (4) | descriptor | content size (4) | block | ... | checksum (4) |
//	block     | header (3) | bytes as they are, or one byte to repeat, or: literals | 0 sequences |
//	literals  | header (5) | weights | sizes of three streams (2 each) | four streams of codes |
package huffman

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/strata/strata/internal/pool"
)

const (
	frameMagic      = 0xFD2FB528
	frameDescriptor = 2<<6 | 1<<5 | 1<<2 // a 4-byte content size, one segment, a checksum

	largestBlock = 128 << 10
	leastCoded   = 64 // fewer bytes would not repay their table

	rawBlock, repeatBlock, codedBlock = 0, 1, 2

	blockHeaderSize    = 3
	literalsHeaderSize = 5
	codedLiterals      = 2 | 3<<2 // with their own table, in four streams, and 18-bit sizes
)

// AppendZstd appends a frame that holds src, which is under 4 GiB. It grows dst through package pool.
func AppendZstd(dst, src []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(pool.Grow(dst, 9), frameMagic)
	dst = binary.LittleEndian.AppendUint32(append(dst, frameDescriptor), uint32(len(src)))
	checksum := uint32(xxhash.Sum64(src))
	for last := 0; last == 0; {
		block := src[:min(len(src), largestBlock)]
		if src = src[len(block):]; len(src) == 0 {
			last = 1
		}
		start := len(dst)
		dst = pool.Grow(dst, blockHeaderSize+len(block)*longestCode/8+512)[:start+blockHeaderSize]
		var kind int
		dst, kind = appendBlock(dst, block)
		size := len(block)
		if kind == codedBlock {
			size = len(dst) - start - blockHeaderSize
		}
		putLittleEndian(dst[start:][:blockHeaderSize], size<<3|kind<<1|last)
	}
	return binary.LittleEndian.AppendUint32(dst, checksum)
}

// appendBlock needs room in dst for every byte to get the longest code.
func appendBlock(dst, block []byte) (_ []byte, kind int) {
	if len(block) < leastCoded {
		return append(dst, block...), rawBlock
	}
	counts := histogram(block)
	if int(counts[block[0]]) == len(block) {
		return append(dst, block[0]), repeatBlock
	}
	code := newCode(&counts)
	coded, ok := code.appendWeights(dst[:len(dst)+literalsHeaderSize])
	if ok {
		coded = append(code.appendStreams(coded, block), 0)
	}
	size := len(coded) - len(dst)
	if !ok || size >= len(block) {
		return append(dst, block...), rawBlock
	}
	putLittleEndian(coded[len(dst):][:literalsHeaderSize], codedLiterals|len(block)<<4|(size-literalsHeaderSize-1)<<22)
	return coded, codedBlock
}

func putLittleEndian(dst []byte, value int) {
	for i := range dst {
		dst[i] = byte(value >> (8 * i))
	}
}
