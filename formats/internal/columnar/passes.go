package columnar

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/internal/spill"
)

// Passes read a split some columns at a time, set the batches aside, and then join them side by side.
type Passes struct {
	Columns []formats.Projection // of each pass, in the order of the schema
	Room    int64                // for the batches that wait in memory; the others go to a temporary file
	Threads int
	Read    func(context.Context, formats.Request, func(arrow.RecordBatch) error) error
}

// A pass is the batches of some columns.
type pass struct {
	schema  *arrow.Schema
	waiting []waiting
	view    column.View // of the first, once it is in memory
	taken   int         // of its rows
}

// A waiting batch is in memory, or else in the file.
type waiting struct {
	batch arrow.RecordBatch
	at    spill.Extent
}

// Join is [formats.Split.Read] for a request of all the passes' columns.
func (p Passes) Join(ctx context.Context, req formats.Request, yield func(arrow.RecordBatch) error) error {
	const perColumn = 8 << 10 // the join holds a batch of every pass
	var (
		disk spill.File
		held atomic.Int64
	)
	defer disk.Close()
	passes := make([]pass, len(p.Columns))
	defer func() {
		for i := range passes {
			for len(passes[i].waiting) > 0 {
				passes[i].drop()
			}
		}
	}()
	err := parallel.Each(ctx, len(passes), p.Threads, func(i int) error {
		own := formats.Request{Columns: p.Columns[i], Rows: req.Rows, Predicates: req.Predicates}
		own.BatchSize = min(max(perColumn*int64(len(own.Columns)), p.Room/int64(len(passes))/4), formats.BatchSize)
		return p.Read(ctx, own, func(batch arrow.RecordBatch) (err error) {
			next := waiting{batch: batch}
			if held.Add(column.Footprint(batch)) > p.Room {
				defer batch.Release()
				next.batch = nil
				next.at, err = disk.Add(batch)
			}
			passes[i].schema, passes[i].waiting = batch.Schema(), append(passes[i].waiting, next)
			return err
		})
	})
	if err != nil || len(passes[0].waiting) == 0 {
		return err
	}
	return join(ctx, passes, &disk, yield)
}

func join(ctx context.Context, passes []pass, disk *spill.File, yield func(arrow.RecordBatch) error) error {
	var fields []arrow.Field
	for _, p := range passes {
		fields = append(fields, p.schema.Fields()...)
	}
	schema := arrow.NewSchema(fields, new(passes[0].schema.Metadata()))
	table, size := column.NewTable(schema), BatchSize(formats.BatchSize, len(fields))
	defer table.Free()
	for len(passes[0].waiting) > 0 {
		rows, err := rowsInSight(passes, disk)
		if err != nil {
			return err
		}
		span := int64(1)
		for _, p := range passes {
			span += p.view.Span(p.taken, p.taken+rows)
		}
		rows = int(min(int64(rows), (size-table.Size())*int64(rows)/span+1))
		buffers := table.Children
		for i := range passes {
			buffers = passes[i].move(buffers, rows)
		}
		table.Len += rows
		if table.Size() < size-size/8 && len(passes[0].waiting) > 0 {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := yield(table.Batch(schema)); err != nil {
			return err
		}
	}
	return nil
}

// rowsInSight brings each pass's next batch into memory, and returns the fewest rows left in any.
func rowsInSight(passes []pass, disk *spill.File) (rows int, err error) {
	for i := range passes {
		p := &passes[i]
		if next := &p.waiting[0]; p.taken == 0 {
			if next.batch == nil {
				next.batch, err = spill.Read(disk, next.at, p.schema)
			}
			if err != nil {
				return 0, err
			}
			p.view = column.TableOf(next.batch)
		}
		if left := p.view.Len - p.taken; i == 0 || left < rows {
			rows = left
		}
	}
	return rows, nil
}

// move copies the next rows into the first of some buffers, and returns the other buffers.
func (p *pass) move(buffers []*column.Buffer, rows int) []*column.Buffer {
	for i := range p.view.Children {
		buffers[i].Append(&p.view.Children[i], p.taken, p.taken+rows)
	}
	p.taken += rows
	if p.taken == p.view.Len {
		p.drop()
	}
	return buffers[len(p.view.Children):]
}

func (p *pass) drop() {
	if batch := p.waiting[0].batch; batch != nil {
		batch.Release()
	}
	p.waiting[0], p.waiting, p.taken = waiting{}, p.waiting[1:], 0
}

// BatchSize raises the size of batches for a wide table, whose batches would otherwise hold few rows.
func BatchSize(usual int64, columns int) int64 {
	const leastPerColumn = 1 << 10
	return max(usual, leastPerColumn*int64(columns))
}
