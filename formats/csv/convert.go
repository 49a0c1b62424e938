package csv

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/internal/infer"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
)

// A run converts a column's cells from some row on, for as long as they are empty or in the
// commonest spelling of their type, and returns the row that it stopped at.
type run func(b *column.Buffer, cells cellsOf, row int) int

// cellsOf is one column of a grid.
type cellsOf struct {
	dialect
	data   []byte
	starts []uint32 // from the column's first cell on
	stride int
	rows   int
	gap    uint32
}

func (s *scanner) cellsOf(col int) cellsOf {
	g := &s.grid
	return cellsOf{s.dialect, g.data[:cap(g.data)], g.starts[min(col, len(g.starts)):], g.width, g.rows, g.gap(col)}
}

// at returns a cell as its first bytes, however long it is, and its length.
// The padding after a grid's data makes that safe.
func (c *cellsOf) at(row int) (*[parse.Slack]byte, int) {
	pair := (*[2]uint32)(c.starts[row*c.stride:])
	return (*[parse.Slack]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(c.data)), pair[0])), int(pair[1] - pair[0] - c.gap)
}

func (c *cellsOf) bytes(row int) []byte {
	first, n := c.at(row)
	return unsafe.Slice(&first[0], n)
}

// runFor returns the run for a column, or nil if each cell needs its full attention.
func runFor(col *infer.Column) run {
	if !col.IsPlain() {
		return nil
	}
	switch col.Type.ID() {
	case arrow.INT64:
		return runOfInts
	case arrow.FLOAT64:
		return runOfFloats
	case arrow.STRING:
		return runOfStrings
	case arrow.BOOL:
		return runOfBools
	case arrow.DATE32:
		return runOfDates
	case arrow.TIMESTAMP:
		return runOfTimestamps
	default:
		return nil
	}
}

// convert appends a column of the grid to a buffer. It returns the first row that does not fit, or -1.
func (s *scanner) convert(b *column.Buffer, col *infer.Column, rules *infer.Rules, index int) int {
	cells, quick := s.cellsOf(index), runFor(col)
	for row := 0; row < cells.rows; row++ {
		if quick != nil {
			if row = quick(b, cells, row); row == cells.rows {
				break
			}
		}
		if !s.push(b, col, rules, cells.bytes(row)) {
			return row
		}
	}
	return -1
}

// push converts one cell, whatever its spelling.
func (s *scanner) push(b *column.Buffer, col *infer.Column, rules *infer.Rules, cell []byte) bool {
	if len(cell) == 0 || rules.IsNull(cell) {
		b.PushNulls(1)
		return true
	}
	return col.Push(b, s.value(cell, &s.scratch))
}

func runOfBools(b *column.Buffer, cells cellsOf, row int) int {
	first := b.Len
	out := column.Extend[bool](b, cells.rows-row)
	for i := range out {
		cell, n := cells.at(row + i)
		out[i] = n == 4
		if n == 0 {
			b.SetNull(first + i)
		} else if word := cell[:min(n, 6)]; string(word) != "false" && string(word) != "true" {
			return row + keep(b, first, i)
		}
	}
	return cells.rows
}

func runOfDates(b *column.Buffer, cells cellsOf, row int) int {
	first := b.Len
	out := column.Extend[int32](b, cells.rows-row)
	for i := range out {
		cell, n := cells.at(row + i)
		if n == 0 {
			out[i] = 0
			b.SetNull(first + i)
		} else if m, ok := parse.ISO(cell[:10]); ok && n == 10 {
			out[i], _ = m.Days()
		} else {
			return row + keep(b, first, i)
		}
	}
	return cells.rows
}

func runOfTimestamps(b *column.Buffer, cells cellsOf, row int) int {
	t, zone := b.Type.(*arrow.TimestampType), parse.Local
	if t.TimeZone != "" {
		zone = parse.UTC
	}
	first := b.Len
	out := column.Extend[int64](b, cells.rows-row)
	for i := range out {
		cell := cells.bytes(row + i)
		m, ok := parse.ISO(cell)
		ticks, exact := m.Ticks(t.Unit)
		if out[i] = ticks; len(cell) == 0 {
			b.SetNull(first + i)
		} else if !ok || !exact || m.Zone != zone {
			return row + keep(b, first, i)
		}
	}
	return cells.rows
}

// keep takes back all but n of the rows that were added to a buffer after first, and returns n.
func keep(b *column.Buffer, first, n int) int {
	b.Len = first + n
	b.Values = b.Values[:b.Len*max(b.Width, 1)]
	return n
}

func runOfStrings(b *column.Buffer, cells cellsOf, row int) int {
	size := 0
	for i := row; i < cells.rows; i++ {
		_, n := cells.at(i)
		size += n
	}
	first, used := b.Len, len(b.Values)
	b.ExtendBytes(0, size+parse.Slack)
	values, ends := b.Values, b.ExtendOffsets(cells.rows-row)
	for i := range ends {
		cell, n := cells.at(row + i)
		switch {
		case n == 0:
			b.SetNull(first + i)
		case cell[0] == '"' && cells.quotes:
			used = len(appendUnquoted(values[:used], cells.bytes(row+i)))
		case n <= parse.Slack:
			copyShort((*[parse.Slack]byte)(values[used:]), cell)
			used += n
		default:
			used += copy(values[used:], cells.bytes(row+i))
		}
		ends[i] = int32(used)
	}
	b.Values = values[:used]
	return cells.rows
}

// copyShort copies by words, which the compiler does not turn into a call.
func copyShort(dst, src *[parse.Slack]byte) {
	le := binary.LittleEndian
	le.PutUint64(dst[0:], le.Uint64(src[0:]))
	le.PutUint64(dst[8:], le.Uint64(src[8:]))
	le.PutUint64(dst[16:], le.Uint64(src[16:]))
	le.PutUint64(dst[24:], le.Uint64(src[24:]))
}

// examine adds a column of the grid to its summary.
func (s *scanner) examine(summary *infer.Cells, rules *infer.Rules, index int) {
	cells, quick := s.cellsOf(index), rules.Nulls == nil && rules.DateFormat == ""
	for row := 0; row < cells.rows && !summary.IsText(); row++ {
		switch first, n := cells.at(row); {
		case n == 0:
		case quick && parse.IsShort(first, n):
			summary.AddShort(first[:n], rules)
		case !rules.IsNull(cells.bytes(row)):
			summary.Add(s.value(cells.bytes(row), &s.scratch), rules)
		}
	}
}
