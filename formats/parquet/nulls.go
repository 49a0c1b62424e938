package parquet

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// isFlat says whether the column's definition levels are its validity: 1 for a value, and 0 for a null.
func (r *columnPath) isFlat() bool { return len(r.nodes) == 1 && r.defined == 1 }

// addFlat keeps the levels of a flat column as the bits that they are in Arrow, and will be in the page.
func (d *pageBuffer) addFlat(v *column.View, from, to int) error {
	first, used := d.count, len(d.present)
	d.count += to - from
	d.present = pool.Resize(d.present, (d.count+7)/8)
	clear(d.present[used:])
	if v.Valid == nil {
		bitutil.SetBitsTo(d.present, int64(first), int64(to-from), v.Nulls == 0)
	} else {
		bitutil.CopyBitmap(v.Valid, from, to-from, d.present, first)
	}
	return d.appendPresent(v, from, to)
}

// appendPresent is appendValues for the rows that are not null.
func (d *pageBuffer) appendPresent(v *column.View, from, to int) error {
	if v.Valid == nil {
		return d.appendValues(v, from, to)
	}
	d.kept = v.ValueRows(d.kept, from, to-from)
	b, first := d.values, d.values.Len
	if isAsStored := v.Width == b.Width; isAsStored && (b.Width == 4 || b.Width == 8) {
		if len(d.kept) < (to-from)/4 { // too far apart for the processor to foresee
			simd.Prefetch(v.Values[from*b.Width:], b.Width, d.kept)
		}
		pick(b.ExtendBytes(len(d.kept), len(d.kept)*b.Width), v.Values[from*b.Width:], b.Width, d.kept)
		return nil
	}
	if err := d.appendValues(v, from, to); err != nil {
		return err
	}
	if b.Shape == column.Bytes { // a null is empty, so only the ends move
		ends := pool.Bytes(b.Offsets[first+1:])
		pick(ends, ends, 4, d.kept)
	} else {
		width := max(b.Width, 1)
		pick(b.Values[first*width:], b.Values[first*width:], width, d.kept)
	}
	encoding.Truncate(b, first+len(d.kept))
	return nil
}

// pick copies the values at some ascending places to the start of dst, which may be src.
func pick(dst, src []byte, width int, places []int32) {
	switch width {
	case 1:
		simd.Gather(dst, src, places)
	case 4:
		simd.Gather(pool.As[uint32](dst), pool.As[uint32](src), places)
	case 8:
		simd.Gather(pool.As[uint64](dst), pool.As[uint64](src), places)
	default:
		for i, place := range places {
			copy(dst[i*width:][:width], src[int(place)*width:])
		}
	}
}
