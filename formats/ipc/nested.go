package ipc

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
)

func copyLists[O offset](c *copier, out *target, a *array, from, to int) error {
	first, end, err := copyOffsets[O](c, out, a, from, to)
	if err != nil {
		return err
	}
	return c.rows(out.children[0], a.children[0], first, end)
}

func copyListViews[O offset](c *copier, out *target, a *array, from, to int) error {
	if err := c.spend(to-from, 4); err != nil {
		return err
	}
	starts, err := valuesOf[O](a.buffers[0], from, to-from)
	if err != nil {
		return err
	}
	sizes, err := valuesOf[O](a.buffers[1], from, to-from)
	for i := 0; err == nil && i < len(sizes); i++ {
		err = c.rows(out.children[0], a.children[0], int(starts[i]), int(starts[i])+int(sizes[i]))
		out.PushEnd(out.children[0].Len)
	}
	return err
}

func (c *copier) fixedLists(out *target, a *array, from, to, size int) error {
	if size > 0 && a.children[0].rows/size < to {
		return formats.Corrupt("%d elements do not fill %d lists of %d", a.children[0].rows, to, size)
	}
	if err := c.spend(to-from, 4); err != nil {
		return err
	}
	for i := range to - from {
		out.PushEnd(out.children[0].Len + (i+1)*size)
	}
	return c.rows(out.children[0], a.children[0], from*size, to*size)
}

func (c *copier) structs(out *target, a *array, from, to int) error {
	out.Len += to - from
	for _, child := range out.children {
		if err := c.rows(child, a.children[child.source], from, to); err != nil {
			return err
		}
	}
	return c.spend(to-from, 1)
}

func (c *copier) unions(out *target, a *array, from, to int, t arrow.UnionType) error {
	if err := c.spend(to-from, 5); err != nil {
		return err
	}
	codes, err := a.buffers[0].bytes(from, to-from, 1)
	var slots []int32
	if err == nil && t.Mode() == arrow.DenseMode {
		slots, err = valuesOf[int32](a.buffers[1], from, to-from)
	}
	branches := t.ChildIDs()
	for i := 0; err == nil && i < len(codes); i++ {
		if int(codes[i]) >= len(branches) || branches[codes[i]] == arrow.InvalidUnionChildID {
			return formats.Corrupt("a union has no branch with the code %d", codes[i])
		}
		branch, slot := branches[codes[i]], from+i
		if slots != nil {
			slot = int(slots[i])
		}
		out.ExtendBytes(1, 1)[0] = byte(branch)
		err = c.rows(out.children[branch], a.children[branch], slot, slot+1)
	}
	return err
}

func (c *copier) lookUp(out *target, a *array, from, to int, indexType arrow.DataType) error {
	indexes, err := integersOf(a.buffers[0], indexType, from, to-from)
	for i := 0; err == nil && i < to-from; i++ {
		index := indexes.at(i)
		part, _ := slices.BinarySearch(a.ends, index+1)
		if index < 0 || part == len(a.ends) {
			return formats.Corrupt("the dictionary has no value at index %d", index)
		}
		values := a.children[part]
		index -= a.ends[part] - values.rows
		err = c.rows(out, values, index, index+1)
	}
	return err
}

func (c *copier) runs(out *target, a *array, from, to int) error {
	runs, values := a.children[0], a.children[1]
	ends, err := integersOf(runs.buffers[0], runs.stored, 0, runs.rows)
	if err != nil {
		return err
	}
	run := sort.Search(runs.rows, func(run int) bool { return ends.at(run) > from })
	for row := from; err == nil && row < to; row++ {
		if run < runs.rows && ends.at(run) == row {
			run++
		}
		if run == runs.rows || ends.at(run) <= row {
			return formats.Corrupt("no run holds row %d", row)
		}
		err = c.rows(out, values, run, run+1)
	}
	return err
}

// integers are the indexes into a dictionary or the ends of runs, which may be of any width.
type integers struct {
	bytes  []byte
	width  int
	signed bool
}

func integersOf(b *buffer, t arrow.DataType, first, count int) (integers, error) {
	width := t.(arrow.FixedWidthDataType).Bytes()
	bytes, err := b.bytes(first, count, width)
	return integers{bytes, width, arrow.IsSignedInteger(t.ID())}, err
}

func (n integers) at(i int) int {
	var bits uint64
	switch bytes := n.bytes[i*n.width:]; n.width {
	case 1:
		bits = uint64(bytes[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(bytes))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(bytes))
	default:
		bits = binary.LittleEndian.Uint64(bytes)
	}
	if spare := 64 - 8*n.width; n.signed {
		return int(int64(bits<<spare) >> spare)
	}
	return int(bits)
}
