package parquet

import (
	"context"
	"fmt"
	"iter"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
)

// A row group that comes in parts is encoded in one of two ways, which give the same bytes.
//
//	eagerly     each part goes through every column's writer, and is then let go. The rows are still in
//	            cache, and take little memory, but the next group cannot start until this one's last part.
//	at its end  the parts are held, and each column's writer lasts only while it goes through them all.
//	            The next groups gather meanwhile, and can have the cores that this one leaves idle.

// A groupWriter encodes one row group.
type groupWriter struct {
	*writer
	expected int64 // rows, or zero if they are to be counted
	isEager  bool

	waiting  columnar.Lowered
	segments []segment      // of those rows; the last may still grow
	chunks   []*chunkWriter // each is nil before its first segment, and after its last
	done     unit
}

func (w *writer) newGroupWriter() *groupWriter {
	return &groupWriter{writer: w, segments: make([]segment, 1), chunks: make([]*chunkWriter, len(w.paths))}
}

func (w *writer) Encode(ctx context.Context, group formats.Group) (formats.Unit, error) {
	g := w.newGroupWriter()
	defer g.free()
	if err := g.add(group); err != nil {
		return nil, err
	}
	return g.finish(ctx)
}

func (w *writer) EncodeParts(ctx context.Context, parts iter.Seq[formats.Group]) (formats.Unit, error) {
	g := w.newGroupWriter()
	defer g.free()
	for part := range parts {
		err := g.add(part)
		if isFirst := g.done.rows == part.Rows(); isFirst && err == nil {
			g.judge(part.FirstRow)
		}
		if err == nil && g.isEager {
			err = g.advance(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return g.finish(ctx)
}

func (g *groupWriter) free() {
	g.waiting.Release()
	for _, c := range g.chunks {
		if c != nil {
			c.free()
		}
	}
}

func (g *groupWriter) add(part formats.Group) error {
	before := len(g.waiting.Tables)
	if err := g.waiting.Add(part, g.mapping); err != nil {
		return err
	}
	g.segments = cutSegments(g.segments, g.waiting.Tables[before:], g.paths, g.opts.PageSize, g.opts.PageRows)
	g.done.rows += part.Rows()
	return nil
}

// judge foresees the group from its first part. Dictionaries are chosen by how many rows it will have.
// A file's first group may be its only one, and far from full, so that is not guessed at.
func (g *groupWriter) judge(firstRow int64) {
	if firstRow == 0 && g.opts.ExpectedRows == 0 {
		return
	}
	var decoded int64
	for _, table := range g.waiting.Tables {
		decoded += table.Size()
		for i := range table.Children {
			decoded += table.Children[i].CodedBytes()
		}
	}
	g.expected = max(g.done.rows, int64(float64(g.done.rows)*float64(g.opts.GroupSize)/float64(decoded)))
	if left := g.opts.ExpectedRows - firstRow; left >= g.done.rows {
		g.expected = min(g.expected, left)
	}
	const perColumn = 512 << 10 // with less, even the first part could leave writers that outweigh the group
	g.isEager = !g.hasLargeDictionaries.Load() && int64(len(g.paths)) <= g.opts.GroupSize/perColumn && g.keepsCoresBusy(g.waiting.Tables[0])
}

// keepsCoresBusy says whether the work on the largest column is no more than one core's share. Beside
// a quick codec, reading the rows is about half of the work, and fills the gaps between parts.
func (g *groupWriter) keepsCoresBusy(table *column.View) bool {
	threads := int64(parallel.Threads(g.opts.Threads))
	if g.codec.Level != 0 || g.codec.Kind == codec.Gzip || g.codec.Kind == codec.Brotli {
		return threads == 1
	}
	var largest, all int64
	for i := range g.paths {
		size := g.paths[i].sizeOf(table, 0, table.Len)
		largest, all = max(largest, size), all+size
	}
	return largest*threads <= 2*all
}

// advance encodes the segments that are complete.
func (g *groupWriter) advance(ctx context.Context) error {
	complete, last := g.segments[:len(g.segments)-1], g.segments[len(g.segments)-1]
	if len(complete) == 0 {
		return nil
	}
	if err := g.eachChunk(ctx, func(i int) error { return g.chunks[i].addSegments(ctx, complete) }); err != nil {
		return err
	}
	g.segments = []segment{last}
	g.waiting.KeepLast(len(last.slices))

	var tables int64
	for _, c := range g.chunks {
		tables += c.dictionary.size()
	}
	if tables > g.opts.GroupSize/2 { // every part would have to bring them all back into cache
		g.isEager = false
		g.hasLargeDictionaries.Store(true)
	}
	return nil
}

func (g *groupWriter) finish(ctx context.Context) (formats.Unit, error) {
	if g.expected == 0 {
		g.expected = g.done.rows
	}
	g.done.chunks = make([]*encodedChunk, len(g.paths))
	return new(g.done), g.eachChunk(ctx, func(i int) error {
		c := g.chunks[i]
		g.chunks[i] = nil
		defer c.free()
		err := c.addSegments(ctx, g.segments)
		if err == nil {
			err = c.finish()
		}
		g.done.chunks[i] = new(c.done)
		return err
	})
}

func (g *groupWriter) eachChunk(ctx context.Context, work func(i int) error) error {
	return parallel.Each(ctx, len(g.paths), g.opts.Threads, func(i int) error {
		if g.chunks[i] == nil {
			g.chunks[i] = g.newChunkWriter(&g.paths[i], g.expected)
		}
		if err := work(i); err != nil {
			return fmt.Errorf("column %q: %w", g.paths[i].name(), err)
		}
		return nil
	})
}
