package partition

import (
	"context"
	"io"
	"slices"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A Cut picks rows of a partition: by the hash of the salt if there is one, and else by number,
// with a single range. Its ranges are in order. Nil picks all.
type Cut []formats.Range

func (c Cut) overlaps(from, to int64) bool {
	low, high := 0, len(c)
	for low < high {
		if middle := (low + high) / 2; c[middle].To <= from {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return c == nil || low < len(c) && c[low].From < to
}

// Rows yields the rows of some slabs that a cut picks, in their order and with the columns of the
// files. Where batches end depends on the rows alone, not on how they were mapped.
func (j *Job) Rows(slabs []Slab, cut Cut) pipeline.Rows {
	return pipeline.Produce(func(ctx context.Context, emit pipeline.Emit) error {
		batcher := pipeline.NewBatcher(j.stored, emit)
		var first int64
		for _, s := range slabs {
			err := ctx.Err()
			if err == nil && (len(j.salt) > 0 || cut.overlaps(first, first+s.Rows)) {
				err = j.readSlab(ctx, s, first, cut, batcher.Add)
			}
			if err != nil {
				return err
			}
			first += s.Rows
		}
		return batcher.Flush()
	})
}

// A sink takes some consecutive rows of a table, which it must not keep.
type sink func(table *column.View, from, to int) error

func (j *Job) readSlab(ctx context.Context, s Slab, first int64, cut Cut, use sink) error {
	var src io.ReaderAt = j.shelf
	if j.shelf == nil {
		file, err := j.store.Open(ctx, j.slabFile(s.Attempt))
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // nothing was written
		src = file
	}
	if len(j.salt) > 0 {
		return j.readByHash(src, s, cut, use)
	}
	wanted := func(lane int) bool { return cut.overlaps(first+s.laneStart(lane), first+s.laneStart(lane+1)) }
	return readLanes(src, s, j.stored, wanted, func(lane int, table column.View) error {
		from, to := int64(0), int64(table.Len)
		if start := first + s.laneStart(lane); cut != nil {
			from, to = max(from, cut[0].From-start), min(to, cut[0].To-start)
		}
		return use(&table, int(from), int(to))
	})
}

func (j *Job) readByHash(src io.ReaderAt, s Slab, cut Cut, use sink) error {
	schema, width := j.stored, hashes/int64(s.Lanes)
	if s.Lanes > 1 {
		schema = j.placed
	}
	picked := column.NewTable(schema)
	wanted := func(lane int) bool { return cut.overlaps(int64(lane)*width, int64(lane+1)*width) }
	err := readLanes(src, s, schema, wanted, func(_ int, table column.View) error {
		if cut == nil {
			picked.Append(&table, 0, table.Len)
			return nil
		}
		sums, rows := j.hashSalt(&table), pool.Grow[int32](nil, table.Len)
		for row, sum := range sums {
			if cut.overlaps(int64(sum), int64(sum)+1) {
				rows = append(rows, int32(row))
			}
		}
		picked.Gather(&table, rows)
		pool.Put(sums)
		pool.Put(rows)
		return nil
	})
	if err != nil {
		return err
	}
	batch := picked.Take(schema)
	defer batch.Release()
	table := column.TableOf(batch)
	if s.Lanes > 1 {
		order := inOrder(column.Values[int32](&table.Children[len(j.kept)]), int(s.Rows))
		ordered := column.NewTable(j.stored)
		ordered.Gather(&table, order)
		pool.Put(order)
		restored := ordered.Take(j.stored)
		defer restored.Release()
		table = column.TableOf(restored)
	}
	return use(&table, 0, table.Len)
}

// inOrder returns the indexes that put distinct places, all below a limit, in order.
func inOrder(places []int32, limit int) []int32 {
	if len(places) < limit/64 {
		order := pool.Resize[int32](nil, len(places))
		for i := range order {
			order[i] = int32(i)
		}
		slices.SortFunc(order, func(a, b int32) int { return int(places[a] - places[b]) })
		return order
	}
	order, found := pool.Resize[int32](nil, limit), 0
	clear(order)
	for i, place := range places {
		order[place] = int32(i) + 1
	}
	for _, index := range order {
		order[found] = index - 1
		found += int(min(index, 1))
	}
	return order[:found]
}
