package parquet

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A pageBuffer is the levels and physical values of a page that is not yet encoded.
type pageBuffer struct {
	*columnPath
	version2    bool // its pages, and delta encodings, may be used
	joined      bool // it holds more than one segment
	rows, count int  // count is of levels
	size        int64
	def, rep    []int32 // def stays empty while every row is one value
	present     []byte  // a bit for each row, in place of def, if the column is flat
	values      *column.Buffer

	// While a page's strings all come from one dictionary, values holds their codes.
	entries arrow.ArrayData // that dictionary, or nil
	other   *column.Buffer  // the buffer for whichever of codes and strings values is not

	valid                    []byte
	kept, spareDef, spareRep []int32
}

func (d *pageBuffer) reset() {
	d.rows, d.count, d.size, d.def, d.rep, d.present = 0, 0, 0, d.def[:0], d.rep[:0], d.present[:0]
	encoding.Truncate(d.values, 0)
}

func (d *pageBuffer) free() {
	d.values.Free()
	d.freeCodes()
	pool.Put(d.valid)
	pool.Put(d.present)
	for _, levels := range [][]int32{d.def, d.rep, d.kept, d.spareDef, d.spareRep} {
		pool.Put(levels)
	}
}

// sizeOf is about what some rows of a table take in a plain page.
func (r *columnPath) sizeOf(v *column.View, from, to int) (size int64) {
	for _, child := range r.childIndexes {
		if v.Shape == column.List {
			size += int64(to - from)
			from, to = int(v.Offsets[from]), int(v.Offsets[to])
		}
		v = &v.Children[child]
	}
	if v.Entries != nil {
		return int64(to-from) * (4 + v.CodedBytes()/int64(v.Len))
	}
	if v.Shape == column.Bytes {
		return size + 4*int64(to-from) + int64(v.Offsets[to]-v.Offsets[from])
	}
	return size + int64(to-from)*int64(max(r.width, 1))
}

// add shreds some rows of a table. Each row starts as one pair of levels; going down the path,
// a field that is present raises the definition level, and a list makes a pair for each element.
func (d *pageBuffer) add(table *column.View, from, to int) error {
	d.rows += to - from
	d.size += d.sizeOf(table, from, to)
	v := table
	for _, child := range d.childIndexes {
		v = &v.Children[child]
	}
	if v.Entries != d.entries {
		d.expand()
		if v.Entries != nil && d.beginCodes(v.Entries) {
			defer d.expand()
		}
	}
	if d.isFlat() {
		return d.addFlat(v, from, to)
	}
	if d.lists == 0 && v.Nulls == 0 {
		d.count += to - from
		if len(d.def) > 0 {
			d.def = padded(d.def, d.count, d.defined)
		}
		return d.appendValues(v, from, to)
	}

	first := d.count
	d.def = padded(padded(d.def, first, d.defined), first+to-from, 0)
	if d.lists > 0 {
		d.rep = padded(d.rep, len(d.def), 0)
	}
	v = table
	for i, n := range d.nodes {
		v = &v.Children[d.childIndexes[i]]
		if n.nullable || v.Nulls > 0 {
			d.valid = unpackValidity(d.valid, v, from, to)
			if !n.define(d.def[first:], d.valid) {
				return fmt.Errorf("field %q is declared not null, but holds a null", n.name)
			}
		}
		if v.Shape == column.List {
			d.repeat(n, first, v.Offsets[from:to+1])
			from, to = int(v.Offsets[from]), int(v.Offsets[to])
		}
	}
	d.count = len(d.def)
	return d.appendPresent(v, from, to)
}

// padded lengthens levels to n with copies of one.
func padded(levels []int32, n int, level int32) []int32 {
	used := len(levels)
	levels = pool.Resize(levels, n)
	encoding.Fill(levels[used:], level)
	return levels
}

// unpackValidity gives a 1 for each row that is not null, and a spare byte after the last.
func unpackValidity(memory []byte, v *column.View, from, to int) []byte {
	if v.Valid != nil {
		return pool.Resize(column.AppendFlags(memory[:0], v.Valid, from, to), to-from+1)
	}
	valid := pool.Resize(memory[:0], to-from+1)
	encoding.Fill(valid, flag(v.Nulls == 0))
	return valid
}

// define raises the levels that have reached the node to its own, where it is valid.
// It reports false if a node that is not nullable has a null of its own.
func (n *node) define(def []int32, valid []byte) bool {
	place, reached, slot := 0, n.defined-1, n.slot
	switch {
	case !n.nullable:
		for _, level := range def {
			if level == n.defined && valid[place] == 0 {
				return false
			}
			place += int(flag(level >= slot))
		}
	case n.lists == 0: // the plain form leaves nothing valid below a null
		for i, v := range valid[:len(def)] {
			def[i] += int32(v)
		}
	default:
		for i, level := range def {
			def[i] = level + int32(flag(level == reached)&valid[place])
			place += int(flag(level >= slot))
		}
	}
	return true
}

// repeat replaces the levels from first on with a pair for each element of the node's lists.
func (d *pageBuffer) repeat(n *node, first int, offsets []int32) {
	d.spareDef = append(pool.Grow(d.spareDef[:0], len(d.def)-first), d.def[first:]...)
	d.spareRep = append(pool.Grow(d.spareRep[:0], len(d.rep)-first), d.rep[first:]...)
	// Most lists are short, so a few elements are always written, and then overwritten if too many.
	const few = 4
	most := len(d.def) + int(offsets[len(offsets)-1]-offsets[0]) + few
	def, rep := pool.Resize(d.def, most), pool.Resize(d.rep, most)
	element, further, at := n.defined+1, n.lists+1, first
	elements, furthers := [few]int32{element, element, element, element}, [few]int32{further, further, further, further}
	for i, level := range d.spareDef {
		length := 0
		if level >= n.slot {
			length, offsets = int(offsets[1]-offsets[0]), offsets[1:]
		}
		*(*[few]int32)(def[at:]), *(*[few]int32)(rep[at:]) = elements, furthers
		if length > few {
			encoding.Fill(def[at:at+length], element)
			encoding.Fill(rep[at:at+length], further)
		}
		def[at], rep[at] = level+int32(flag(length > 0)), d.spareRep[i]
		at += length + int(flag(length == 0))
	}
	d.def, d.rep = def[:at], rep[:at]
}
