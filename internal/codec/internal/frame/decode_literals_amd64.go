//go:build !purego

package frame

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sync"

	"github.com/klauspost/compress/fse"

	"github.com/strata/strata/internal/pool"
)

// readLiterals returns a block's literals, which Slack more bytes follow. If they are all of the
// block, it puts them straight in their place.
func (d *decoder) readLiterals(place []byte) (literals []byte, ok bool) {
	const raw, repeated, coded, codedAsBefore = 0, 1, 2, 3
	first := d.number(1)
	kind, form := first&3, first>>2&3
	size, stored := first>>3, 1
	switch {
	case kind >= coded:
		width := max(6+4*form, 10)
		sizes := first>>4 | d.number((2*width-4)/8)<<4
		size, stored = sizes&(1<<width-1), sizes>>width
	case form&1 == 1:
		size = first>>4 | d.number(1+form>>1)<<4
	}
	if kind == raw {
		stored = size
	}
	from := d.at
	body := d.take(stored)
	if d.at >= len(d.src) || size > len(place) {
		return nil, false
	}
	if literals = place[:size]; d.src[d.at] != 0 {
		d.literals = pool.Resize(d.literals[:0], size+Slack)
		literals = d.literals[:size]
	}
	switch kind {
	case raw:
		copy(literals, body)
		return literals, true
	case repeated:
		fill(literals, body[0])
		return literals, true
	case coded:
		from += d.codes.read(body, size)
	case codedAsBefore:
	}
	return literals, d.codes.isSet && d.codes.decode(literals, d.src[:d.at], from, form != 0)
}

// A codeBook says, for each value of the next longestCode bits, which bytes they begin with.
type codeBook struct {
	entries [1 << longestCode]codeEntry
	isSet   bool
}

type codeEntry struct {
	bytes        [4]byte
	width, count uint8
	firstWidth   uint8
	_            uint8
}

// read takes in the description of a code for so many literals, and returns its length.
func (c *codeBook) read(src []byte, literals int) int {
	var memory [256]byte
	weights, length := readWeights(memory[:0], src)
	var states [256]int // that the bytes of each weight take
	total := 0
	for _, weight := range weights {
		states[weight] += 1 << min(weight, longestCode+1) >> 1
		total += 1 << min(weight, longestCode+1) >> 1
	}
	longest := bits.Len(uint(total))
	rest := 1<<longest - total
	if c.isSet = total > 0 && longest <= longestCode && rest&(rest-1) == 0; !c.isSet {
		return 0
	}
	weights = append(weights, byte(bits.Len(uint(rest))))
	states[weights[len(weights)-1]] += rest
	if c.isSet = states[1] >= 2; !c.isSet {
		return 0
	}

	var next [longestCode + 2]int
	for weight := 1; weight <= longest; weight++ {
		next[weight+1] = next[weight] + states[weight]<<(longestCode-longest)
	}
	for b, weight := range weights {
		if width := uint8(longest+1) - weight; weight > 0 {
			run := c.entries[next[weight]:][:1<<(longestCode-width)]
			fill(run, codeEntry{bytes: [4]byte{byte(b)}, width: width, count: 1, firstWidth: width})
			next[weight] += len(run)
		}
	}
	const repaysJoining = 8 << longestCode
	if literals >= repaysJoining && c.entries[len(c.entries)*3/4].width <= longestCode/2 {
		c.join()
	}
	return length
}

var weightDecoders = sync.Pool{New: func() any { return new(fse.Scratch) }}

// readWeights appends those of all the bytes but the last, or none if they are damaged.
func readWeights(dst, src []byte) (weights []byte, length int) {
	if len(src) == 0 {
		return nil, 0
	}
	if count := int(src[0]) - 127; count > 0 {
		for length = 1 + (count+1)/2; len(dst) < count && length <= len(src); {
			dst = append(dst, src[1+len(dst)/2]>>(4-len(dst)%2*4)&15)
		}
		return dst, length
	}
	coder := weightDecoders.Get().(*fse.Scratch)
	defer weightDecoders.Put(coder)
	length, coder.DecompressLimit = 1+int(src[0]), 255
	weights, err := fse.Decompress(src[1:min(length, len(src))], coder)
	if err != nil || length > len(src) || len(weights) > 255 {
		return nil, 0
	}
	return append(dst, weights...), length
}

// join lets an entry give all the bytes whose codes lie whole within its bits.
func (c *codeBook) join() {
	for i := range c.entries {
		e := &c.entries[i]
		width, count := e.width, uint8(1)
		for ; int(count) < len(e.bytes); count++ {
			next := &c.entries[i<<(width&15)%len(c.entries)]
			if width+next.firstWidth > longestCode {
				break
			}
			e.bytes[count], width = next.bytes[0], width+next.firstWidth
		}
		e.width, e.count = width, count
	}
}

// A lane is a stream of codes. It is read backwards, from one bit of the frame down to another.
type lane struct {
	bit, firstBit int
	out, end      int
}

// highestBit finds the 1 that ends a stream, or returns a negative number.
func highestBit(src []byte, from, to int) int {
	if from >= to || to > len(src) || src[to-1] == 0 {
		return -1
	}
	return 8*(to-1) + bits.Len8(src[to-1]) - 1
}

// bitsBelow returns the 56 bits or more that lie below one, in the top of a word.
// The headers before any stream keep it within the frame.
func bitsBelow(src []byte, bit int) uint64 {
	return binary.LittleEndian.Uint64(src[bit>>3-7:]) << (8 - bit&7)
}

// decode reads the one or four streams that lie between a place in src and its end.
func (c *codeBook) decode(out, src []byte, from int, four bool) bool {
	var memory [4]lane
	lanes, sizes, share := memory[:1], src[from:], len(out)
	if four {
		lanes, from, share = memory[:], from+6, (len(out)+3)/4
	}
	if from >= len(src) || share*(len(lanes)-1) > len(out) {
		return false
	}
	for i := range lanes {
		to := len(src)
		if i < len(lanes)-1 {
			to = from + int(binary.LittleEndian.Uint16(sizes[2*i:]))
		}
		lanes[i], from = lane{highestBit(src, from, to), 8 * from, i * share, min((i+1)*share, len(out))}, to
	}
	c.decodeBulk(out, src, lanes)
	for _, l := range lanes {
		for ; l.out < l.end && l.bit > l.firstBit; l.out++ {
			e := &c.entries[bitsBelow(src, l.bit)>>(64-longestCode)]
			out[l.out], l.bit = e.bytes[0], l.bit-int(e.firstWidth)
		}
		if l.out != l.end || l.bit != l.firstBit {
			return false
		}
	}
	return true
}

// decodeRounds takes five entries from each lane in each round, and checks nothing.
//
//go:noescape
func decodeRounds(entries *[1 << longestCode]codeEntry, out, src *byte, lanes *[4]lane, rounds int)

// decodeBulk goes on for as long as no lane could overrun. One that is done repeats another.
func (c *codeBook) decodeBulk(out, src []byte, lanes []lane) {
	const bitsInRound, bytesInRound = 5 * longestCode, 5 * 4
	for {
		live, rounds := make([]int, 0, 4), math.MaxInt
		for i, l := range lanes {
			if safe := min((l.bit-l.firstBit)/bitsInRound, (l.end-l.out)/bytesInRound); safe > 0 {
				live, rounds = append(live, i), min(rounds, safe)
			}
		}
		if len(live) == 0 {
			return
		}
		var abreast [4]lane
		for i := range abreast {
			abreast[i] = lanes[live[min(i, len(live)-1)]]
		}
		decodeRounds(&c.entries, &out[0], &src[0], &abreast, rounds)
		for i, own := range live {
			lanes[own] = abreast[i]
		}
	}
}
