package render

// A ByteSet finds the bytes that call for quoting or escaping.
type ByteSet struct {
	has [256]bool

	// columns is the ASCII chart as 16 columns of 8 bits: bit b>>4 of columns[b&15] is set for each
	// member b. A vector shuffle looks up 32 bytes in it at once.
	columns [16]byte
	ascii   bool // every member is on the chart
}

// NewByteSet returns the set of bytes that satisfy member.
func NewByteSet(member func(byte) bool) *ByteSet {
	s := &ByteSet{ascii: true}
	for b := range s.has {
		if member(byte(b)) {
			s.has[b] = true
			s.columns[b&15] |= 1 << (b >> 4)
			s.ascii = s.ascii && b < 0x80
		}
	}
	return s
}

// Has says whether b is in the set.
func (s *ByteSet) Has(b byte) bool { return s.has[b] }

// Skip returns the index of the first byte of text that is in the set, or else its length.
func (s *ByteSet) Skip(text []byte) int {
	if hasVectors && s.ascii && len(text) >= vectorSize {
		return skipVectors(&s.columns, text)
	}
	return s.skipBytes(text)
}

func (s *ByteSet) skipBytes(text []byte) int {
	for i, b := range text {
		if s.has[b] {
			return i
		}
	}
	return len(text)
}
