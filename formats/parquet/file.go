package parquet

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/charset"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/formats/parquet/internal/thrift"
)

var errEncrypted = fmt.Errorf("%w: Parquet modular encryption", formats.ErrUnsupported)

type file struct {
	description
	src      formats.Source
	limits   formats.Limits
	threads  int
	memory   int64 // the job's budget
	footer   meta.File
	footerAt int64
	rows     int64
	strings  charset.Decoder
	settled  map[*leaf]bool // INT96 columns whose unit is final

	keepsShredding bool
}

func open(_ context.Context, src formats.Source, opts formats.ReadOptions) (formats.File, error) {
	budget := formats.Budget{Threads: opts.Threads, Memory: opts.Memory}.Share(1)
	f := &file{src: src, limits: opts.Limits.OrDefault(), threads: budget.Threads, memory: budget.Memory, settled: map[*leaf]bool{}, keepsShredding: opts.KeepShredding}
	var err error
	if f.strings, err = charset.NewDecoder(opts.Text); err != nil {
		return nil, err
	}
	if err := f.readFooter(); err != nil {
		return nil, err
	}
	dropPlaceholder(&f.footer)
	if err := f.interpret(opts.Text); err != nil {
		return nil, err
	}
	if opts.Micros {
		f.assumeMicros()
	}
	for i := range f.footer.RowGroups {
		if err := f.addRowGroup(&f.footer.RowGroups[i]); err != nil {
			return nil, fmt.Errorf("row group %d: %w", i, err)
		}
	}
	return f, nil
}

func (f *file) readFooter() (err error) {
	size := f.src.Size()
	if size < int64(len(magic)+trailerSize) {
		return formats.Corrupt("%d bytes are too few for a Parquet file", size)
	}
	if f.src, err = columnar.PreloadTail(f.src); err != nil {
		return err
	}
	trailer, err := formats.ReadMetadata(f.src, size-trailerSize, trailerSize)
	if err != nil {
		return err
	}
	switch string(trailer[4:]) {
	case magic:
	case encryptedMagic:
		return errEncrypted
	default:
		return formats.Corrupt("it does not end in %s at offset %d, so it is cut short or not Parquet", magic, size-4)
	}
	length := int64(binary.LittleEndian.Uint32(trailer))
	if f.footerAt = size - trailerSize - length; f.footerAt < int64(len(magic)) {
		return formats.Corrupt("the footer claims %d of the file's %d bytes", length, size)
	}
	footer, err := columnar.ReadKept(f.src, f.footerAt, length)
	if err != nil {
		return err
	}
	if _, err := thrift.Decode(footer, &f.footer); err != nil {
		return formats.Corrupt("footer at offset %d: %w", f.footerAt, err)
	}
	return nil
}

// addRowGroup counts a group's rows, since some writers leave the footer's own count at zero.
func (f *file) addRowGroup(group *meta.RowGroup) error {
	if group.Rows < 0 || group.Rows > math.MaxInt64-f.rows {
		return formats.Corrupt("it claims %d rows", group.Rows)
	}
	if len(group.Chunks) != len(f.leaves) {
		return formats.Corrupt("it has %d columns, and the schema %d", len(group.Chunks), len(f.leaves))
	}
	for i, l := range f.leaves {
		switch chunk := &group.Chunks[i]; {
		case chunk.Crypto != nil: // the other columns can still be read
		case chunk.Column == nil:
			return formats.Corrupt("column %q is not described", l.name())
		case chunk.Column.Type != l.physical:
			return formats.Corrupt("column %q is %v, and in the schema %v", l.name(), chunk.Column.Type, l.physical)
		case chunk.Column.Values < group.Rows, chunk.Column.Values > 0 && group.Rows == 0:
			return formats.Corrupt("column %q has %d values for %d rows", l.name(), chunk.Column.Values, group.Rows)
		}
	}
	f.rows += group.Rows
	return nil
}

func (f *file) Schema() *arrow.Schema { return f.shown }

func (f *file) Rows() int64 { return f.rows }

func (f *file) Splits() iter.Seq2[formats.Split, error] {
	return func(yield func(formats.Split, error) bool) {
		for i := range f.footer.RowGroups {
			if !yield(f.rowGroup(i), nil) {
				return
			}
		}
	}
}

func (f *file) rowGroup(i int) *rowGroup { return &rowGroup{f, &f.footer.RowGroups[i], i} }

// A rowGroup is a split.
type rowGroup struct {
	file *file
	*meta.RowGroup
	index int
}

func (g *rowGroup) Extent() formats.Extent {
	var whole span
	for _, l := range g.file.leaves {
		if c, err := g.chunk(l); err == nil {
			whole = whole.including(c.span)
		}
	}
	return formats.Extent{Kind: "row-group", Index: g.index, Offset: whole.start, Length: whole.size(), Rows: g.Rows}
}

// A span is a range of the file's bytes.
type span struct{ start, end int64 }

func (s span) size() int64 { return s.end - s.start }

func (s span) including(other span) span {
	switch {
	case other.size() == 0:
		return s
	case s.size() == 0:
		return other
	}
	return span{min(s.start, other.start), max(s.end, other.end)}
}

// holds says whether a claimed range lies between the magic and the footer.
func (f *file) holds(offset, length int64) bool {
	return offset >= int64(len(magic)) && length >= 0 && length <= f.footerAt-offset
}

// A chunk is a column of a row group, known to lie within the file.
type chunk struct {
	*meta.Chunk
	span
	group   *rowGroup
	leaf    *leaf
	indexes formats.Source // the file, perhaps with the chunk's indexes already read
}

func (g *rowGroup) chunk(l *leaf) (*chunk, error) {
	c := &chunk{Chunk: &g.Chunks[l.index], group: g, leaf: l, indexes: g.file.src}
	switch {
	case c.Crypto != nil:
		return nil, c.wrap(errEncrypted)
	case meta.Or(c.FilePath, "") != "":
		return nil, c.wrap(fmt.Errorf("%w: values kept in another file, %q", formats.ErrUnsupported, *c.FilePath))
	}
	start, size := c.Column.Start(), c.Column.CompressedSize
	switch {
	case g.file.holds(start, size):
		c.span = span{start, start + size}
	case g.Rows > 0:
		return nil, c.wrap(formats.Corrupt("its %d bytes at offset %d lie outside the file's data", size, start))
	}
	return c, nil
}

// wrap names the chunk in an error.
func (c *chunk) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("row group %d, column %q: %w", c.group.index, c.leaf.name(), err)
}

// wrapPage names a page of the chunk in an error.
func (c *chunk) wrapPage(offset int64, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("row group %d, column %q, page at offset %d: %w", c.group.index, c.leaf.name(), offset, err)
}
