package rle

import "github.com/strata/strata/formats/orc/internal/stream"

// A Sign says whether a stream's integers are zigzag encoded. Unsigned ones wrap around in an int64.
type Sign bool

// The signs.
const (
	Signed   Sign = true
	Unsigned Sign = false
)

func (s Sign) decode(u uint64) int64 {
	if s {
		return unzigzag(u)
	}
	return int64(u)
}

func (s Sign) encode(v int64) uint64 {
	if s {
		return zigzag(v)
	}
	return uint64(v)
}

// The forms of a version 2 run, from the top two bits of its first byte.
//
//	short repeat  | 0 | bytes-1:3 | count-3:3 | value
//	direct        | 1 | width:5 | count-1:9 | values
//	patched base  | 2 | width:5 | count-1:9 | base bytes-1:3 | patch width:5 | gap width-1:3 |
//	                patches:5 | base | low bits of each value-base | gap and high bits of each patch
//	delta         | 3 | width:5 | count-1:9 | first value | first delta | sizes of the other deltas
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

const (
	maxRun         = 512
	maxShortRepeat = 10
	maxPatches     = 31
	maxGap         = 255
)

// NewIntegersV1 reads integers in the encoding of Hive 0.11.
func NewIntegersV1(in *stream.Reader, sign Sign) *Reader[int64] {
	return &Reader[int64]{in: in, perUnit: 1, decode: integers{in, sign}.runV1}
}

// NewIntegersV2 reads integers in the encoding of Hive 0.12.
func NewIntegersV2(in *stream.Reader, sign Sign) *Reader[int64] {
	return &Reader[int64]{in: in, perUnit: 1, decode: integers{in, sign}.runV2}
}

type integers struct {
	in   *stream.Reader
	sign Sign
}

func (d integers) varint() int64 { return d.sign.decode(d.in.Uvarint()) }

func (d integers) runV1(queue []int64) []int64 {
	header := int(int8(d.in.Byte()))
	if header < 0 {
		queue, run := extend(queue, -header)
		for i := range run {
			run[i] = d.varint()
		}
		return queue
	}
	queue, run := extend(queue, header+minRepeat)
	step := int64(int8(d.in.Byte()))
	count(run, d.varint(), step)
	return queue
}

func count(run []int64, from, step int64) {
	for i := range run {
		run[i] = from
		from += step
	}
}

func (d integers) runV2(queue []int64) []int64 {
	header := int(d.in.Byte())
	if header>>6 == shortRepeat {
		queue, run := extend(queue, header&7+minRepeat)
		fill(run, d.sign.decode(d.bigEndian(header>>3+1)))
		return queue
	}
	code := header >> 1 & 31
	queue, run := extend(queue, header&1<<8+int(d.in.Byte())+1)
	switch header >> 6 {
	case direct:
		unpack(run, d.in, widths[code])
		if d.sign {
			for i, v := range run {
				run[i] = unzigzag(uint64(v))
			}
		}
	case patchedBase:
		d.patchedBase(run, widths[code])
	case delta:
		d.delta(run, code)
	}
	return queue
}

func (d integers) bigEndian(size int) (v uint64) {
	for _, b := range d.in.Take(size) {
		v = v<<8 | uint64(b)
	}
	return v
}

func (d integers) patchedBase(run []int64, width int) {
	third, fourth := int(d.in.Byte()), int(d.in.Byte())
	baseSize, patchWidth, gapWidth := third>>5+1, widths[third&31], fourth>>5+1
	if patchWidth+gapWidth > 64 {
		d.in.Failf("a patch is wider than 64 bits")
		return
	}
	base := int64(d.bigEndian(baseSize))
	if negative := int64(1) << (8*baseSize - 1); base&negative != 0 {
		base = -(base &^ negative)
	}
	unpack(run, d.in, width)

	var list [maxPatches]int64
	patches := list[:fourth&31]
	unpack(patches, d.in, widths[codeOf(patchWidth+gapWidth)])
	at := uint64(0)
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(run)) {
			d.in.Failf("a patch lies outside its run")
			return
		}
		run[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range run {
		run[i] += base
	}
}

func (d integers) delta(run []int64, code int) {
	v, step := d.varint(), unzigzag(d.in.Uvarint())
	if code == 0 {
		count(run, v, step)
		return
	}
	if len(run) < 2 {
		d.in.Failf("a run of deltas has one value")
		return
	}
	run[0], run[1] = v, v+step
	v, run = v+step, run[2:]
	unpack(run, d.in, widths[code])
	direction := step>>63 | 1
	for i, size := range run {
		v += size * direction
		run[i] = v
	}
}
