package parquet

import (
	"cmp"
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/internal/pool"
)

// mostBatchRows bounds a batch whose rows take no room.
const mostBatchRows = 1 << 20

// A scan moves a cursor for each wanted leaf through a row group, all in step.
type scan struct {
	group         *rowGroup
	stored, shown *arrow.Schema // of the table
	table         *column.Buffer
	cursors       []*cursor
	coded         map[int]*cursor // those that may give codes, by their place in the table
	blocks        [][]byte        // reads that several cursors share
	picks         []int32         // the memory for those of a step

	budget, used int64 // decoded bytes in a batch, and in this one so far
}

// readAtOnce is Read in one scan.
func (g *rowGroup) readAtOnce(ctx context.Context, req formats.Request, yield func(arrow.RecordBatch) error) error {
	stored, shown, predicates := columnar.PushPredicates(req, g.file.stored, g.file.shown, func(int) bool { return true })
	s := &scan{group: g, table: column.NewTable(stored), coded: map[int]*cursor{}, budget: req.BatchSize}
	defer s.free()
	s.setSchemas(stored, shown)
	if _, err := s.attachFields(g.file.root, s.table, req.Columns, nil); err != nil {
		return err
	}
	for place, predicate := range predicates {
		s.cursorOf(place).predicate = predicate
	}
	s.allowCodes(req)
	return s.run(ctx, req.Rows, func() error {
		batch, err := s.finish()
		if err != nil {
			return err
		}
		return yield(batch)
	})
}

// setSchemas makes one of two that are alike, so that batches need no raising.
func (s *scan) setSchemas(stored, shown *arrow.Schema) {
	s.stored, s.shown = stored, shown
	if stored.Equal(shown) {
		s.stored = shown
	}
}

// cursorOf returns the cursor that fills a column of the table that is a leaf.
func (s *scan) cursorOf(place int) *cursor {
	return s.cursors[slices.IndexFunc(s.cursors, func(c *cursor) bool { return c.out == s.table.Children[place] })]
}

// attach makes the cursors that fill a node's buffer. Every leaf below a list or struct knows
// their shape, so the first cursor fills those that are still unfilled; attach returns any left.
func (s *scan) attach(n *node, out *column.Buffer, kept formats.Projection, unfilled []container) ([]container, error) {
	if n.leaf == nil {
		return unfilled, nil
	}
	if n.kind != leafNode {
		if n.kind != structNode {
			kept = nil
		}
		var err error
		if unfilled, err = s.attachFields(n, out, kept, append(unfilled, container{n.levels, out})); len(unfilled) == 0 {
			return nil, err
		}
	}
	c, err := s.group.chunk(n.leaf)
	if err != nil {
		return nil, err
	}
	if n.kind != leafNode || out.Shape == column.Null {
		out = nil // only its levels are wanted
	}
	s.cursors = append(s.cursors, &cursor{chunk: c, out: out, containers: unfilled})
	return nil, nil
}

func (s *scan) attachFields(n *node, out *column.Buffer, kept formats.Projection, unfilled []container) (_ []container, err error) {
	buffers := out.Children
	for i, child := range n.children {
		if inner, ok := kept.Field(i); ok {
			if unfilled, err = s.attach(child, buffers[0], inner, unfilled); err != nil {
				return nil, err
			}
			buffers = buffers[1:]
		}
	}
	return unfilled, nil
}

func (s *scan) free() {
	for _, c := range s.cursors {
		c.free()
	}
	for _, block := range s.blocks {
		pool.Put(block)
	}
	pool.Put(s.picks)
	s.table.Free()
}

// run decodes the selected rows, and calls emit to empty the buffers whenever they are full.
func (s *scan) run(ctx context.Context, rows formats.Selection, emit func() error) error {
	if rows = rows.Within(s.group.Rows); len(rows) == 0 {
		return nil
	}
	s.budget = columnar.BatchSize(cmp.Or(s.budget, s.group.file.batchSize(len(s.cursors))), len(s.cursors))
	if err := s.plan(rows); err != nil {
		return err
	}
	if len(s.cursors) > 1 && rows[0] != (formats.Range{To: s.group.Rows}) {
		if err := s.begin(ctx, rows[0].From); err != nil {
			return err
		}
	}
	flush := func() error {
		if err := ctx.Err(); err != nil || s.table.Len == 0 {
			return err
		}
		err := emit()
		s.used, s.table.Len = 0, 0
		return err
	}
	end := rows[len(rows)-1].To
	for row := int64(0); row < end; {
		for rows[0].To <= row {
			rows = rows[1:]
		}
		row = max(row, rows[0].From)
		n, err := s.step(ctx, rows, row)
		row += int64(n)
		if err == nil && (n == 0 || s.used >= s.budget || s.table.Len == mostBatchRows) {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	if end == s.group.Rows {
		if err := s.each((*cursor).expectEnd); err != nil {
			return err
		}
	}
	return flush()
}

// batchSize gives each column of a wide table enough rows to repay an array, if memory allows.
func (f *file) batchSize(columns int) int64 {
	const perColumn, largest = 16 << 10, 4 * formats.BatchSize
	return max(formats.BatchSize, min(perColumn*int64(columns), largest, f.memory/256))
}

// begin opens every cursor's first page in parallel. When few rows are wanted, fetching and decoding
// those pages and the dictionaries is most of the work, and there may be no other row group to read.
func (s *scan) begin(ctx context.Context, row int64) error {
	return parallel.Each(ctx, len(s.cursors), s.group.file.threads, func(i int) error {
		c := s.cursors[i]
		err := c.seek(ctx, row)
		if err == nil {
			_, err = c.rowsInSight()
		}
		if err != nil {
			return c.wrapPage(c.pageAt, err)
		}
		return nil
	})
}

func (s *scan) each(do func(*cursor) error) error {
	for _, c := range s.cursors {
		if err := do(c); err != nil {
			return c.wrapPage(c.pageAt, err)
		}
	}
	return nil
}
