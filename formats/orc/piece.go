package orc

import (
	"encoding/binary"

	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A piece is the rows of one array that belong to one group of the row index.
type piece struct {
	*column.View
	from, to int

	// Each of these has a 0 or 1 per row, or is nil if all are 1.
	exists  []byte // no parent is null, so the row has an entry
	present []byte // and it is not null itself
}

// A group is what a column holds for rowIndexStride rows of the table.
type group []piece

func cutIntoGroups(tables []column.View) (groups []group) {
	room := 0
	for i := range tables {
		for from := 0; from < tables[i].Len; {
			if room == 0 {
				groups, room = append(groups, nil), rowIndexStride
			}
			n := min(room, tables[i].Len-from)
			groups[len(groups)-1] = append(groups[len(groups)-1], piece{View: &tables[i], from: from, to: from + n})
			from, room = from+n, room-n
		}
	}
	return groups
}

func (p *piece) count(flags []byte) int {
	if flags == nil {
		return p.to - p.from
	}
	return countOnes(flags)
}

// findNulls sets present, in a buffer from package pool.
func (p *piece) findNulls() {
	n := p.to - p.from
	switch {
	case p.Shape == column.Union:
		// A null in the first branch is a null union, as it is read. In another it keeps its branch.
		p.present = pool.Get(n)
		for i := range p.present {
			row := p.from + i
			isNull := p.Values[row] == 0 && p.Children[0].IsNull(int(p.Offsets[row]))
			if p.present[i] = 1; isNull || p.exists != nil && p.exists[i] == 0 {
				p.present[i] = 0
			}
		}
	case p.Nulls > 0:
		p.present = appendFlags(nil, p.Valid, p.from, p.to)
	}
}

// appendFlags appends some bits of an Arrow bitmap, as a byte each.
func appendFlags(dst, bitmap []byte, from, to int) []byte {
	start := len(dst)
	dst = pool.Resize(dst, start+to-from)
	for flags := dst[start:]; from < to; {
		if from&7 == 0 && len(flags) >= 8 {
			// The product copies the byte eight times, the mask keeps one bit of each, and the sum carries it up.
			bits := uint64(bitmap[from>>3]) * 0x0101010101010101 & 0x8040201008040201
			binary.LittleEndian.PutUint64(flags, (bits+0x7F7F7F7F7F7F7F7F)>>7&0x0101010101010101)
			flags, from = flags[8:], from+8
		} else {
			flags[0] = bitmap[from>>3] >> (from & 7) & 1
			flags, from = flags[1:], from+1
		}
	}
	return dst
}

// squeeze keeps the values whose flag is 1, in place. Nil flags keep all.
func squeeze[T any](values []T, flags []byte) []T {
	if flags == nil {
		return values
	}
	kept := 0
	for i, flag := range flags[:len(values)] {
		values[kept] = values[i]
		kept += int(flag)
	}
	return values[:kept]
}

// gather collects a group's values, leaving out its nulls. Load appends all the rows of a piece.
func gather[T any](dst []T, g group, load func(dst []T, p *piece) []T) []T {
	for i := range g {
		start := len(dst)
		dst = load(dst, &g[i])
		dst = dst[:start+len(squeeze(dst[start:], g[i].present))]
	}
	return dst
}

// loadAs appends a piece's fixed-width values, converted.
func loadAs[To, From pool.Plain](dst []To, p *piece) []To {
	start := len(dst)
	dst = pool.Resize(dst, start+p.to-p.from)
	added := dst[start:]
	for i, v := range column.Values[From](p.View)[p.from:p.to][:len(added)] {
		added[i] = To(v)
	}
	return dst
}

func loadLengths(dst []int64, p *piece) []int64 {
	start := len(dst)
	dst = pool.Resize(dst, start+p.to-p.from)
	added := dst[start:]
	starts, ends := p.Offsets[p.from:][:len(added)], p.Offsets[p.from+1:][:len(added)]
	for i := range added {
		added[i] = int64(ends[i] - starts[i])
	}
	return dst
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

func (p *piece) child(kind meta.Kind, i int) piece {
	switch kind {
	case meta.Struct:
		return piece{View: &p.Children[i], from: p.from, to: p.to, exists: p.present}
	case meta.List:
		return piece{View: &p.Children[0], from: int(p.Offsets[p.from]), to: int(p.Offsets[p.to])}
	case meta.Map:
		return piece{View: &p.Children[0].Children[i], from: int(p.Offsets[p.from]), to: int(p.Offsets[p.to])}
	}
	branch := piece{View: &p.Children[i]}
	for row := p.from; row < p.to; row++ {
		if int(p.Values[row]) == i {
			branch.exists, branch.to = append(branch.exists, p.present[row-p.from]), int(p.Offsets[row])+1
		}
	}
	branch.from = branch.to - len(branch.exists)
	return branch
}
