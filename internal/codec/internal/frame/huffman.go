package frame

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/fse"

	"github.com/strata/strata/internal/pool"
)

const longestCode = 11

// A code maps bytes to bits. A byte that does not occur has length 0.
type code struct {
	bits    [256]uint64
	lengths [256]uint8
	longest uint8
	last    int // the highest byte that occurs
}

// histogram counts in four tables, since an increment must wait for the last one of its counter.
func histogram(block []byte) (counts [256]uint32) {
	var second, third, fourth [256]uint32
	eights := pool.As[[8]byte](block)
	for i := range eights {
		b := &eights[i]
		counts[b[0]]++
		second[b[1]]++
		third[b[2]]++
		fourth[b[3]]++
		counts[b[4]]++
		second[b[5]]++
		third[b[6]]++
		fourth[b[7]]++
	}
	for _, b := range block[8*len(eights):] {
		counts[b]++
	}
	for b := range counts {
		counts[b] += second[b] + third[b] + fourth[b]
	}
	return counts
}

// appendCoded is appendTo with the best code for a block, in which at least two bytes occur.
// It also returns nil if that would save too little to be worth decoding.
func appendCoded(dst, block []byte, counts *[256]uint32) []byte {
	var c code
	c.fit(counts, len(block))
	size := 0
	for b, count := range counts {
		size += int(count) * int(c.lengths[b])
	}
	if size/8 > len(block)-len(block)/64 {
		return nil
	}
	return c.appendTo(dst, block)
}

// fit makes the code for so many bytes.
func (c *code) fit(counts *[256]uint32, total int) {
	var symbols [256]uint32 // each is its count above the byte itself
	n := 0
	for b, count := range counts {
		symbols[uint8(n)] = count<<8 | uint32(b)
		n += int(min(count, 1))
	}
	c.last = int(uint8(symbols[n-1]))
	sortByCount(symbols[:n])
	// Treating the rarest bytes as less rare shortens the longest codes.
	for floor := uint32(total>>longestCode + 1); !c.setLengths(symbols[:n], floor); {
		floor *= 2
	}

	// Codes count up from the longest, and within a length in the order of the bytes.
	var ofLength, next [longestCode + 1]uint64
	for _, length := range c.lengths {
		ofLength[length]++
	}
	for length := c.longest; length > 1; length-- {
		next[length-1] = (next[length] + ofLength[length]) / 2
	}
	for b, length := range c.lengths {
		c.bits[b] = next[length]
		next[length]++
	}
}

// sortByCount is a radix sort, since a small block has little else to do.
func sortByCount(symbols []uint32) {
	const digit = 6
	var spare [256]uint32
	for shift, most := 8, slices.Max(symbols); most>>shift > 0; shift += digit {
		var starts [1 << digit]uint16
		for _, symbol := range symbols {
			starts[symbol>>(shift&31)%(1<<digit)]++
		}
		sum := uint16(0)
		for i, count := range starts {
			starts[i], sum = sum, sum+count
		}
		for _, symbol := range symbols {
			start := &starts[symbol>>(shift&31)%(1<<digit)]
			spare[uint8(*start)] = symbol
			*start++
		}
		copy(symbols, spare[:])
	}
}

// setLengths builds Huffman's tree, and reports whether it is shallow enough. Leaves come sorted,
// and inner nodes are made in order, so the lightest node is at the head of one or the other.
func (c *code) setLengths(symbols []uint32, floor uint32) bool {
	var (
		weights [2 * 256]uint32 // the leaves, and the inner nodes after a gap that is never the lightest
		parents [2 * 256]uint16
		depths  [2 * 256]uint8
	)
	leaves, root := len(symbols), 2*len(symbols)-1
	for i, symbol := range symbols {
		weights[i] = max(symbol>>8, floor)
	}
	weights[leaves] = math.MaxInt32
	for made, leaf, inner := leaves+1, 0, leaves+1; made <= root; made++ {
		weights[made] = math.MaxInt32
		sum := uint32(0)
		for range 2 { // the choice is a toss-up, so it is made without a branch
			a, b := weights[leaf], weights[inner]
			isInner := int((b - a) >> 31)
			parents[leaf], parents[inner] = uint16(made), uint16(made)
			sum, leaf, inner = sum+min(a, b), leaf+1-isInner, inner+isInner
		}
		weights[made] = sum
	}
	for i := root - 1; i >= 0; i-- {
		depths[i] = depths[parents[i]] + 1
	}
	for i, symbol := range symbols {
		c.lengths[byte(symbol)] = depths[i]
	}
	c.longest = slices.Max(depths[:leaves])
	return c.longest <= longestCode
}

var weightCoders = sync.Pool{New: func() any { return new(fse.Scratch) }}

// appendWeights describes the code by a weight for each byte but the last, which is implied.
// Up to 128 go two to a byte. More must be compressed, which is not always possible.
func (c *code) appendWeights(dst []byte) (_ []byte, ok bool) {
	weights := make([]byte, 256)
	for b, length := range c.lengths[:c.last] {
		if length > 0 {
			weights[b] = c.longest + 1 - length
		}
	}
	if c.last <= 128 {
		dst = append(dst, byte(127+c.last))
		for b := 0; b < c.last; b += 2 {
			dst = append(dst, weights[b]<<4|weights[b+1])
		}
		return dst, true
	}
	coder := weightCoders.Get().(*fse.Scratch)
	defer weightCoders.Put(coder)
	coder.TableLog = 6
	compressed, err := fse.Compress(weights[:c.last], coder)
	if err != nil || len(compressed) >= 128 {
		return dst, false
	}
	return append(append(dst, byte(len(compressed))), compressed...), true
}

// appendTo appends the code and a block in it, or returns nil. It needs room in dst for every byte
// to get the longest code.
func (c *code) appendTo(dst, block []byte) []byte {
	dst, ok := c.appendWeights(dst)
	if !ok {
		return nil
	}
	sizes, quarter := len(dst), (len(block)+3)/4
	dst = dst[:sizes+6]
	for i := range 3 {
		start := len(dst)
		dst = c.appendStream(dst, block[i*quarter:][:quarter])
		binary.LittleEndian.PutUint16(dst[sizes+2*i:], uint16(len(dst)-start))
	}
	return c.appendStream(dst, block[3*quarter:])
}

// appendStream writes the codes from the last to the first, then a 1, for they are read backwards.
func (c *code) appendStream(dst, src []byte) []byte {
	out, w, odd := dst[:cap(dst)], bitWriter{at: len(dst)}, len(src)%5
	if hasKernels {
		codeKernel(c, &w, out, src[odd:])
	} else {
		w = c.codeSlowly(w, out, src[odd:])
	}
	for _, b := range slices.Backward(src[:odd]) {
		w = w.add(uint32(c.bits[b]), c.lengths[b])
	}
	return w.add(1, 1).close(out)
}

// codeSlowly takes bytes by fives, whose codes fit a word together.
func (c *code) codeSlowly(w bitWriter, out, src []byte) bitWriter {
	for end := len(src); end > 0; end -= 5 {
		five := src[end-5 : end : end]
		bits := c.bits[five[0]]<<(c.lengths[five[1]]&63) | c.bits[five[1]]
		bits = bits<<(c.lengths[five[2]]&63) | c.bits[five[2]]
		bits = bits<<(c.lengths[five[3]]&63) | c.bits[five[3]]
		bits = bits<<(c.lengths[five[4]]&63) | c.bits[five[4]]
		w.pending |= bits << (w.count & 63)
		w.count += uint(c.lengths[five[0]] + c.lengths[five[1]] + c.lengths[five[2]] + c.lengths[five[3]] + c.lengths[five[4]])
		w = w.flush(out)
	}
	return w
}
