package column

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// Gather copies the given rows of a batch, in the order given.
func Gather(batch arrow.RecordBatch, rows []int32) arrow.RecordBatch {
	table, view := NewTable(batch.Schema()), TableOf(batch)
	table.Gather(&view, rows)
	return table.Take(batch.Schema())
}

// Gather copies the given rows of a view with the same layout, in the order given.
func (b *Buffer) Gather(v *View, rows []int32) {
	first, n := b.Len, len(rows)
	switch b.Shape {
	case Null:
		b.Len += n
	case Bool:
		flags := b.ExtendBytes(n, n)
		for i, row := range rows {
			flags[i] = v.Values[row>>3] >> (row & 7) & 1
		}
	case Fixed:
		b.gatherFixed(v, rows)
	case Bytes:
		b.gatherBytes(v, rows)
	case List:
		elements := pool.Grow[int32](nil, b.gatherOffsets(v, rows))
		for _, row := range rows {
			for element := v.Offsets[row]; element < v.Offsets[row+1]; element++ {
				elements = append(elements, element)
			}
		}
		b.Children[0].Gather(&v.Children[0], elements)
		pool.Put(elements)
	case Struct:
		b.Len += n
		for i, child := range b.Children {
			child.Gather(&v.Children[i], rows)
		}
	case Union:
		for _, row := range rows {
			b.Append(v, int(row), int(row)+1)
		}
	}
	if v.Valid != nil && n > 0 {
		present := pool.Get(n)
		for i, row := range rows {
			present[i] = v.Valid[row>>3] >> (row & 7) & 1
		}
		b.SetNulls(first, present)
		pool.Put(present)
	}
}

func (b *Buffer) gatherFixed(v *View, rows []int32) {
	switch b.Width {
	case 1:
		gatherValues[uint8](b, v, rows)
	case 2:
		gatherValues[uint16](b, v, rows)
	case 4:
		gatherValues[uint32](b, v, rows)
	case 8:
		gatherValues[uint64](b, v, rows)
	case 16:
		gatherValues[[2]uint64](b, v, rows)
	default:
		out := b.ExtendBytes(len(rows), len(rows)*b.Width)
		for i, row := range rows {
			copy(out[i*b.Width:], v.Bytes(int(row)))
		}
	}
}

func gatherValues[T any](b *Buffer, v *View, rows []int32) {
	simd.Gather(Extend[T](b, len(rows)), Values[T](v), rows)
}

// gatherOffsets adds the rows' ends, and returns how many bytes or elements they span.
func (b *Buffer) gatherOffsets(v *View, rows []int32) int {
	start := b.Offsets[b.Len]
	end, ends := start, b.ExtendOffsets(len(rows))
	for i, row := range rows {
		end += v.Offsets[row+1] - v.Offsets[row]
		ends[i] = end
	}
	return int(end - start)
}

// gatherBytes finds where each value lies, and then copies it: the tighter a loop, the more of its cache misses overlap.
func (b *Buffer) gatherBytes(v *View, rows []int32) {
	starts, first := pool.Resize[int32](nil, len(rows)), b.Len
	defer pool.Put(starts)
	b.ExtendOffsets(len(rows))
	places, isLarge, longest := b.Offsets[first:], len(v.Values)+4*len(v.Offsets) >= simd.Cached/2, int32(0)
	for from := 0; from < len(rows); from += simd.Stretch {
		some := rows[from:min(from+simd.Stretch, len(rows))]
		if isLarge {
			simd.Prefetch(v.Offsets, 4, some)
		}
		longest = max(longest, locate(starts[from:], places[from:], v.Offsets, some))
	}
	end := int(places[len(rows)])
	b.Values = pool.Grow(b.Values, end-len(b.Values)+Short)[:end]

	move, dst, src := moveAny, b.Values[:cap(b.Values)], v.Values[:cap(v.Values)]
	if longest <= tiny && len(src)-len(v.Values) >= tiny {
		move = moveTiny
	}
	for from := 0; from < len(rows); from += simd.Stretch {
		some := starts[from:min(from+simd.Stretch, len(rows))]
		if isLarge {
			simd.Prefetch(src, 1, some)
		}
		move(dst, places[from:], src, some)
	}
}

// locate sets where each row starts, and the places that they go to, which follow the first. It returns the longest.
//
//go:noinline
func locate(starts, places, offsets, rows []int32) (longest int32) {
	end := places[0]
	starts, places = starts[:len(rows)], places[1:][:len(rows)]
	for i, row := range rows {
		span := offsets[int(row) : int(row)+2 : int(row)+2]
		end, longest = end+span[1]-span[0], max(longest, span[1]-span[0])
		starts[i], places[i] = span[0], end
	}
	return longest
}

const tiny = Short / 3

// moveTiny moves a block of one size, which takes no call. The next value overwrites what was too much.
func moveTiny(dst []byte, places []int32, src []byte, starts []int32) {
	for i, place := range places[:len(starts)] {
		*pool.At[[tiny]byte](dst, uint32(place)) = *pool.At[[tiny]byte](src, uint32(starts[i]))
	}
}

func moveAny(dst []byte, places []int32, src []byte, starts []int32) {
	at := places[0]
	for i, end := range places[1:][:len(starts)] {
		if from := starts[i]; end-at <= Short && int(from)+Short <= len(src) {
			MoveShort(pool.At[[Short]byte](dst, uint32(at)), pool.At[[Short]byte](src, uint32(from)))
		} else {
			copy(dst[at:end], src[from:])
		}
		at = end
	}
}

// Span is the decoded size of the rows from one index up to another. Unlike Size, it is exactly the
// sum of the rows' own spans, each of which is at least one.
func (v *View) Span(from, to int) int64 {
	n := int64(to - from)
	switch v.Shape {
	case Fixed:
		return n * int64(max(v.Width, 1))
	case Bytes:
		return 4*n + int64(v.Offsets[to]-v.Offsets[from])
	case List:
		return 4*n + v.Children[0].Span(int(v.Offsets[from]), int(v.Offsets[to]))
	case Struct:
		for i := range v.Children {
			n += v.Children[i].Span(from, to)
		}
	case Union:
		for row := from; row < to; row++ {
			slot := int(v.Offsets[row])
			n += 4 + v.Children[v.Values[row]].Span(slot, slot+1)
		}
	case Null, Bool:
	}
	return n
}
