package parquet

import (
	"sort"

	"github.com/strata/strata/internal/column"
)

// mostPageRows is how closely a filter can home in on rows through the page index, by default.
const mostPageRows = 8192

// leastPageValues repay a page's header and compression tables. A page that is mostly nulls goes on until it has them.
const leastPageValues = 2048

// A segment is rows that fit one page in every column. Pages hold whole segments, so a reader that
// skips by one column's pages comes to the others at the start of a segment too.
type segment struct {
	slices []rowSlice
	rows   int
}

// A rowSlice is some rows of a table.
type rowSlice struct {
	table    *column.View
	from, to int
}

// cutSegments divides more of a group's rows, starting in the last of the segments so far.
// A row larger than a page gets a segment to itself.
func cutSegments(segments []segment, tables []*column.View, paths []columnPath, pageSize int64, pageRows int) []segment {
	sizes := make([]int64, len(paths))
	for i := range paths {
		sizes[i] = segments[len(segments)-1].sizeIn(&paths[i])
	}
	for _, table := range tables {
		for from := 0; from < table.Len; {
			last := &segments[len(segments)-1]
			n := min(table.Len-from, pageRows-last.rows)
			for i := range paths {
				if r, room := &paths[i], pageSize-sizes[i]; r.sizeOf(table, from, from+n) > room {
					n = sort.Search(n, func(k int) bool { return r.sizeOf(table, from, from+k+1) > room })
				}
			}
			if n == 0 && last.rows > 0 {
				segments = append(segments, segment{})
				clear(sizes)
				continue
			}
			n = max(n, 1)
			for i := range paths {
				sizes[i] += paths[i].sizeOf(table, from, from+n)
			}
			last.slices, last.rows, from = append(last.slices, rowSlice{table, from, from + n}), last.rows+n, from+n
		}
	}
	return segments
}

// sizeIn is about what the segment takes in a plain page of a column.
func (s *segment) sizeIn(r *columnPath) (size int64) {
	for _, p := range s.slices {
		size += r.sizeOf(p.table, p.from, p.to)
	}
	return size
}
