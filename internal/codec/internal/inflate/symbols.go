package inflate

import "unsafe"

func (r *Reader) decodeSymbols(wanted int) error {
	// Unless more input is to come, a symbol may begin in its last bit, and Read notices an overrun.
	lastBit := 8 * (len(r.in) - 16)
	if r.drained {
		lastBit = 8 * len(r.in)
	}
	out := r.out[r.first:]
	size, bit, stop := r.codes.decode(out[:len(out)+wanted], len(out), r.in, r.bit, lastBit)
	r.out, r.bit = r.out[:r.first+size], bit
	switch {
	case stop&isEnd != 0:
		return r.endBlock()
	case stop != 0:
		return errCorrupt
	}
	return nil
}

// decode goes on until out is full, or the input has passed a bit, or it meets an entry that is no
// byte or match, which it returns. It relies on the spare room after both buffers.
func (c *codes) decode(out []byte, at int, in []byte, bit, lastBit int) (_, _ int, stop entry) {
	dst, src := unsafe.Pointer(unsafe.SliceData(out)), unsafe.Pointer(unsafe.SliceData(in))
	number := func(e entry, word uint64) int { return int(e>>16) + int(word&(1<<(e&63)-1)>>(e>>8&15)) }
	for at < len(out) && bit <= lastBit {
		word := *(*uint64)(unsafe.Add(src, bit>>3)) >> (bit & 7)
		e := c.literals[word%(1<<literalBits)]
		if e&isLiteral != 0 {
			// A word has room for five, if their codes are short.
			for left := 5; e&isLiteral != 0 && left > 0; left-- {
				*(*byte)(unsafe.Add(dst, at)) = byte(e >> 16)
				at, bit, word = at+1, bit+int(uint8(e)), word>>(e&63)
				e = c.literals[word%(1<<literalBits)]
			}
			continue
		}
		if e&(isLink|isEnd|isInvalid) != 0 {
			if e&isLink != 0 {
				e = c.literals[(uint64(e>>16)+word>>literalBits%(1<<(longestCode-literalBits)))%uint64(len(c.literals))]
			}
			if e&isLiteral != 0 {
				*(*byte)(unsafe.Add(dst, at)) = byte(e >> 16)
				at, bit = at+1, bit+int(uint8(e))
				continue
			}
			if e&(isEnd|isInvalid) != 0 {
				return at, bit + int(uint8(e)), e
			}
		}
		length := number(e, word)
		bit, word = bit+int(uint8(e)), word>>(e&63)

		if e = c.distances[word%(1<<distanceBits)]; e&isLink != 0 {
			e = c.distances[(uint64(e>>16)+word>>distanceBits%(1<<(longestCode-distanceBits)))%uint64(len(c.distances))]
		}
		distance := number(e, word)
		if bit += int(uint8(e)); uint(distance-1) >= uint(at) { // an invalid entry gives zero
			return at, bit, isInvalid
		}

		// A match that overlaps itself doubles its pattern until a whole step lies behind.
		const step = 16
		from, to := at-distance, at
		for at += length; distance < step && to < at; to, distance = to+distance, 2*distance {
			*(*[step]byte)(unsafe.Add(dst, to)) = *(*[step]byte)(unsafe.Add(dst, from))
		}
		for ; to < at; from, to = from+step, to+step {
			*(*[step]byte)(unsafe.Add(dst, to)) = *(*[step]byte)(unsafe.Add(dst, from))
		}
	}
	return at, bit, 0
}
