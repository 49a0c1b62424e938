package render

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// zeros turns eight digits, a byte each, into their characters.
const zeros = 0x3030303030303030

// Int appends an integer.
func Int(dst []byte, n int64) []byte {
	if uint64(n) < 1e8 {
		dst, out := extend(dst, 8)
		return dst[:len(dst)+putLeading(out, spread(uint64(n)))]
	}
	if n < 0 {
		return Uint(append(dst, '-'), -uint64(n))
	}
	return Uint(dst, uint64(n))
}

// Uint appends an unsigned integer.
func Uint(dst []byte, n uint64) []byte {
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(Uint(dst, n/1e8), spread(n%1e8)|zeros)
	}
	dst, out := extend(dst, 8)
	return dst[:len(dst)+putLeading(out, spread(n))]
}

// extend returns dst with room for n more bytes, and that room.
func extend(dst []byte, n int) (grown, room []byte) {
	if cap(dst)-len(dst) < n {
		dst = slices.Grow(dst, n)
	}
	return dst, dst[len(dst):][:n]
}

// spread gives the eight digits of n < 1e8 a byte each, the first digit lowest. It divides by 10000,
// then both halves at once by 100, and then the quarters by 10.
func spread(n uint64) uint64 {
	high := n * 109951163 >> 40
	n = n<<32 + high - high*(10000<<32)
	high = n * 5243 >> 19 & 0x7F_0000007F
	n = n<<16 + high - high*(100<<16)
	high = n * 103 >> 10 & 0x000F_000F_000F_000F
	return n<<8 + high - high*(10<<8)
}

// putLeading writes spread digits without their leading zeros, and counts them: one at least.
// It overwrites eight bytes.
func putLeading(out []byte, digits uint64) int {
	skipped := bits.TrailingZeros64(digits|1<<56) & 56
	binary.LittleEndian.PutUint64(out, digits>>skipped|zeros)
	return 8 - skipped>>3
}

// putTrailing is putLeading for a fraction, whose zeros are dropped from the end.
func putTrailing(out []byte, digits uint64) int {
	binary.LittleEndian.PutUint64(out, digits|zeros)
	return (bits.Len64(digits|1) + 7) >> 3
}
