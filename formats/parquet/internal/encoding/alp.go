package encoding

import (
	"encoding/binary"
	"fmt"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// alp decodes floats stored as scaled integers, a vector at a time.
//
//	page    | mode | integer encoding | log2 of vector size | count (4) | offsets (4 each) | vectors ...
//	vector  | exponent | factor | exceptions (2) | base | width | packed | positions (2 each) | floats |
type alp struct {
	fixedSize
	body                  []byte // from the first offset on
	width                 int
	vectorSize, count, at int
	vector                []byte // decoded values that are yet to be taken
	buffer                []byte
}

var errALP = formats.Corrupt("an ALP vector is invalid")

func newALP(page []byte, width int) (Decoder, error) {
	if len(page) < 7 || page[2] < 3 || page[2] > 15 {
		return nil, errALP
	}
	if page[0] != 0 || page[1] != 0 {
		return nil, fmt.Errorf("%w: ALP mode %d with integer encoding %d", formats.ErrUnsupported, page[0], page[1])
	}
	return &alp{body: page[7:], width: width, vectorSize: 1 << page[2], count: int(binary.LittleEndian.Uint32(page[3:]))}, nil
}

func (a *alp) Skip(n int) error { return a.Read(nil, n) }

func (a *alp) Read(dst *column.Buffer, n int) error {
	for n > 0 {
		if len(a.vector) == 0 {
			if err := a.nextVector(); err != nil {
				return err
			}
		}
		taken := min(n, len(a.vector)/a.width)
		if dst != nil {
			copy(dst.ExtendBytes(taken, taken*a.width), a.vector)
		}
		a.vector, n = a.vector[taken*a.width:], n-taken
	}
	return nil
}

func (a *alp) nextVector() error {
	n, entry := min(a.vectorSize, a.count-a.at), a.at/a.vectorSize*4
	if n == 0 || entry+4 > len(a.body) {
		return errShort
	}
	a.at += n
	offset := int(binary.LittleEndian.Uint32(a.body[entry:]))
	if offset+5+a.width > len(a.body) {
		return errShort
	}
	header, rest := a.body[offset:], a.body[offset+5+a.width:]
	exponent, factor, exceptions := header[0], header[1], int(binary.LittleEndian.Uint16(header[2:]))
	bitWidth := int(header[4+a.width])
	if int(exponent) > 2+2*a.width || factor > exponent || bitWidth > 8*a.width {
		return errALP
	}
	integers, rest := cutPacked(rest, n, bitWidth)
	if integers.left() < n || exceptions*(2+a.width) > len(rest) {
		return errShort
	}

	a.buffer = pool.Resize(a.buffer, n*a.width)
	a.vector = a.buffer
	if a.width == 4 {
		unscale(a.vector, integers, int32(binary.LittleEndian.Uint32(header[4:])), float32(tens[factor]), float32(tenths[exponent]))
	} else {
		unscale(a.vector, integers, int64(binary.LittleEndian.Uint64(header[4:])), tens[factor], tenths[exponent])
	}
	for i := range exceptions {
		position := int(binary.LittleEndian.Uint16(rest[2*i:]))
		if position >= n {
			return errALP
		}
		copy(a.vector[position*a.width:][:a.width], rest[2*exceptions+i*a.width:])
	}
	return nil
}

// unscale multiplies twice, in the floats' own precision, as the specification demands.
func unscale[T integer, F float32 | float64](vector []byte, src packed, base T, up, down F) {
	integers, floats := pool.As[T](vector), pool.As[F](vector)
	unpack(&src, integers)
	for i, integer := range integers {
		floats[i] = F(F(integer+base)*up) * down //nolint:unconvert // it makes the product round
	}
}

var (
	tens = [...]float64{
		1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18,
	}
	tenths = [...]float64{
		1e0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9,
		1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15, 1e-16, 1e-17, 1e-18,
	}
)
