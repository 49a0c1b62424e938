package pipeline

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/spill"
)

// A Queue holds batches in order: in memory while it has room, and otherwise in a temporary file.
type Queue struct {
	schema  *arrow.Schema
	room    int64 // what is left of it
	rows    int64
	entries []queued
	disk    spill.File
}

type queued struct {
	batch      arrow.RecordBatch // nil if it is on the disk
	at         spill.Extent
	rows, size int64
}

// NewQueue returns an empty queue with so many bytes of room. It must be closed.
func NewQueue(schema *arrow.Schema, room int64) *Queue { return &Queue{schema: schema, room: room} }

// Len is the number of batches.
func (q *Queue) Len() int { return len(q.entries) }

// Push takes over a batch.
func (q *Queue) Push(batch arrow.RecordBatch) (err error) {
	e := queued{batch: batch, rows: batch.NumRows(), size: column.Footprint(batch)}
	if e.size > q.room {
		defer batch.Release()
		e.batch, e.size = nil, 0
		e.at, err = q.disk.Add(batch)
	}
	q.entries, q.rows, q.room = append(q.entries, e), q.rows+e.rows, q.room-e.size
	return err
}

// Pop hands over the earliest batch.
func (q *Queue) Pop() (arrow.RecordBatch, error) {
	e := q.shift()
	if e.batch != nil {
		return e.batch, nil
	}
	return spill.Read(&q.disk, e.at, q.schema)
}

func (q *Queue) shift() queued {
	e := q.entries[0]
	q.entries[0] = queued{}
	q.entries, q.rows, q.room = q.entries[1:], q.rows-e.rows, q.room+e.size
	return e
}

func (q *Queue) discard() {
	if e := q.shift(); e.batch != nil {
		e.batch.Release()
	}
}

// Drain emits all the batches.
func (q *Queue) Drain(ctx context.Context, emit Emit) (err error) {
	for err == nil && q.Len() > 0 {
		var batch arrow.RecordBatch
		if err = ctx.Err(); err == nil {
			batch, err = q.Pop()
		}
		if err == nil {
			err = emit(batch)
		}
	}
	return err
}

// Close discards the batches that are left.
func (q *Queue) Close() {
	for q.Len() > 0 {
		q.discard()
	}
	q.disk.Close()
}

// Tail leaves out all but the last n rows, which it holds within a quarter of the budget or else on disk.
func Tail(schema *arrow.Schema, rows Rows, n int64, budget Budget) Rows {
	return Produce(func(ctx context.Context, emit Emit) error {
		last := NewQueue(schema, budget.Share(4).Memory)
		defer last.Close()
		err := Each(ctx, rows, func(batch arrow.RecordBatch) error {
			err := last.Push(batch)
			for last.Len() > 0 && last.rows-last.entries[0].rows >= n {
				last.discard()
			}
			return err
		})
		if err != nil {
			return err
		}
		return Each(ctx, Skip(Produce(last.Drain), max(last.rows-n, 0)), emit)
	})
}
