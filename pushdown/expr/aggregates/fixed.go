package aggregates

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// fixedStates is the part of an accumulator whose states have one width, and start as zeros.
type fixedStates struct{ *column.Buffer }

func (s fixedStates) Extend(groups int)     { clear(s.ExtendBytes(groups, groups*s.Width)) }
func (s fixedStates) Size() int64           { return s.Buffer.Size() }
func (s fixedStates) Take() arrow.ArrayData { return s.Finish() }

// inCache cuts the rows into stretches, and yields each once the states of its groups are on their way to the cache.
func (s fixedStates) inCache(ids []int32) iter.Seq2[int, int] {
	const stretch = 64
	return func(yield func(from, to int) bool) {
		if len(s.Values) <= simd.Cached {
			yield(0, len(ids))
			return
		}
		for from := 0; from < len(ids); from += stretch {
			to := min(from+stretch, len(ids))
			simd.Prefetch(s.Values, s.Width, ids[to:min(to+stretch, len(ids))])
			if !yield(from, to) {
				return
			}
		}
	}
}

// nullRows yields the rows that are null.
func nullRows(v *column.View) iter.Seq[int32] {
	return func(yield func(int32) bool) {
		if v.Valid != nil {
			rows := v.NullRows(nil, 0, v.Len)
			defer pool.Put(rows)
			slices.Values(rows)(yield)
			return
		}
		for row := 0; (v.Nulls > 0 || v.Shape == column.Union) && row < v.Len; row++ {
			if v.HoldsNull(row) && !yield(int32(row)) {
				return
			}
		}
	}
}
