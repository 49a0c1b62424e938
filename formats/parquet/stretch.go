package parquet

import (
	"sort"

	"github.com/strata/strata/internal/column"
)

// mostPageRows is how closely a filter can home in on rows through the page index.
const mostPageRows = 8192

// A stretch is rows that fit one page in every column. Pages hold whole stretches, so a reader that
// skips by one column's pages comes to the others at the start of a stretch too.
type stretch struct {
	pieces []piece
	rows   int
}

// A piece is some rows of a table.
type piece struct {
	table    *column.View
	from, to int
}

// cutStretches divides a group's rows. A row larger than a page gets a stretch to itself.
func cutStretches(tables []column.View, routes []route, pageSize int64) []stretch {
	stretches, sizes := make([]stretch, 1), make([]int64, len(routes))
	for t := range tables {
		for table, from := &tables[t], 0; from < table.Len; {
			last := &stretches[len(stretches)-1]
			n := min(table.Len-from, mostPageRows-last.rows)
			for i := range routes {
				if r, room := &routes[i], pageSize-sizes[i]; r.sizeOf(table, from, from+n) > room {
					n = sort.Search(n, func(k int) bool { return r.sizeOf(table, from, from+k+1) > room })
				}
			}
			if n == 0 && last.rows > 0 {
				stretches = append(stretches, stretch{})
				clear(sizes)
				continue
			}
			n = max(n, 1)
			for i := range routes {
				sizes[i] += routes[i].sizeOf(table, from, from+n)
			}
			last.pieces, last.rows, from = append(last.pieces, piece{table, from, from + n}), last.rows+n, from+n
		}
	}
	return stretches
}

// sizeIn is about what the stretch takes in a plain page of a column.
func (s *stretch) sizeIn(r *route) (size int64) {
	for _, p := range s.pieces {
		size += r.sizeOf(p.table, p.from, p.to)
	}
	return size
}
