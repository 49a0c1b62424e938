package aggregate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/internal/sort"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/rowkey"
	"github.com/strata/strata/internal/simd"
)

// Winners finds the row of each key that an order puts first, without sorting. It works only in memory,
// so it may let other rows through, and a sort and [Firsts] must follow.
type Winners struct {
	keys       []pipeline.Column
	ranks      []pipeline.Column // the order's keys
	descending []bool
}

// WinnersOf plans that for some columns of a schema, and an order that reads no text as times.
func WinnersOf(schema *arrow.Schema, keys []pipeline.Column, sortBy []string) (*Winners, error) {
	w := &Winners{keys: keys}
	for i := range sortBy {
		order, err := sort.By(schema, sortBy[i:i+1])
		if err != nil {
			return nil, err
		}
		rank, descending := order.Leading()
		w.ranks, w.descending = append(w.ranks, rank), append(w.descending, descending)
	}
	return w, nil
}

// Narrow returns the columns of its schema that are or hold the keys, and the plan for rows of just those.
func (w *Winners) Narrow(schema *arrow.Schema) (_ *Winners, fields []arrow.Field) {
	var kept []int
	columns := slices.Concat(w.keys, w.ranks)
	for i, c := range columns {
		if !slices.Contains(kept, c.Path[0]) {
			kept, fields = append(kept, c.Path[0]), append(fields, schema.Field(c.Path[0]))
		}
		columns[i].Path = append([]int{slices.Index(kept, c.Path[0])}, c.Path[1:]...)
	}
	return &Winners{columns[:len(w.keys)], columns[len(w.keys):], w.descending}, fields
}

// A contest is the search among some rows, which it numbers from zero.
type contest struct {
	*Winners
	groups  numbering
	leaders []leader // by group
	tails   []byte
	rows    int64
}

// A leader is the best row of a group so far. Its rank is the order's keys, encoded.
type leader struct {
	number    int64  // of the row, plus one
	high, low uint64 // the head of its rank, which mostly decides
	at, size  uint32 // of the rest, among the tails
}

const headSize, leaderSize = 16, 32

// mostRoom keeps the place of a tail within 32 bits.
const mostRoom = 1 << 30

func (c *contest) size() int64 {
	return c.groups.size() + int64(leaderSize*cap(c.leaders)+cap(c.tails))
}

func (c *contest) free() {
	c.groups.free()
	pool.Put(c.tails)
}

func (c *contest) add(batch arrow.RecordBatch) {
	views := make([]column.View, len(c.ranks))
	for i, key := range c.ranks {
		views[i] = column.ViewOf(key.Of(batch))
	}
	encode := rowkey.NewEncoder(views, c.descending)
	ids, fresh := c.groups.assign(keysIn(batch, c.keys), int(batch.NumRows()))
	if cap(c.leaders)-len(c.leaders) < len(fresh) {
		c.leaders = slices.Grow(c.leaders, len(c.leaders)+len(fresh))
	}
	c.leaders = append(c.leaders, make([]leader, len(fresh))...)
	const ahead = 32
	encoded := make([]byte, 0, 2*headSize)
	for row, id := range ids {
		if row%ahead == 0 {
			simd.Prefetch(c.leaders, leaderSize, ids[min(row+ahead, len(ids)):min(row+2*ahead, len(ids))])
		}
		*(*[headSize]byte)(encoded[:headSize]) = [headSize]byte{}
		encoded = encode(encoded[:0], row)
		c.challenge(&c.leaders[id], c.rows+int64(row), encoded)
	}
	c.rows += batch.NumRows()
}

// challenge makes a row the leader if its rank is lower. A short rank must be followed by zeros.
func (c *contest) challenge(l *leader, row int64, rank []byte) {
	high, low := binary.BigEndian.Uint64(rank[:8]), binary.BigEndian.Uint64(rank[8:headSize])
	tail := rank[min(len(rank), headSize):]
	switch {
	case l.number == 0, high < l.high, high == l.high && low < l.low:
	case high > l.high, low > l.low, bytes.Compare(tail, c.tails[l.at:l.at+l.size]) >= 0:
		return
	}
	if len(tail) > int(l.size) {
		l.at, c.tails = uint32(len(c.tails)), pool.Resize(c.tails, len(c.tails)+len(tail))
	}
	l.number, l.high, l.low, l.size = row+1, high, low, uint32(len(tail))
	if len(tail) > 0 {
		copy(c.tails[l.at:], tail)
	}
}

// winners returns their numbers, in order.
func (c *contest) winners() []int64 {
	rows := make([]int64, len(c.leaders))
	for i, l := range c.leaders {
		rows[i] = l.number - 1
	}
	slices.Sort(rows)
	return rows
}

var errNoRoom = errors.New("the keys do not fit")

// Find returns the numbers of the winning rows in order, or nil if their keys outgrow half of the budget's memory.
func (w *Winners) Find(ctx context.Context, rows pipeline.Rows, budget pipeline.Budget) ([]int64, error) {
	c, room := &contest{Winners: w}, min(budget.Share(2).Memory, mostRoom)
	defer c.free()
	err := pipeline.Each(ctx, rows, func(batch arrow.RecordBatch) error {
		defer batch.Release()
		if c.size() > room {
			return errNoRoom
		}
		c.add(batch)
		return nil
	})
	if errors.Is(err, errNoRoom) {
		return nil, nil
	}
	return c.winners(), err
}

// Thin holds as many rows as fit half of the budget's memory, passes on their winners, and begins again.
// Once most of the rows in a round have won, it passes on all.
func (w *Winners) Thin(rows pipeline.Rows, budget pipeline.Budget) pipeline.Rows {
	return pipeline.Produce(func(ctx context.Context, emit pipeline.Emit) error {
		r, room, pays := &round{contest: contest{Winners: w}}, min(budget.Share(2).Memory, mostRoom), true
		defer r.clear()
		err := pipeline.Each(ctx, rows, func(batch arrow.RecordBatch) error {
			if !pays {
				return emit(batch)
			}
			r.add(batch)
			r.batches = append(r.batches, batch)
			r.held += column.Footprint(batch)
			if r.held+r.size() <= room {
				return nil
			}
			pays = 2*int64(len(r.leaders)) <= r.rows
			return r.finish(emit)
		})
		if err != nil {
			return err
		}
		return r.finish(emit)
	})
}

// A round is a contest that holds its rows.
type round struct {
	contest
	batches []arrow.RecordBatch
	held    int64
}

func (r *round) finish(emit pipeline.Emit) (err error) {
	defer r.clear()
	winners, first := r.winners(), int64(0)
	var places []int32
	for err == nil && len(r.batches) > 0 {
		batch := r.batches[0]
		r.batches[0], r.batches = nil, r.batches[1:]
		for places = places[:0]; len(winners) > 0 && winners[0] < first+batch.NumRows(); winners = winners[1:] {
			places = append(places, int32(winners[0]-first))
		}
		first += batch.NumRows()
		err = pipeline.EmitSome(batch, places, emit)
	}
	return err
}

func (r *round) clear() {
	r.free()
	for _, batch := range r.batches {
		batch.Release()
	}
	*r = round{contest: contest{Winners: r.Winners}}
}
