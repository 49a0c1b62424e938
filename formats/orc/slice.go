package orc

import (
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A rowSlice is the rows of one array that belong to one group of the row index.
type rowSlice struct {
	*column.View
	from, to int

	// Each of these has a 0 or 1 per row, or is nil if all are 1.
	exists  []byte // no parent is null, so the row has an entry
	present []byte // and it is not null itself
}

// A group is what a column holds for one stride of the row index.
type group []rowSlice

func cutIntoGroups(tables []*column.View, stride int) (groups []group) {
	room := 0
	for i := range tables {
		for from := 0; from < tables[i].Len; {
			if room == 0 {
				groups, room = append(groups, nil), stride
			}
			n := min(room, tables[i].Len-from)
			groups[len(groups)-1] = append(groups[len(groups)-1], rowSlice{View: tables[i], from: from, to: from + n})
			from, room = from+n, room-n
		}
	}
	return groups
}

func (p *rowSlice) count(flags []byte) int {
	if flags == nil {
		return p.to - p.from
	}
	return countOnes(flags)
}

// findNulls sets present, in a buffer from package pool.
func (p *rowSlice) findNulls() {
	n := p.to - p.from
	switch {
	case p.Shape == column.Union:
		// A null in the first branch is a null union, as it is read. In another it keeps its branch.
		p.present = pool.Get(n)
		for i := range p.present {
			row := p.from + i
			isNull := p.Values[row] == 0 && p.Children[0].IsNull(int(p.Offsets[row]))
			p.present[i] = 1
			if isNull || p.exists != nil && p.exists[i] == 0 {
				p.present[i] = 0
			}
		}
	case p.Nulls > 0:
		p.present = column.AppendFlags(nil, p.Valid, p.from, p.to)
	}
}

// gather collects a group's values, leaving out its nulls. Load appends all the rows of a rowSlice.
func gather[T any](dst []T, g group, load func(dst []T, p *rowSlice) []T) []T {
	for i := range g {
		start := len(dst)
		dst = load(dst, &g[i])
		dst = dst[:start+len(columnar.Squeeze(dst[start:], g[i].present))]
	}
	return dst
}

// loadAs appends a rowSlice's fixed-width values, converted.
func loadAs[To, From pool.Plain](dst []To, p *rowSlice) []To {
	start := len(dst)
	dst = pool.Resize(dst, start+p.to-p.from)
	added := dst[start:]
	for i, v := range column.Values[From](p.View)[p.from:p.to][:len(added)] {
		added[i] = To(v)
	}
	return dst
}

func loadLengths(dst []int64, p *rowSlice) []int64 {
	return appendLengthsOf(dst, p.Offsets[p.from:p.to+1])
}

func appendLengthsOf(dst []int64, offsets []int32) []int64 {
	start := len(dst)
	dst = pool.Resize(dst, start+len(offsets)-1)
	added := dst[start:]
	starts, ends := offsets[:len(added)], offsets[1:][:len(added)]
	for i := range added {
		added[i] = int64(ends[i] - starts[i])
	}
	return dst
}

// arrays returns a rowSlice's strings or binary values without its nulls. They may use the scratch space.
func (p *rowSlice) arrays(scratch *[]int32) *column.Buffer {
	offsets := p.Offsets[p.from : p.to+1]
	if p.present != nil { // a null is empty, so only its offset has to go
		*scratch = append(pool.Grow((*scratch)[:0], len(offsets)), offsets...)
		offsets = (*scratch)[:1+len(columnar.Squeeze((*scratch)[1:], p.present))]
	}
	return &column.Buffer{Shape: column.Bytes, Len: len(offsets) - 1, Values: p.Values, Offsets: offsets}
}

// childGroups returns what a column's child holds in each group.
func childGroups(n *node, child int, groups []group) []group {
	children := make([]group, len(groups))
	for i, g := range groups {
		for _, p := range g {
			children[i] = append(children[i], p.child(n.Kind, child))
		}
	}
	return children
}

func (p *rowSlice) child(kind meta.Kind, i int) rowSlice {
	switch kind {
	case meta.Struct:
		return rowSlice{View: &p.Children[i], from: p.from, to: p.to, exists: p.present}
	case meta.List:
		return rowSlice{View: &p.Children[0], from: int(p.Offsets[p.from]), to: int(p.Offsets[p.to])}
	case meta.Map:
		return rowSlice{View: &p.Children[0].Children[i], from: int(p.Offsets[p.from]), to: int(p.Offsets[p.to])}
	}
	branch := rowSlice{View: &p.Children[i]}
	for row := p.from; row < p.to; row++ {
		if int(p.Values[row]) == i {
			branch.exists, branch.to = append(branch.exists, p.present[row-p.from]), int(p.Offsets[row])+1
		}
	}
	branch.from = branch.to - len(branch.exists)
	return branch
}
