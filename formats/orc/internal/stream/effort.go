package stream

import (
	"encoding/binary"
	"math"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress"
	"github.com/klauspost/compress/huff0"

	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/pool"
)

// An effort spares a stream the search for repeats, which is most of the time that compression takes,
// while trials show that it has none: hashes, random identifiers, measurements. Then a block is only
// entropy coded, or left as it is. A level that the user chose is always spent in full.
type effort struct {
	untilTrial int // blocks

	// The last trial's block, as shares of its size: by the frequencies of its bytes, and compressed.
	entropy, ratio float64
}

const (
	trialEvery     = 16
	sampleSize     = 4 << 10
	smallDeviation = 0.04
	incompressible = 0.92
)

// compress appends a block's compressed form, or nothing if it is best left as it is.
func (e *effort) compress(c codec.Codec, dst, block []byte) ([]byte, error) {
	const leastWorthTrying = 32
	switch {
	case len(block) < leastWorthTrying:
		return dst, nil
	case c.Level != 0 || len(block) < sampleSize:
		return c.Compress(dst, block)
	}
	share := func(out []byte) float64 { return float64(len(out)-len(dst)) / float64(len(block)) }
	sample := block[(len(block)-sampleSize)/2:][:sampleSize]
	entropy := float64(compress.ShannonEntropyBits(sample)) / (8 * sampleSize)
	if e.untilTrial > 0 && math.Abs(entropy-e.entropy) < smallDeviation {
		e.untilTrial--
		if e.ratio > incompressible {
			return dst, nil
		}
		if c.Kind == codec.Zstd {
			out := appendHuffmanFrame(dst, block)
			if share(out) < e.ratio*(1+2*smallDeviation) {
				return out, nil
			}
			dst = out[:len(dst)]
		}
	}
	out, err := c.Compress(dst, block)
	*e = effort{entropy: entropy, ratio: share(out)}
	const oneBit = 1.0 / 8 // the least that a code for each byte comes to
	if e.ratio > max(entropy, oneBit)*(1-smallDeviation) {
		e.untilTrial = trialEvery
	}
	return out, err
}

var huffmanCoders = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone} }}

// appendHuffmanFrame appends a zstd frame (RFC 8878) whose blocks are all literals.
func appendHuffmanFrame(dst, src []byte) []byte {
	const (
		frameMagic = 0xFD2FB528
		descriptor = 0b1010_0100 // a four-byte content size, one segment, a checksum
		largest    = 128 << 10

		rawBlock, compressedBlock = 0, 2
		fourStreams               = 0b11_10 // Huffman-coded literals, with sizes of 18 bits
		overhead                  = 6       // the literals' header, and a count of no sequences
	)
	coder := huffmanCoders.Get().(*huff0.Scratch)
	defer huffmanCoders.Put(coder)

	dst = pool.Grow(dst, len(src)+len(src)/1024+32)
	dst = append(binary.LittleEndian.AppendUint32(dst, frameMagic), descriptor)
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(src)))
	for rest := src; len(rest) > 0; {
		block := rest[:min(len(rest), largest)]
		rest = rest[len(block):]
		header := func(kind, size int) {
			last := 1 - min(len(rest), 1)
			dst = appendLittleEndian(dst, uint64(size<<3|kind<<1|last), 3)
		}
		if coded, _, err := huff0.Compress4X(block, coder); err == nil && len(coded)+overhead < len(block) {
			header(compressedBlock, len(coded)+overhead)
			dst = appendLittleEndian(dst, uint64(len(coded))<<22|uint64(len(block))<<4|fourStreams, 5)
			dst = append(append(dst, coded...), 0)
		} else {
			header(rawBlock, len(block))
			dst = append(dst, block...)
		}
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(xxhash.Sum64(src)))
}

func appendLittleEndian(dst []byte, v uint64, size int) []byte {
	return binary.LittleEndian.AppendUint64(dst, v)[:len(dst)+size]
}
