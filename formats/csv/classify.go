package csv

import (
	"encoding/binary"
	"math/bits"
)

// A classes has a bit for each of 64 bytes, set where the byte is of that class.
type classes struct {
	delimiter, newline, carriage, quote, high uint64
}

// classifyWords classifies 64 bytes of data for each element of dst, a word at a time.
func classifyWords(dst []classes, data []byte, delimiter byte) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	gather := func(marks uint64) uint64 { return marks >> 7 * 0x0102040810204080 >> 56 }
	equal := func(word uint64, c byte) uint64 {
		word ^= ones * uint64(c)
		return gather(^(word&^highs + ^uint64(highs) | word) & highs)
	}
	for i := range dst {
		var c classes
		for shift := 0; shift < 64; shift += 8 {
			word := binary.LittleEndian.Uint64(data[64*i+shift:])
			c.delimiter |= equal(word, delimiter) << shift
			c.newline |= equal(word, '\n') << shift
			c.carriage |= equal(word, '\r') << shift
			c.quote |= equal(word, '"') << shift
			c.high |= gather(word&highs) << shift
		}
		dst[i] = c
	}
}

// positionsByBits writes the place after each delimiter, and counts them. There must be room in dst
// for 64 more than that.
func positionsByBits(dst []uint32, blocks []classes) (n int) {
	for i := range blocks {
		for set := blocks[i].delimiter; set != 0; set &= set - 1 {
			dst[n] = uint32(64*i + 1 + bits.TrailingZeros64(set))
			n++
		}
	}
	return n
}
