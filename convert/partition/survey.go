package partition

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/internal/pool"
)

// A CutRequest asks how to cut a partition.
type CutRequest struct {
	Partition int       `json:"partition"`
	Slabs     []Slab    `json:"slabs"`
	Files     int       `json:"files,omitempty"` // zero means as few as fit the target
	Tried     [][]Share `json:"tried,omitempty"` // earlier cuts, with the sizes that they gave
}

// A Share is one file's part of a partition.
type Share struct {
	Cut   Cut   `json:"cut"`
	Whole bool  `json:"whole,omitempty"` // it has one row or one value of the salt, so no cut makes it smaller
	Bytes int64 `json:"bytes,omitempty"` // on disk, once that is known
}

const (
	mostSlots = 1 << 18

	// mostSampled is about the most decoded bytes that a cut request reads, and trialSize that it first encodes.
	mostSampled = 1 << 30
	trialSize   = 4 << 20
)

func (j *Job) chooseCut(ctx context.Context, s *CutRequest) ([]Share, error) {
	p, err := j.weigh(ctx, s.Slabs)
	if err != nil {
		return nil, err
	}
	defer p.free()

	// Each earlier cut measured how its ranges compress. Scaling to them in order keeps what the
	// earlier cuts showed about the inside of the later ones' files.
	for _, shares := range s.Tried {
		for _, share := range shares {
			if weight := p.weight(share.Cut); weight > 0 {
				p.scale(share.Cut, float64(share.Bytes)/weight)
			}
		}
	}
	if s.Files > 0 {
		return p.cut(s.Files), nil
	}
	target := float64(j.TargetSize)
	if len(s.Tried) == 0 {
		if err := j.estimate(ctx, s.Slabs, p); err != nil {
			return nil, err
		}
		if p.weight(nil) < 1.1*target { // only the file itself can tell
			return p.cut(1), nil
		}
	}
	if files := p.weight(nil) / target; files > mostSlots/4 {
		return nil, option.Errorf("a partition would need %.0f files; raise {TargetSize}, or choose a finer {Template}", files)
	}
	return p.fit(target), nil
}

// weigh profiles a partition's decoded bytes. Of a large one it reads only some slabs.
func (j *Job) weigh(ctx context.Context, slabs []Slab) (*profile, error) {
	rows, bytes := totals(slabs)
	g, slots, byHash := grid{extent: rows}, min(rows, mostSlots), len(j.salt) > 0
	if byHash {
		g.extent, slots = hashes, min(int64(64)<<bits.Len64(uint64(rows)), mostSlots)
	}
	g.weights = pool.Resize[float64](nil, int(slots))
	clear(g.weights)

	var row int64
	spread := func(rows int64, weight func(from, to int64) float64) {
		for first, end := row, row+rows; row < end; {
			next := min(g.start(g.slotOf(row)+1), end)
			g.weights[g.slotOf(row)] += weight(row-first, next-first)
			row = next
		}
	}
	use := func(source column.Source, first, end int) error {
		if !byHash {
			spread(int64(end-first), func(from, to int64) float64 { return float64(source.Span(first+int(from), first+int(to))) })
			return nil
		}
		table := source.(*column.View) // salted rows are never pieces
		sums := j.hashSalt(table)
		span, isEven := table.Span(0, min(table.Len, 1)), !slices.ContainsFunc(table.Children, varies)
		for i, sum := range sums {
			if !isEven {
				span = table.Span(i, i+1)
			}
			g.weights[sum*uint64(slots)/hashes] += float64(span)
		}
		pool.Put(sums)
		return nil
	}
	for i, s := range slabs {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case int64(i)%(bytes/mostSampled+1) == 0:
			if err := j.readSlab(ctx, s, 0, nil, use); err != nil {
				return nil, err
			}
		case !byHash:
			spread(s.Rows, func(from, to int64) float64 { return float64(to-from) * float64(s.Bytes) / float64(s.Rows) })
		}
	}
	p := newProfile(g, byHash)
	p.scale(nil, float64(bytes)/p.weight(nil))
	return p, nil
}

// varies says whether the rows of a column may differ in size.
func varies(v column.View) bool { return v.Shape != column.Fixed && v.Shape != column.Bool }

// estimate turns decoded bytes into bytes on disk by encoding a little of a partition. Size changes
// how well a file compresses, so if there are to be many it goes on to encode one of them.
func (j *Job) estimate(ctx context.Context, slabs []Slab, p *profile) error {
	target := float64(j.TargetSize)
	files := math.Ceil(p.weight(nil) / min(trialSize, 2*target))
	for range 2 {
		shares := p.cut(int(min(files, mostSlots)))
		cut := shares[len(shares)/2].Cut
		var trial countingWriter
		rows := j.Rows(slabs, cut)
		if p.byHash { // or else the slabs have been put in order
			rows = j.ordered(rows)
		}
		if _, err := j.encode(ctx, &trial, rows, 0, nil); err != nil {
			return err
		}
		p.scale(nil, float64(trial.bytes)/p.weight(cut))
		files = math.Ceil(p.weight(nil) / target)
		if files < 4 {
			break
		}
	}
	return nil
}
