package encoding

import (
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// AppendDeltaLengths encodes byte arrays as DELTA_LENGTH_BYTE_ARRAY: their lengths, then their bytes.
func AppendDeltaLengths(dst []byte, values *column.Buffer) []byte {
	lengths := borrow(values.Len)
	defer pool.Put(lengths)
	for i := range lengths {
		lengths[i] = values.Offsets[i+1] - values.Offsets[i]
	}
	dst = AppendDeltas(dst, lengths)
	return append(pool.Grow(dst, len(values.Values)), values.Values...)
}

type deltaLengths struct {
	lengths deltas[int32]
	rest    []byte
}

func newDeltaLengths(page []byte) (*deltaLengths, error) {
	lengths, err := newDeltas[int32](page)
	if err != nil {
		return nil, err
	}
	rest, err := lengths.after()
	return &deltaLengths{lengths, rest}, err
}

// next fills in the lengths of as many values, and returns their bytes.
func (d *deltaLengths) next(lengths []int32) ([]byte, error) {
	if err := d.lengths.read(lengths); err != nil {
		return nil, err
	}
	size := total(lengths)
	if size > int64(len(d.rest)) {
		return nil, errShort
	}
	bytes := d.rest[:size]
	d.rest = d.rest[size:]
	return bytes, nil
}

// total adds lengths up. A negative one counts as huge.
func total(lengths []int32) (sum int64) {
	for _, length := range lengths {
		sum += int64(uint32(length))
	}
	return sum
}

// totalAhead adds up the next n lengths without taking them. Reading will report any damage.
func totalAhead(lengths deltas[int32], n int) int64 {
	ahead := borrow(n)
	defer pool.Put(ahead)
	if lengths.read(ahead) != nil {
		return 0
	}
	return total(ahead)
}

func (d *deltaLengths) Size(n int) int64 { return min(totalAhead(d.lengths, n), int64(len(d.rest))) }

func (d *deltaLengths) Read(dst *column.Buffer, n int) error {
	end, ends := int32(len(dst.Values)), dst.ExtendOffsets(n)
	bytes, err := d.next(ends)
	if err != nil {
		return err
	}
	for i, length := range ends {
		end += length
		ends[i] = end
	}
	copy(dst.ExtendBytes(0, len(bytes)), bytes)
	return nil
}

func (d *deltaLengths) Skip(n int) error {
	lengths := borrow(n)
	defer pool.Put(lengths)
	_, err := d.next(lengths)
	return err
}

// deltaPrefixes decodes DELTA_BYTE_ARRAY: how much each value shares with the one before, then
// the remainders.
type deltaPrefixes struct {
	prefixes deltas[int32]
	suffixes *deltaLengths
	previous []byte
}

func newDeltaPrefixes(page []byte) (Decoder, error) {
	prefixes, err := newDeltas[int32](page)
	if err != nil {
		return nil, err
	}
	rest, err := prefixes.after()
	if err != nil {
		return nil, err
	}
	suffixes, err := newDeltaLengths(rest)
	return &deltaPrefixes{prefixes: prefixes, suffixes: suffixes}, err
}

func (d *deltaPrefixes) Size(n int) int64 { return totalAhead(d.prefixes, n) + d.suffixes.Size(n) }

func (d *deltaPrefixes) Skip(n int) error { return d.Read(nil, n) }

func (d *deltaPrefixes) Read(dst *column.Buffer, n int) error {
	scratch := borrow(2 * n)
	defer pool.Put(scratch)
	shared, lengths := scratch[:n], scratch[n:]
	if err := d.prefixes.read(shared); err != nil {
		return err
	}
	suffixes, err := d.suffixes.next(lengths)
	if err != nil {
		return err
	}
	for i, prefix := range shared {
		if prefix < 0 || int(prefix) > len(d.previous) {
			return formats.Corrupt("a value shares %d bytes with one of %d", prefix, len(d.previous))
		}
		d.previous, suffixes = append(d.previous[:prefix], suffixes[:lengths[i]]...), suffixes[lengths[i]:]
		switch {
		case dst == nil:
		case dst.Shape == column.Bytes:
			dst.PushBytes(d.previous)
		case len(d.previous) == dst.Width:
			copy(dst.ExtendBytes(1, dst.Width), d.previous)
		default:
			return formats.Corrupt("a value has %d bytes, not %d", len(d.previous), dst.Width)
		}
	}
	return nil
}
