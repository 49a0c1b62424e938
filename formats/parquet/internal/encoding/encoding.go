// Package encoding holds Parquet's encodings of values and levels.
//
// Decoders stream: a few bytes may stand for billions of values, so none sizes anything by a count
// in the page. They append physical values to a [column.Buffer], a byte for each boolean, and
// encoders take them from one. Encoders append to a buffer that they grow through package pool.
package encoding

import (
	"encoding/binary"
	"fmt"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A Decoder yields the values of one page that are not null.
type Decoder interface {
	// Size is about how many bytes the next n byte arrays hold. It is zero for other types.
	Size(n int) int64
	Read(dst *column.Buffer, n int) error
	Skip(n int) error
}

var errShort = formats.Corrupt("the page holds fewer values than it should")

// NewDecoder decodes a page that does not use a dictionary. Width is the size of a value in bytes.
func NewDecoder(e meta.Encoding, t meta.Type, width int, page []byte) (Decoder, error) {
	switch {
	case len(page) == 0 && e >= meta.Plain && e <= meta.ALP:
		return absent{}, nil
	case e == meta.Plain && t == meta.Boolean:
		return &booleans{Hybrid{packed: packed{page, 1, 0, 8 * len(page)}}}, nil
	case e == meta.Plain && t == meta.ByteArray:
		return &plainArrays{page}, nil
	case e == meta.Plain:
		return &plainFixed{page, width}, nil
	case e == meta.RLE && t == meta.Boolean:
		runs, _, err := CutSized(page)
		return &booleans{NewHybrid(runs, 1)}, err
	case e == meta.DeltaBinaryPacked && t == meta.Int32:
		return newDeltaIntegers[int32](page)
	case e == meta.DeltaBinaryPacked && t == meta.Int64:
		return newDeltaIntegers[int64](page)
	case e == meta.DeltaLengthByteArray && t == meta.ByteArray:
		return newDeltaLengths(page)
	case e == meta.DeltaByteArray && (t == meta.ByteArray || t == meta.FixedLenByteArray):
		return newDeltaPrefixes(page)
	case e == meta.ByteStreamSplit && t != meta.Boolean && t != meta.ByteArray:
		return newStreams(page, width)
	case e == meta.ALP && (t == meta.Float || t == meta.Double):
		return newALP(page, width)
	}
	return nil, fmt.Errorf("%w: encoding %v for %v values", formats.ErrUnsupported, e, t)
}

// absent decodes a page of nulls whose writer left out even the encoding's header.
type absent struct{ fixedSize }

func (a absent) Read(_ *column.Buffer, n int) error { return a.Skip(n) }

func (absent) Skip(n int) error {
	if n > 0 {
		return errShort
	}
	return nil
}

type fixedSize struct{}

func (fixedSize) Size(int) int64 { return 0 }

// CutSized splits off bytes that follow their length, which takes four.
func CutSized(src []byte) (body, rest []byte, err error) {
	if len(src) < 4 || uint64(binary.LittleEndian.Uint32(src)) > uint64(len(src)-4) {
		return nil, nil, errShort
	}
	end := 4 + int(binary.LittleEndian.Uint32(src))
	return src[4:end], src[end:], nil
}

// blockSize is how many bytes of a short byte array are moved at once, whatever its length.
const blockSize = 32

// A block is blockSize bytes. It is copied by halves, since for a larger move the compiler calls memmove.
type block [2][blockSize / 2]byte

func (b *block) set(from *block) { b[0], b[1] = from[0], from[1] }

// borrow takes n integers from the pool.
func borrow(n int) []int32 { return pool.Resize[int32](nil, n) }

// extend lengthens dst by n bytes, and returns those too.
func extend(dst []byte, n int) (whole, added []byte) {
	whole = pool.Resize(dst, len(dst)+n)
	return whole, whole[len(dst):]
}

func appendUvarint(dst []byte, value uint64) []byte {
	return binary.AppendUvarint(pool.Grow(dst, binary.MaxVarintLen64), value)
}

func appendVarint(dst []byte, value int64) []byte {
	return binary.AppendVarint(pool.Grow(dst, binary.MaxVarintLen64), value)
}
