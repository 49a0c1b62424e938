package sort

import (
	"bytes"
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/rowkey"
)

// A shortlist is the rows so far that may be among the first few of an order.
type shortlist struct {
	*settings
	rows   *column.Buffer
	cutoff atomic.Pointer[cutoff]
}

// A cutoff is the last wanted row so far. A later row must come before it to matter.
type cutoff struct {
	key []byte

	// Most rows fail by their leading key alone. If that fits a word, word^flip may be no more than most.
	most, flip uint64
}

// shortlist leaves out rows that are not wanted, and keeps the order of those that tie.
// If the wanted ones outgrow its room, it passes them on with all that follow.
func (s *settings) shortlist(rows pipeline.Rows) pipeline.Rows {
	const mostRoom = 256 << 20
	room := min(s.Memory/3, mostRoom)
	return pipeline.Produce(func(ctx context.Context, emit pipeline.Emit) error {
		l := &shortlist{settings: s, rows: column.NewTable(s.schema)}
		err := pipeline.Each(ctx, pipeline.Map(rows, s.Threads, l.sift), func(batch arrow.RecordBatch) error {
			if l.rows == nil {
				return emit(batch)
			}
			l.add(batch)
			if unwanted := int64(l.rows.Len) - s.wanted; unwanted > s.wanted && (unwanted > s.slack || l.rows.Size() > room) {
				l.keepWanted()
			}
			if l.rows.Size() <= room {
				return nil
			}
			return l.passOn(emit)
		})
		if err != nil || l.rows == nil {
			return err
		}
		return l.passOn(emit)
	})
}

func (l *shortlist) add(batch arrow.RecordBatch) {
	defer batch.Release()
	table := column.TableOf(batch)
	l.rows.Append(&table, 0, table.Len)
}

func (l *shortlist) passOn(emit pipeline.Emit) error {
	all := l.rows.Take(l.schema)
	defer all.Release()
	l.rows = nil
	table, batches := column.TableOf(all), column.NewBatcher(l.schema, emit)
	defer batches.Free()
	if err := batches.Add(&table, 0, table.Len); err != nil {
		return err
	}
	return batches.Flush()
}

func (l *shortlist) keepWanted() {
	all := l.rows.Take(l.schema)
	defer all.Release()
	order := l.orderOf(l.keysOf(all), int(all.NumRows()))
	defer pool.Put(order)
	table := column.TableOf(all)
	l.rows = column.NewTable(l.schema)
	l.rows.Gather(&table, order[:l.wanted])

	last := column.Gather(all, order[l.wanted-1:l.wanted])
	defer last.Release()
	keys := l.views(l.keysOf(last))
	c := &cutoff{key: rowkey.NewEncoder(keys, l.descending)(nil, 0), most: ^uint64(0)}
	if rowkey.FitsWord(keys[0].Type) && keys[0].Nulls == 0 {
		var word [1]uint64
		rowkey.Words(word[:], &keys[0])
		c.flip = flipOf(l.descending[0])
		c.most = word[0] ^ c.flip
	}
	l.cutoff.Store(c)
}

// sift takes over a batch, and returns those of its rows that come before the cutoff, or nil.
func (l *shortlist) sift(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	c := l.cutoff.Load()
	if c == nil {
		return batch, nil
	}
	defer batch.Release()
	rows := c.candidates(&l.views(l.keysOf(batch))[0])
	defer pool.Put(rows)
	if len(rows) == 0 {
		return nil, nil
	}
	if 2*len(rows) < int(batch.NumRows()) { // an encoder has a cost for every row
		batch = column.Gather(batch, rows)
		defer batch.Release()
		for i := range rows {
			rows[i] = int32(i)
		}
	}
	var key []byte
	encode, before := rowkey.NewEncoder(l.views(l.keysOf(batch)), l.descending), rows[:0]
	for _, row := range rows {
		key = encode(key[:0], int(row))
		if bytes.Compare(key, c.key) < 0 {
			before = append(before, row)
		}
	}
	return column.Gather(batch, before), nil
}

// candidates returns a pooled slice of the rows that their leading key does not rule out.
func (c *cutoff) candidates(leading *column.View) []int32 {
	rows, words := pool.Resize[int32](nil, leading.Len)[:0], pool.Resize[uint64](nil, leading.Len)
	defer pool.Put(words)
	if rowkey.FitsWord(leading.Type) {
		rowkey.Words(words, leading)
	} else {
		clear(words)
	}
	for row, word := range words {
		if word^c.flip <= c.most {
			rows = append(rows, int32(row))
		}
	}
	return rows
}
