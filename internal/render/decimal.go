package render

import (
	"encoding/binary"
	"math/bits"
)

// maxScale is the most digits that a decimal has. A scale beyond it is printed as an exponent,
// so that a type cannot ask for gigabytes of zeros.
const maxScale = 76

// Decimal appends a little-endian two's complement integer of 16 or 32 bytes, divided by ten to
// the power of scale. Every digit of the scale is kept.
func Decimal(dst, value []byte, scale int) []byte {
	var storage [4]uint64
	words := storage[:len(value)/8]
	for i := range words {
		words[i] = binary.LittleEndian.Uint64(value[8*i:])
	}
	if int64(words[len(words)-1]) < 0 {
		dst = append(dst, '-')
		var borrow uint64
		for i, word := range words {
			words[i], borrow = bits.Sub64(0, word, borrow)
		}
	}
	start := len(dst)
	dst = wideUint(dst, words)
	switch {
	case scale > maxScale:
		return Int(append(dst, "e-"...), int64(scale))
	case scale < -maxScale:
		return Int(append(dst, "e+"...), -int64(scale))
	case scale > 0:
		return insertPoint(dst, start, scale)
	case dst[start] == '0':
		return dst
	}
	for range -scale {
		dst = append(dst, '0')
	}
	return dst
}

// wideUint appends an integer of several words, the lowest first. It uses them up.
func wideUint(dst []byte, words []uint64) []byte {
	for len(words) > 1 && words[len(words)-1] == 0 {
		words = words[:len(words)-1]
	}
	if len(words) == 1 {
		return Uint(dst, words[0])
	}
	var rest uint64
	for i := len(words) - 1; i >= 0; i-- {
		words[i], rest = bits.Div64(rest, words[i], 1e16)
	}
	dst = binary.LittleEndian.AppendUint64(wideUint(dst, words), spread(rest/1e8)|zeros)
	return binary.LittleEndian.AppendUint64(dst, spread(rest%1e8)|zeros)
}

// insertPoint puts a point before the last scale digits of dst[start:], adding zeros in front
// until there is one before the point.
func insertPoint(dst []byte, start, scale int) []byte {
	moved := min(len(dst)-start, scale)
	point := max(len(dst)-scale, start+1)
	from, end := len(dst)-moved, point+1+scale
	dst, _ = extend(dst, end-len(dst))
	dst = dst[:end]
	copy(dst[end-moved:], dst[from:])
	for i := from; i < end-moved; i++ {
		dst[i] = '0'
	}
	dst[point] = '.'
	return dst
}
