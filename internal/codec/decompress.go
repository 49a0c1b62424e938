package codec

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/anchore/go-lzo"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/strata/strata/internal/codec/internal/inflate"
	"github.com/strata/strata/internal/pool"
)

// ErrTooLarge means that data decompresses to more than the limit.
var ErrTooLarge = errors.New("it expands to more bytes than it should")

// The most that a byte of each block format can expand to.
const (
	snappyExpansion = 22
	lzExpansion     = 256
)

// Decompress appends the contents of src to dst, which it grows through package pool.
// The limit may be a file's own claim: memory follows what src really holds.
func (k Kind) Decompress(dst, src []byte, limit int) ([]byte, error) {
	dst, err := k.decompress(dst, src, max(limit, 0))
	if err != nil {
		return dst, fmt.Errorf("bad %v data: %w", k, err)
	}
	return dst, nil
}

func (k Kind) decompress(dst, src []byte, limit int) ([]byte, error) {
	switch k {
	case None:
		if len(src) > limit {
			return dst, ErrTooLarge
		}
		return append(pool.Grow(dst, len(src)), src...), nil
	case Snappy:
		n, err := s2.DecodedLen(src)
		if err != nil {
			return dst, err
		}
		if n > min(limit, snappyExpansion*len(src)) {
			return dst, ErrTooLarge
		}
		dst = pool.Grow(dst, n)
		out, err := s2.Decode(spare(dst), src)
		return dst[:len(dst)+len(out)], err
	case LZ4:
		return expandBlock(dst, src, limit, lz4.UncompressBlock)
	case LZO:
		return expandBlock(dst, src, limit, lzo.Decompress)
	case Zstd:
		return expandZstd(dst, src, limit)
	}
	return k.expandStream(dst, src, limit)
}

func expandBlock(dst, src []byte, limit int, expand func(src, dst []byte) (int, error)) ([]byte, error) {
	room := min(limit, lzExpansion*len(src))
	dst = pool.Grow(dst, room)
	n, err := expand(src, spare(dst)[:room])
	if err != nil {
		return dst, err
	}
	return dst[:len(dst)+n], nil
}

// firstRoom is as much output as is made room for before the input proves to need more.
func firstRoom(src []byte, limit int) int { return min(limit, max(16*len(src), 2<<20)) }

// zstdSlack is the spare capacity with which the library copies in whole vectors up to the end.
const zstdSlack = 64

// zstdDecoder serves every core at once, and stays within the capacity that it is given.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false))
})

func expandZstd(dst, src []byte, limit int) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return dst, err
	}
	dst = pool.Grow(dst, firstRoom(src, limit)+zstdSlack)
	out, err := decoder.DecodeAll(src, spare(dst)[:0])
	switch {
	case err != nil:
		// Either damage or too little room. Streaming tells which, and believes no stated size.
		return Zstd.expandStream(dst, src, limit)
	case len(out) > limit:
		return dst, ErrTooLarge
	}
	if isInPlace := len(out) > 0 && &out[0] == &spare(dst)[0]; isInPlace {
		return dst[:len(dst)+len(out)], nil
	}
	return append(pool.Grow(dst, len(out)), out...), nil
}

var idleInflaters = sync.Pool{New: func() any { return new(inflate.Reader) }}

func (k Kind) expandStream(dst, src []byte, limit int) ([]byte, error) {
	if framing, ok := inflateFramings[k]; ok { // pages and chunks are small beside a reader's buffers, so those are reused
		r := idleInflaters.Get().(*inflate.Reader)
		defer idleInflaters.Put(r)
		r.Reset(bytes.NewReader(src), framing)
		return readAll(dst, r, firstRoom(src, limit), limit)
	}
	r, err := k.NewReader(bytes.NewReader(src))
	if err != nil {
		return dst, err
	}
	return readAll(dst, r, firstRoom(src, limit), limit)
}

func readAll(dst []byte, r io.Reader, room, limit int) ([]byte, error) {
	start := len(dst)
	for dst = pool.Grow(dst, room+1); ; dst = pool.Grow(dst, 1) {
		n, err := r.Read(spare(dst))
		dst = dst[:len(dst)+n]
		switch {
		case len(dst)-start > limit:
			return dst[:start], ErrTooLarge
		case errors.Is(err, io.EOF):
			return dst, nil
		case err != nil:
			return dst[:start], err
		}
	}
}
