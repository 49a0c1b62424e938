package frame

import "math/bits"

const (
	symbols = 64 // more than any of the three alphabets has

	leastLog, mostLog = 6, 8 // a table has a state for each symbol, and no more than offsets may
)

// A table is a finite state entropy code: each symbol owns a share of the states, and a step from
// one state to the next puts out fewer bits the larger that share is.
type table struct {
	counts [symbols]uint32 // how often each symbol occurs, and once normalized, its states
	log    uint8           // of the number of states

	next  [1 << mostLog]uint16 // states plus their number, in the order of their symbols
	rules [symbols]rule
	state uint32
}

type rule struct {
	width uint32 // added to a state, it leaves the bits to put out in the upper half
	first uint32 // added to what remains of the state, it indexes next
}

// normalize scales the counts to add up to a power of two, and keeps each that occurs above zero.
func (t *table) normalize(total int) {
	t.log = uint8(min(max(bits.Len(uint(total))-2, leastLog), mostLog))
	spare := 1 << t.log
	for symbol, count := range t.counts {
		if count > 0 {
			t.counts[symbol] = max(uint32((int(count)<<t.log+total/2)/total), 1)
			spare -= int(t.counts[symbol])
		}
	}
	for spare != 0 {
		commonest := 0
		for symbol, count := range t.counts {
			if count > t.counts[commonest] {
				commonest = symbol
			}
		}
		change := max(spare, -1-int(t.counts[commonest])/4)
		t.counts[commonest], spare = uint32(int(t.counts[commonest])+change), spare-change
	}
	// Some decoders take a table of one symbol for damage, so another gets a state that is never used.
	for symbol, count := range t.counts {
		if count == 1<<t.log {
			t.counts[symbol], t.counts[1-min(symbol, 1)] = count-1, 1
		}
	}
}

// appendCounts describes the table. Each count takes as few bits as the states that remain allow.
func (t *table) appendCounts(dst []byte) []byte {
	out := dst[:cap(dst)]
	w := bitWriter{at: len(dst)}.add(uint32(t.log-5), 4)
	for symbol, remaining := 0, uint32(1)<<t.log; remaining > 0; symbol++ {
		value, width := t.counts[symbol]+1, uint8(bits.Len32(remaining+1))
		switch short := uint32(1)<<width - 1 - (remaining + 1); {
		case value < short:
			w = w.add(value, width-1)
		case value < 1<<(width-1):
			w = w.add(value, width)
		default:
			w = w.add(value+short, width)
		}
		remaining -= t.counts[symbol]
		// After a zero, two bits at a time count the zeros that follow it.
		for zeros := uint32(3); value == 1 && zeros == 3; {
			for zeros = 0; zeros < 3 && t.counts[symbol+1] == 0; zeros++ {
				symbol++
			}
			w = w.add(zeros, 2).flush(out)
		}
		w = w.flush(out)
	}
	return w.close(out)
}

// build deals the states out to the symbols as a decoder does.
func (t *table) build() {
	var (
		owners [1 << mostLog]uint8
		filled [symbols]uint32
		size   = uint32(1) << t.log
		used   uint32
		at     int
	)
	for symbol, count := range t.counts {
		for range count {
			owners[at], at = uint8(symbol), nextOwned(at, int(size))
		}
		widest := uint32(t.log) - uint32(bits.Len32(max(count, 2)-1)-1)
		t.rules[symbol] = rule{widest<<16 - count<<widest, used - count}
		filled[symbol], used = used, used+count
	}
	for state, symbol := range owners[:size] {
		t.next[filled[symbol]] = uint16(size) + uint16(state)
		filled[symbol]++
	}
}

// nextOwned is the order in which states are dealt out. It comes to each once.
func nextOwned(at, size int) int { return (at + size>>1 + size>>3 + 3) & (size - 1) }

// start takes a state that stands for a symbol.
func (t *table) start(symbol uint8) { t.state = uint32(t.next[t.rules[symbol].first+t.counts[symbol]]) }

// step moves to a state of the symbol, and puts out the bits that lead back.
func (t *table) step(w bitWriter, symbol uint8) bitWriter {
	state, r := t.state, t.rules[symbol%symbols]
	width := uint8((state + r.width) >> 16)
	t.state = uint32(t.next[uint8(state>>(width&31)+r.first)])
	return w.add(state&(1<<(width&31)-1), width)
}

func (t *table) finish(w bitWriter) bitWriter { return w.add(t.state-1<<t.log, t.log) }
