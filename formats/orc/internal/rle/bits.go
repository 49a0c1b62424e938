package rle

import (
	"encoding/binary"

	"github.com/strata/strata/formats/orc/internal/stream"
)

// widths are the numbers of bits that version 2 can name, by their five-bit codes.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
	26, 28, 30, 32, 40, 48, 56, 64,
}

// codeOf returns the code of the smallest width that holds so many bits.
func codeOf(bits int) int {
	switch {
	case bits <= 24:
		return max(bits-1, 0)
	case bits <= 32:
		return 23 + (bits-23)/2
	}
	return 23 + (bits+7)/8
}

func packedSize(n, width int) int { return (n*width + 7) / 8 }

// unpack reads values of one of the widths, packed with the highest bit first.
// None of them straddles more than eight bytes, so each is one load.
func unpack(values []int64, in *stream.Reader, width int) {
	size := packedSize(len(values), width)
	packed := in.Take(size)[:size+stream.Slack]
	step, drop := uint(width), uint(64-width)&63
	bit := uint(0)
	if width <= 14 {
		for ; len(values) >= 4; values, bit = values[4:], bit+4*step {
			word := binary.BigEndian.Uint64(packed[bit>>3:]) << (bit & 7)
			values[0] = int64(word >> drop)
			values[1] = int64(word << (step & 63) >> drop)
			values[2] = int64(word << (2 * step & 63) >> drop)
			values[3] = int64(word << (3 * step & 63) >> drop)
		}
	}
	for i := range values {
		values[i] = int64(binary.BigEndian.Uint64(packed[bit>>3:]) << (bit & 7) >> drop)
		bit += step
	}
}

// pack is the reverse of unpack. The values must fit, and dst have eight bytes to spare beyond them.
func pack(dst []byte, values []uint64, width int) []byte {
	end := len(dst) + packedSize(len(values), width)
	out := dst[len(dst) : end+8]
	if width == 64 {
		for i, v := range values {
			binary.BigEndian.PutUint64(out[8*i:], v)
		}
		return dst[:end]
	}
	var word uint64
	step, held, at := uint(width)&63, uint(0), uint(0)
	if width <= 14 {
		for ; len(values) >= 4; values = values[4:] {
			word = (((word<<step|values[0])<<step|values[1])<<step|values[2])<<step | values[3]
			held += 4 * step
			binary.BigEndian.PutUint64(out[at:], word<<(-held&63))
			at, held = at+held>>3, held&7
		}
	}
	for _, v := range values {
		word = word<<step | v
		held += step
		binary.BigEndian.PutUint64(out[at:], word<<(-held&63))
		at, held = at+held>>3, held&7
	}
	return dst[:end]
}

func zigzag(v int64) uint64 { return uint64(v<<1 ^ v>>63) }

func unzigzag(u uint64) int64 { return int64(u>>1) ^ -int64(u&1) }
