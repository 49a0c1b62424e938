package columnar

import (
	"encoding/binary"

	"github.com/strata/strata/internal/pool"
)

// AppendFlags appends some bits of an Arrow bitmap as a 0 or 1 each, growing dst through package pool.
func AppendFlags(dst, bitmap []byte, from, to int) []byte {
	start := len(dst)
	dst = pool.Resize(dst, start+to-from)
	for flags := dst[start:]; from < to; {
		if from&7 == 0 && len(flags) >= 8 {
			// The product copies the byte eight times, the mask keeps one bit of each, and the sum carries it up.
			bits := uint64(bitmap[from>>3]) * 0x0101010101010101 & 0x8040201008040201
			binary.LittleEndian.PutUint64(flags, (bits+0x7F7F7F7F7F7F7F7F)>>7&0x0101010101010101)
			flags, from = flags[8:], from+8
		} else {
			flags[0] = bitmap[from>>3] >> (from & 7) & 1
			flags, from = flags[1:], from+1
		}
	}
	return dst
}

// Squeeze keeps the values whose flag is 1, in place. Nil flags keep all.
func Squeeze[T any](values []T, flags []byte) []T {
	if flags == nil {
		return values
	}
	kept := 0
	for i, flag := range flags[:len(values)] {
		values[kept] = values[i]
		kept += int(flag)
	}
	return values[:kept]
}
