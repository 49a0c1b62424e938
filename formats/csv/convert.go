package csv

import (
	"encoding/binary"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/internal/infer"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/pool"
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
	dates  *parse.Calendar
}

func (s *scanner) cellsOf(col int) cellsOf {
	g := &s.grid
	return cellsOf{s.dialect, g.data[:cap(g.data)], g.starts[min(col, len(g.starts)):], g.width, g.rows, g.gap(col), &s.dates}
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

// markEmpty makes null, from some row of a buffer on, those of n cells that are empty. It has no
// branch, since they are as hard to predict as anything.
func (c *cellsOf) markEmpty(b *column.Buffer, first, row, n int) {
	present, starts := pool.Get(n), c.starts[row*c.stride:]
	for i := range present {
		present[i] = byte(-(starts[i*c.stride+1] - starts[i*c.stride] - c.gap) >> 31)
	}
	b.SetNulls(first, present)
	pool.Put(present)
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
		const falseWord, trueWord = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32, 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		isTrue, want, size := cell[0] == 't', uint64(falseWord), len("false")
		if isTrue {
			want, size = trueWord, len("true")
		}
		if out[i] = isTrue; n == 0 {
			out[i] = false
			b.SetNull(first + i)
		} else if n != size || (binary.LittleEndian.Uint64(cell[:])^want)<<((64-8*size)&63) != 0 {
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
		} else if m, ok := cells.dates.ISO(cell[:10]); ok && n == 10 {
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
		m, ok := cells.dates.ISO(cell)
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
	first, anyEmpty := b.Len, false
	ends := b.ExtendOffsets(cells.rows - row)
	for i := 0; ; i++ {
		copied, empty := cells.copyShort(b, ends[i:], row+i)
		if i, anyEmpty = i+copied, anyEmpty || empty; i == len(ends) {
			break
		}
		cell := cells.bytes(row + i)
		if b.Values = pool.Grow(b.Values, len(cell)+column.Short); len(cell) > 0 && cell[0] == '"' && cells.quotes {
			b.Values = appendUnquoted(b.Values, cell)
		} else {
			b.Values, anyEmpty = append(b.Values, cell...), anyEmpty || len(cell) == 0
		}
		ends[i] = int32(len(b.Values))
	}
	if anyEmpty {
		cells.markEmpty(b, first, row, len(ends))
	}
	return cells.rows
}

// copyShort appends cells for as long as they are short, begin with no quote, and find room.
// It calls nothing, so its state stays in registers.
func (c *cellsOf) copyShort(b *column.Buffer, ends []int32, row int) (copied int, anyEmpty bool) {
	if len(ends) == 0 {
		return 0, false
	}
	_ = c.starts[(row+len(ends)-1)*c.stride+1]
	var (
		data, values = unsafe.Pointer(unsafe.SliceData(c.data)), unsafe.Pointer(unsafe.SliceData(b.Values))
		starts       = unsafe.Pointer(&c.starts[row*c.stride])
		used, last   = len(b.Values), cap(b.Values) - column.Short
		stride, gap  = 4 * c.stride, c.gap
		lessOne      uint32
	)
	for at := 0; copied < len(ends); copied, at = copied+1, at+stride {
		pair := (*[2]uint32)(unsafe.Add(starts, at))
		cell, n := unsafe.Add(data, pair[0]), pair[1]-pair[0]-gap
		if n > column.Short || *(*byte)(cell) == '"' || used > last {
			break
		}
		column.MoveShort((*[column.Short]byte)(unsafe.Add(values, used)), (*[column.Short]byte)(cell))
		used += int(n)
		ends[copied], lessOne = int32(used), lessOne|(n-1)
	}
	b.Values = b.Values[:used]
	return copied, int32(lessOne) < 0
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
