package column

import "github.com/apache/arrow-go/v18/arrow"

// Slice copies the rows of a batch from one index up to another. Arrow's own slices share their
// buffers through an offset, which the plain form rules out.
func Slice(batch arrow.RecordBatch, from, to int) arrow.RecordBatch {
	table, rows := NewTable(batch.Schema()), TableOf(batch)
	defer table.Free()
	table.Append(&rows, from, to)
	columns := make([]arrow.ArrayData, len(table.Children))
	for i, child := range table.Children {
		columns[i] = child.TakeArray()
		if rows.Children[i].Entries != nil {
			SetEntries(columns[i], rows.Children[i].Entries)
		}
	}
	return NewBatch(batch.Schema(), columns, to-from)
}

// Append copies rows of a view with the same layout, from one index up to another.
func (b *Buffer) Append(v *View, from, to int) {
	first, n := b.Len, to-from
	switch b.Shape {
	case Null:
		b.Len += n
	case Bool:
		flags := b.ExtendBytes(n, n)
		for i := range flags {
			flags[i] = v.Values[(from+i)>>3] >> ((from + i) & 7) & 1
		}
	case Fixed:
		copy(b.ExtendBytes(n, n*b.Width), v.Values[from*b.Width:])
	case Bytes:
		b.appendOffsets(v.Offsets[from : to+1])
		bytes := v.Values[v.Offsets[from]:v.Offsets[to]]
		copy(b.ExtendBytes(0, len(bytes)), bytes)
	case List:
		b.appendOffsets(v.Offsets[from : to+1])
		b.Children[0].Append(&v.Children[0], int(v.Offsets[from]), int(v.Offsets[to]))
	case Struct:
		b.Len += n
		for i, child := range b.Children {
			child.Append(&v.Children[i], from, to)
		}
	case Union:
		copy(b.ExtendBytes(n, n), v.Values[from:])
		for row := from; row < to; row++ {
			branch, slot := v.Values[row], int(v.Offsets[row])
			b.Children[branch].Append(&v.Children[branch], slot, slot+1)
		}
	}
	b.CopyNulls(first, v, from, n)
}

// AppendTo copies rows to a buffer with the same layout, from one index up to another.
func (v *View) AppendTo(b *Buffer, from, to int) { b.Append(v, from, to) }

func (b *Buffer) appendOffsets(offsets []int32) {
	shift := b.Offsets[b.Len] - offsets[0]
	ends := b.ExtendOffsets(len(offsets) - 1)
	for i := range ends {
		ends[i] = offsets[i+1] + shift
	}
}
