package sort

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/rowkey"
)

// drain emits the first rows in order, in batches of about a size, and frees the run.
func (r *run) drain(ctx context.Context, wanted, batchSize int64, threads int, emit pipeline.Emit) error {
	if r.rows == 0 {
		return nil
	}
	entries := r.sort(ctx, threads)
	tables := make([]*column.View, len(r.pieces))
	for i, p := range r.pieces {
		tables[i], p.keys = &p.table, rowkey.Keys{}
		defer p.batch.Release()
	}
	defer pool.Put(entries)
	if err := ctx.Err(); err != nil {
		return err
	}

	const entrySize = 16 // counted, so that a block of narrow rows is as cheap to sort as any
	perBatch := int(max(batchSize/(r.span/int64(r.rows)+entrySize), 1))
	parts := func(context.Context) iter.Seq2[[]uint64, error] {
		return func(yield func([]uint64, error) bool) {
			for part := range slices.Chunk(entries[:min(int64(r.rows), wanted)], perBatch) {
				if !yield(part, nil) {
					return
				}
			}
		}
	}
	return pipeline.Each(ctx, func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
		return parallel.FlatMap(ctx, threads, 1, parts, func(_ context.Context, part []uint64, emit pipeline.Emit) error {
			return r.copyOut(tables, part, 4*batchSize, emit)
		})
	}, emit)
}

// copyOut emits the rows of some entries: as one batch, unless sorting has brought long ones together.
func (r *run) copyOut(tables []*column.View, entries []uint64, largest int64, emit pipeline.Emit) error {
	memory := pool.Get(8 * len(entries))
	defer pool.Put(memory)
	picks := pool.As[column.Pick](memory)
	for i, entry := range entries {
		picks[i] = r.pick(entry)
	}
	if len(picks) < len(tables) { // then going through every table, for every column, would cost the most
		few := make([]*column.View, len(picks))
		for i := range picks {
			few[i], picks[i].Source = tables[picks[i].Source], int32(i)
		}
		tables = few
	}
	readings, sources := r.readings(), make([]*column.View, len(tables))
	for len(picks) > 0 {
		n := len(picks)
		if r.widest*int64(n) > largest {
			n = 0
			for span := int64(0); n < len(picks) && span < largest; n++ {
				span += tables[picks[n].Source].Span(int(picks[n].Row), int(picks[n].Row)+1)
			}
		}
		out := column.NewTable(r.schema)
		out.Len = n
		for i, values := range out.Children {
			if reading, ok := readings[i]; ok {
				reading.fill(values, entries[:n])
				continue
			}
			for source, table := range tables {
				sources[source] = &table.Children[i]
			}
			values.Interleave(sources, picks[:n])
		}
		if err := emit(out.Take(r.schema)); err != nil {
			return err
		}
		picks, entries = picks[n:], entries[n:]
	}
	return nil
}

// A reading recovers a column's values from the digits of entries, which spares fetching each from
// wherever its row lies.
type reading struct {
	base, flip, mask uint64
	shift            int
}

// readings has one for each column of integers or times that the entries hold whole.
func (r *run) readings() map[int]reading {
	segments, levels := r.layOut()
	if levels > 1 || !r.fitsWords() {
		return nil
	}
	readings := map[int]reading{}
	for _, s := range segments {
		key := r.keys[s.column]
		if shape, _ := column.ShapeOf(key.Type); shape != column.Fixed || arrow.IsFloating(key.Type.ID()) || len(key.Path) > 1 || r.ranges[s.column].hasNull {
			continue
		}
		base, flip := r.origin(s.column)
		if key.Type.ID() != arrow.UINT64 {
			flip ^= 1 << 63 // as rowkey.Words did
		}
		readings[key.Path[0]] = reading{base, flip, 1<<s.width - 1, s.to}
	}
	return readings
}

func (r reading) fill(b *column.Buffer, entries []uint64) {
	switch b.Width {
	case 1:
		fillFrom[uint8](r, b, entries)
	case 2:
		fillFrom[uint16](r, b, entries)
	case 4:
		fillFrom[uint32](r, b, entries)
	default:
		fillFrom[uint64](r, b, entries)
	}
}

func fillFrom[T uint8 | uint16 | uint32 | uint64](r reading, b *column.Buffer, entries []uint64) {
	values := column.Extend[T](b, len(entries))
	for i, entry := range entries {
		values[i] = T((entry>>(r.shift&63)&r.mask + r.base) ^ r.flip)
	}
}
