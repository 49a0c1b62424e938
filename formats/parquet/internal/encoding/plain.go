package encoding

import (
	"encoding/binary"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// AppendPlain encodes values back to back: booleans as bits, and byte arrays after their lengths.
func AppendPlain(dst []byte, values *column.Buffer) []byte {
	switch values.Shape {
	case column.Bool:
		dst, bitmap := extend(dst, (values.Len+7)/8)
		clear(bitmap)
		for i, flag := range values.Values {
			bitmap[i>>3] |= flag << (i & 7)
		}
		return dst
	case column.Bytes:
		return appendPlainArrays(dst, values)
	default:
		return append(pool.Grow(dst, len(values.Values)), values.Values...)
	}
}

// A shortArray is a plain byte array that is moved as one piece, whatever its length.
type shortArray struct {
	length [4]byte
	bytes  [2]block
}

const short = 2 * blockSize

func appendPlainArrays(dst []byte, values *column.Buffer) []byte {
	size := 4*values.Len + len(values.Values)
	dst, out := extend(pool.Grow(dst, size+4+short), size)
	out, src := out[:cap(out)], values.Values[:cap(values.Values)]
	for offsets, at := values.Offsets, 0; ; offsets = offsets[1:] {
		if offsets, at = writeShort(out, at, src, offsets); len(offsets) == 1 {
			return dst
		}
		binary.LittleEndian.PutUint32(out[at:], uint32(offsets[1]-offsets[0]))
		at += 4 + copy(out[at+4:], src[offsets[0]:offsets[1]])
	}
}

// writeShort is the reverse of readShort. It returns the offsets that are left, and where it has come to in out.
func writeShort(out []byte, at int, src []byte, offsets []int32) ([]int32, int) {
	i := 0
	for ; i+1 < len(offsets); i++ {
		start, size := offsets[i], offsets[i+1]-offsets[i]
		if size > short || int(start)+short > len(src) {
			break
		}
		from, to := pool.At[[2]block](src, uint32(start)), pool.At[shortArray](out, uint32(at))
		binary.LittleEndian.PutUint32(to.length[:], uint32(size))
		to.bytes[0].set(&from[0])
		to.bytes[1].set(&from[1])
		at += 4 + int(size)
	}
	return offsets[i:], at
}

type plainFixed struct {
	rest  []byte
	width int
}

func (*plainFixed) Size(int) int64 { return 0 }

func (p *plainFixed) Read(dst *column.Buffer, n int) error {
	src := p.rest
	if err := p.Skip(n); err != nil {
		return err
	}
	copy(dst.ExtendBytes(n, n*p.width), src)
	return nil
}

func (p *plainFixed) Skip(n int) error {
	if n*p.width > len(p.rest) {
		return errShort
	}
	p.rest = p.rest[n*p.width:]
	return nil
}

type plainArrays struct{ rest []byte }

// span is the encoded size of the next n values, or -1 if they are not all there.
func (p *plainArrays) span(n int) int {
	at := 0
	for range n {
		if len(p.rest)-at < 4 {
			return -1
		}
		at += 4 + int(binary.LittleEndian.Uint32(p.rest[at:]))
	}
	if at > len(p.rest) {
		return -1
	}
	return at
}

// Size goes by the first few values if the page is so small that a bad guess costs little.
func (p *plainArrays) Size(n int) int64 {
	const few, small = 64, 32 * formats.BatchSize
	if n > few && len(p.rest) <= small {
		return min(p.Size(few)*int64(n)/few, int64(len(p.rest)))
	}
	return int64(max(p.span(n)-4*n, 0))
}

func (p *plainArrays) Read(dst *column.Buffer, n int) error {
	if 4*n > len(p.rest) {
		return errShort
	}
	for ends := dst.ExtendOffsets(n); ; ends = ends[1:] {
		ends = ends[p.readShort(dst, ends):]
		if ends = ends[p.readLong(dst, ends):]; len(ends) == 0 {
			return nil
		}
		if err := p.readOne(dst); err != nil {
			return err
		}
		ends[0] = int32(len(dst.Values))
	}
}

// readOne appends the bytes of a value, but not its end.
func (p *plainArrays) readOne(dst *column.Buffer) error {
	value, rest, err := CutSized(p.rest)
	p.rest, dst.Values = rest, append(pool.Grow(dst.Values, len(value)), value...)
	return err
}

// readShort reads values for as long as they are short and both buffers have room to spare.
// It calls nothing, so its state stays in registers.
func (p *plainArrays) readShort(dst *column.Buffer, ends []int32) (read int) {
	src, values := p.rest, dst.Values[:cap(dst.Values)]
	at, used := uint(0), uint(len(dst.Values))
	for ; read < len(ends) && at+4+short < uint(len(src)) && used+short < uint(len(values)); read++ {
		from, to := pool.At[shortArray](src, uint32(at)), pool.At[[2]block](values, uint32(used))
		size := uint(binary.LittleEndian.Uint32(from.length[:]))
		if size > short {
			break
		}
		to[0].set(&from.bytes[0])
		to[1].set(&from.bytes[1])
		at, used = at+4+size, used+size
		ends[read] = int32(used)
	}
	p.rest, dst.Values = p.rest[at:], dst.Values[:used]
	return read
}

// readLong reads values for as long as they are not short, are all there, and have room.
func (p *plainArrays) readLong(dst *column.Buffer, ends []int32) (read int) {
	src, values := p.rest, dst.Values
	for ; read < len(ends) && len(src) >= 4; read++ {
		size := uint(binary.LittleEndian.Uint32(src))
		if size <= short || size > uint(min(len(src)-4, cap(values)-len(values))) {
			break
		}
		values, src = append(values, src[4:4+size]...), src[4+size:]
		ends[read] = int32(len(values))
	}
	p.rest, dst.Values = src, values
	return read
}

func (p *plainArrays) Skip(n int) error {
	size := p.span(n)
	if size < 0 {
		return errShort
	}
	p.rest = p.rest[size:]
	return nil
}

// booleans decodes both PLAIN, which is one bit-packed run, and RLE.
type booleans struct{ bits Hybrid }

func (*booleans) Size(int) int64 { return 0 }

func (b *booleans) Read(dst *column.Buffer, n int) error {
	wide := borrow(n)
	defer pool.Put(wide)
	if err := b.bits.Read(wide); err != nil {
		return err
	}
	flags := dst.ExtendBytes(n, n)
	for i, bit := range wide {
		flags[i] = byte(bit)
	}
	return nil
}

func (b *booleans) Skip(n int) error { return b.bits.Skip(n) }

// streams decodes BYTE_STREAM_SPLIT: the first byte of every value, then the second, and so on.
type streams struct {
	fixedSize
	page               []byte
	width, next, count int
}

func newStreams(page []byte, width int) (Decoder, error) {
	if width == 0 || len(page)%width != 0 {
		return nil, formats.Corrupt("%d bytes do not split into %d streams", len(page), width)
	}
	return &streams{page: page, width: width, count: len(page) / width}, nil
}

func (s *streams) Read(dst *column.Buffer, n int) error {
	first := s.next
	if err := s.Skip(n); err != nil {
		return err
	}
	out := dst.ExtendBytes(n, n*s.width)
	stream := func(k int) []byte { return s.page[k*s.count+first:][:n] }
	k := 0
	for ; k+4 <= s.width; k += 4 {
		a, b, c, d := stream(k), stream(k+1), stream(k+2), stream(k+3)
		for i := range a {
			word := uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
			binary.LittleEndian.PutUint32(out[i*s.width+k:], word)
		}
	}
	for ; k < s.width; k++ {
		for i, b := range stream(k) {
			out[i*s.width+k] = b
		}
	}
	return nil
}

func (s *streams) Skip(n int) error {
	if n > s.count-s.next {
		return errShort
	}
	s.next += n
	return nil
}
