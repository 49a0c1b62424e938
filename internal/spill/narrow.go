package spill

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/parquet-go/bitpack"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// fewestNarrowed values repay the words that describe them.
const fewestNarrowed = 32

// mayNarrow says whether an array's values come after a word that gives their width in bits.
func mayNarrow(shape column.Shape, width, rows int) bool {
	return shape == column.Fixed && (width == 4 || width == 8) && rows >= fewestNarrowed
}

// appendNarrowed writes values as their distances from the least, if that saves a quarter.
func appendNarrowed[T int32 | int64](dst []byte, values []T, whole int) []byte {
	least, most := simd.Bounds(values)
	width := max(bits.Len64(uint64(most)-uint64(least)), 1)
	if width > whole*3/4 {
		return appendBuffer(appendWord(dst, uint64(whole)), pool.Bytes(values))
	}
	distances := pool.Resize[T](nil, len(values))[:len(values)]
	defer pool.Put(distances)
	simd.Offset(distances, values, -least)
	size := packedSize(len(values), width)
	dst = appendWord(appendWord(appendWord(dst, uint64(width)), uint64(least)), uint64(size))
	dst = pool.Resize(dst, len(dst)+size)
	clear(dst[len(dst)-bitpack.PaddingInt64-word:])
	bitpack.Pack(dst[len(dst)-size:], distances, uint(width))
	return dst
}

func packedSize(rows, width int) int { return (rows*width+63)/64*word + bitpack.PaddingInt64 }

func widen[T int32 | int64](d *decoder, rows int, whole uint64) *memory.Buffer {
	width := d.number()
	if width == whole {
		return d.buffer()
	}
	least, packed := T(d.number()), d.bytes()
	if width == 0 || width > whole || rows > 8*len(packed) || len(packed) != packedSize(rows, int(width)) {
		d.overrun = true
		return nil
	}
	values := pool.Resize[T](nil, rows)
	bitpack.Unpack(values, packed, uint(width))
	simd.Offset(values, values, least)
	return column.Lend(values)
}

func appendWord(dst []byte, value uint64) []byte {
	return binary.LittleEndian.AppendUint64(pool.Grow(dst, word), value)
}
