//go:build !purego

package frame

import (
	"encoding/binary"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/strata/strata/internal/pool"
)

// A decoder holds what a block may take over from the one before it.
type decoder struct {
	src      []byte // the frame, as far as the end of the block at hand
	at       int
	out      []byte // as far as that block may reach
	literals []byte

	codes codeBook
	machine
}

var idleDecoders = sync.Pool{New: func() any { return new(decoder) }}

// Decode appends the contents of frames to dst, within its capacity less Slack. It declines whatever
// is damaged, too large or unusual, and leaves it to a complete decoder to say which.
func Decode(dst, src []byte) (_ []byte, ok bool) {
	if !hasKernels || cap(dst)-len(dst) < Slack {
		return dst, false
	}
	d := idleDecoders.Get().(*decoder)
	defer func() {
		pool.Put(d.literals)
		d.src, d.out, d.literals = nil, nil, nil
		idleDecoders.Put(d)
	}()
	for len(src) > 0 {
		size, ok := d.frame(dst[len(dst):cap(dst)-Slack], src)
		if !ok {
			return dst, false
		}
		dst, src = dst[:len(dst)+size], src[d.at:]
	}
	return dst, true
}

// take returns the next n bytes, or nil if there are fewer. Then nothing more can be taken.
func (d *decoder) take(n int) []byte {
	if d.at += n; d.isOverrun() {
		return nil
	}
	return d.src[d.at-n : d.at]
}

func (d *decoder) isOverrun() bool { return d.at > len(d.src) }

func (d *decoder) number(bytes int) int {
	var word [8]byte
	copy(word[:], d.take(bytes))
	return int(binary.LittleEndian.Uint64(word[:]))
}

func (d *decoder) frame(out, src []byte) (size int, ok bool) {
	const oneSegment, hasChecksum, reservedOrDictionary = 1 << 5, 1 << 2, 0b1011
	d.src, d.at, d.codes.isSet, d.logs, d.distances = src, 0, false, [3]int{-1, -1, -1}, [3]int{1, 4, 8}
	magic, descriptor := d.number(4), d.number(1)
	if magic != frameMagic || descriptor&reservedOrDictionary != 0 {
		return 0, false
	}
	width := [...]int{descriptor & oneSegment >> 5, 2, 4, 8}[descriptor>>6]
	if descriptor&oneSegment == 0 {
		d.take(1) // the window, which here is all that came before
	}
	claimed := d.number(width)
	if width == 2 {
		claimed += 256
	}
	for last := false; !last; {
		header := d.number(blockHeaderSize)
		if size, ok = d.block(out, size, header>>1&3, header>>3); !ok {
			return 0, false
		}
		d.src, last = src, header&1 == 1
	}
	if descriptor&hasChecksum != 0 && uint32(d.number(4)) != uint32(xxhash.Sum64(out[:size])) {
		return 0, false
	}
	return size, !d.isOverrun() && (width == 0 || size == claimed)
}

// block decodes into out from some place on, and returns where it came to.
func (d *decoder) block(out []byte, from, kind, size int) (to int, ok bool) {
	out = out[:min(len(out), from+largestBlock)]
	switch {
	case size > largestBlock, kind != codedBlock && from+size > len(out):
	case kind == rawBlock:
		return from + copy(out[from:], d.take(size)), !d.isOverrun()
	case kind == repeatedBlock:
		fill(out[from:from+size], byte(d.number(1)))
		return from + size, !d.isOverrun()
	case kind == codedBlock && d.at+size <= len(d.src):
		d.src, d.out = d.src[:d.at+size], out
		literals, ok := d.readLiterals(out[from:])
		if ok {
			return d.readSequences(from, literals)
		}
	}
	return 0, false
}

func fill[T any](dst []T, value T) {
	for i := range dst[:min(len(dst), 16)] {
		dst[i] = value
	}
	for n := 16; n < len(dst); n *= 2 {
		copy(dst[n:], dst[:n])
	}
}
