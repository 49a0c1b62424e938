package formats

import (
	"context"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
)

// partSize is the decoded bytes of a group that are passed on at a time, to a PartEncoder.
// They are then still in cache, and yet repay going through every column's dictionary.
const partSize = 8 << 20

// A gathered group is whole, or else comes in parts.
type gathered struct {
	Group
	parts <-chan Group
}

// encode takes over the rows, and also returns their number.
func (g gathered) encode(ctx context.Context, e Encoder) (unit Unit, rows int64, err error) {
	if g.parts == nil {
		defer g.Release()
		unit, err = e.Encode(ctx, g.Group)
		return unit, g.Rows(), err
	}
	unit, err = e.(PartEncoder).EncodeParts(ctx, func(yield func(Group) bool) {
		for part := range g.parts {
			rows += part.Rows()
			more := yield(part)
			part.Release()
			if !more {
				return
			}
		}
	})
	return unit, rows, err
}

// groups gathers rows into the groups that suit an encoder.
// A group in parts is yielded once its first is full, and the others wait until they are asked for.
func groups(rows Rows, e Encoder) func(context.Context) iter.Seq2[gathered, error] {
	able, isStated := e.(interface{ Abilities() Abilities })
	omitsNulls := isStated && able.Abilities().OmitsNulls
	_, takesParts := e.(PartEncoder)
	return func(ctx context.Context) iter.Seq2[gathered, error] {
		return func(yield func(gathered, error) bool) {
			g := grouper{size: e.GroupSize(), omitsNulls: omitsNulls, takesParts: takesParts, yield: yield, cancelled: ctx.Done()}
			defer g.endParts()
			batches := rows(ctx)
			if omitsNulls {
				batches = joinSparse(batches)
			}
			for batch, err := range batches {
				if err != nil {
					g.endParts() // the rows so far make a short group, and the error follows it
					yield(gathered{}, err)
					return
				}
				if !g.add(batch) {
					return
				}
			}
			g.flush()
		}
	}
}

type grouper struct {
	size                   int64 // decoded bytes in a group; zero means one batch
	omitsNulls, takesParts bool
	yield                  func(gathered, error) bool
	cancelled              <-chan struct{}

	group        Group      // the rows that have not been passed on
	held, passed int64      // decoded bytes of the group so far, and of its parts that have been
	small        int        // how many of the last batches are small
	parts        chan Group // nil until the group's first part is full
}

// A batch costs memory whatever it holds, so a run of small ones, as from many tiny files, is joined.
const (
	smallBatch = 4 << 10
	mostSmall  = 64
)

// add takes over a batch. It goes in whole, unless that would overfill the group by much.
func (g *grouper) add(batch arrow.RecordBatch) bool {
	rows := int(batch.NumRows())
	if rows == 0 {
		batch.Release()
		return true
	}
	if g.size == 0 {
		return g.hold(batch, 0)
	}
	bytes, shared := sizeOf(batch, g.omitsNulls)
	if isSparse(batch, shared) || g.held+bytes <= g.size+g.size/16 { // a slice would give each its own
		return g.hold(batch, bytes)
	}

	defer batch.Release()
	perRow := float64(bytes) / float64(rows)
	for from := 0; from < rows; {
		n := min(int(float64(g.size-g.held)/perRow)+1, rows-from)
		if !g.hold(column.Slice(batch, from, from+n), int64(float64(n)*perRow)+1) {
			return false
		}
		from += n
	}
	return true
}

func (g *grouper) hold(batch arrow.RecordBatch, bytes int64) bool {
	g.group.Batches, g.held = append(g.group.Batches, batch), g.held+bytes
	g.small++
	if bytes > smallBatch {
		g.small = 0
	} else if g.small == mostSmall {
		g.joinSmall()
	}
	switch {
	case g.held >= g.size:
		return g.flush()
	case g.takesParts && g.held-g.passed >= partSize:
		return g.passPart()
	}
	return true
}

func (g *grouper) joinSmall() {
	first := len(g.group.Batches) - g.small
	g.group.Batches, g.small = append(g.group.Batches[:first], joined(g.group.Batches[first:])), 0
}

// take returns the rows that have not been passed on.
func (g *grouper) take() Group {
	taken := g.group
	g.group, g.passed, g.small = Group{FirstRow: taken.FirstRow + taken.Rows()}, g.held, 0
	return taken
}

// flush ends the group.
func (g *grouper) flush() bool {
	defer g.endParts()
	g.held, g.passed = 0, 0
	switch {
	case len(g.group.Batches) == 0:
		return true
	case g.parts != nil:
		return g.passPart()
	}
	return g.yield(gathered{Group: g.take()}, nil)
}

func (g *grouper) passPart() bool {
	part := g.take()
	if g.parts == nil {
		g.parts = make(chan Group)
		if !g.yield(gathered{parts: g.parts}, nil) {
			part.Release()
			return false
		}
	}
	select {
	case g.parts <- part:
		return true
	case <-g.cancelled:
		part.Release()
		return false
	}
}

func (g *grouper) endParts() {
	if g.parts != nil {
		close(g.parts)
		g.parts = nil
	}
}
