package rle

import (
	"encoding/binary"

	"github.com/strata/strata/formats/orc/internal/stream"
	"github.com/strata/strata/internal/pool"
)

// Bytes and version 1 integers share a header byte: from 0 up, a run of that many values plus
// three; from -1 down, that many literals.
const (
	minRepeat   = 3
	maxRepeat   = 127 + minRepeat
	maxLiterals = 128
)

// NewBytes reads bytes.
func NewBytes(in *stream.Reader) *Reader[byte] {
	return &Reader[byte]{in: in, perUnit: 1, decode: func(queue []byte) []byte { return byteRun(queue, in) }}
}

// NewBooleans reads bits, the highest of a byte first, as a 0 or 1 each.
func NewBooleans(in *stream.Reader) *Reader[byte] {
	return &Reader[byte]{in: in, perUnit: 8, decode: func(queue []byte) []byte {
		start := len(queue)
		queue = byteRun(queue, in)
		n := len(queue) - start
		queue = pool.Resize(queue, start+8*n)
		for i := n - 1; i >= 0; i-- {
			binary.LittleEndian.PutUint64(queue[start+8*i:], spreadBits(queue[start+i]))
		}
		return queue
	}}
}

func byteRun(queue []byte, in *stream.Reader) []byte {
	header := int(int8(in.Byte()))
	if header < 0 {
		return append(pool.Grow(queue, -header), in.Take(-header)...)
	}
	queue, run := extend(queue, header+minRepeat)
	fill(run, in.Byte())
	return queue
}

// A product with mirror moves bit 7-i of a byte to the top of byte i, or back from the bottom.
const mirror = 0x8040201008040201

func spreadBits(b byte) uint64 { return uint64(b) * mirror >> 7 & 0x0101010101010101 }

func gatherBits(flags []byte) byte { return byte(binary.LittleEndian.Uint64(flags) * mirror >> 56) }

// AppendBytes encodes bytes, growing dst through package pool.
func AppendBytes(dst, values []byte) []byte {
	dst = pool.Grow(dst, len(values)+len(values)/maxLiterals+1)
	for len(values) > 0 {
		n := 0
		if startsRepeat(values) {
			for n < min(len(values), maxRepeat) && values[n] == values[0] {
				n++
			}
			dst = append(dst, byte(n-minRepeat), values[0])
		} else {
			for n < min(len(values), maxLiterals) && !startsRepeat(values[n:]) {
				n++
			}
			dst = append(append(dst, byte(-n)), values[:n]...)
		}
		values = values[n:]
	}
	return dst
}

func startsRepeat(values []byte) bool {
	return len(values) >= minRepeat && (values[0]^values[1])|(values[0]^values[2]) == 0
}

// AppendBooleans encodes flags that are 0 or 1, eight to a byte, and overwrites them.
// It fills the last byte up with zeros.
func AppendBooleans(dst, flags []byte) []byte {
	n := len(flags) / 8
	var last [8]byte
	rest := copy(last[:], flags[8*n:])
	for i := range n {
		flags[i] = gatherBits(flags[8*i:])
	}
	if rest > 0 {
		flags[n] = gatherBits(last[:])
		n++
	}
	return AppendBytes(dst, flags[:n])
}
