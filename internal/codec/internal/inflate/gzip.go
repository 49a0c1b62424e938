package inflate

import (
	"errors"
	"hash/crc32"
	"io"
)

var (
	errHeader   = errors.New("what follows is not a gzip header")
	errChecksum = errors.New("the checksum does not match")
)

// A member is what is known of the one being read.
type member struct {
	isExpected bool
	sum, size  uint32
}

func (m *member) add(bytes []byte) {
	if m.isExpected {
		m.sum, m.size = crc32.Update(m.sum, crc32.IEEETable, bytes), m.size+uint32(len(bytes))
	}
}

func (r *Reader) startMember(int) (err error) {
	const hasChecksum, hasExtra, hasName, hasComment = 1 << 1, 1 << 2, 1 << 3, 1 << 4
	var sum uint32
	next := func() int {
		if err == nil {
			err = r.refill()
		}
		if err == nil && r.bit == 8*len(r.in) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0
		}
		sum = crc32.Update(sum, crc32.IEEETable, r.in[r.bit>>3:][:1])
		return r.take(8)
	}
	skip := func(n int) {
		for range n {
			next()
		}
	}
	for _, magic := range []int{0x1f, 0x8b, 8} {
		if next() != magic && err == nil {
			return errHeader
		}
	}
	flags := next()
	if skip(6); flags&hasExtra != 0 {
		skip(next() | next()<<8)
	}
	for _, text := range []int{hasName, hasComment} {
		for ended := flags&text == 0; !ended; {
			ended = next() == 0
		}
	}
	if want := int(sum & 0xFFFF); flags&hasChecksum != 0 && next()|next()<<8 != want && err == nil {
		return errHeader
	}
	r.member, r.first, r.step = member{isExpected: true}, len(r.out), (*Reader).startBlock
	return err
}

func (r *Reader) endMember(int) error {
	r.align()
	if sum, size := r.take(32), r.take(32); uint32(sum) != r.member.sum || uint32(size) != r.member.size {
		return errChecksum
	}
	if r.step = (*Reader).startMember; r.bit == 8*len(r.in) { // with more to come, the lookahead would go on
		return io.EOF
	}
	return nil
}
