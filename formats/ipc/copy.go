package ipc

import (
	"errors"
	"fmt"
	"iter"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

// A target is a column of the plain form being filled.
type target struct {
	*column.Buffer
	nullable bool
	nullSize int // the bytes that a null takes
	source   int // which child of the parent array it comes from
	children []*target
}

// newTarget wraps a buffer whose children are those of the fields that a projection keeps.
func newTarget(out *column.Buffer, fields []arrow.Field, keep formats.Projection) *target {
	t := &target{Buffer: out, nullSize: max(out.Width, 1)}
	for i, field := range fields {
		inner, kept := keep.Field(i)
		if !kept {
			continue
		}
		if field.Type.ID() != arrow.STRUCT {
			inner = nil
		}
		child := newTarget(out.Children[len(t.children)], types.Children(field.Type), inner)
		child.source, child.nullable = i, field.Nullable || child.Shape == column.Null || child.Shape == column.Union
		if t.children = append(t.children, child); out.Shape != column.List {
			t.nullSize += child.nullSize
		}
	}
	return t
}

// A copier brings rows from any of Arrow's layouts to the plain form, checking all that it follows.
type copier struct {
	// room is how many more bytes it may produce. Dictionaries, runs and views can make very many
	// from very few.
	room int
}

var (
	errFull = errors.New("a row takes more than 2 GiB")
	errNull = formats.Corrupt("there is a null where the schema says that there are none")
)

func (c *copier) spend(count, size int) error {
	if overflow, total := bits.Mul64(uint64(count), uint64(size)); overflow != 0 || total > uint64(c.room) {
		return errFull
	}
	c.room -= count * size
	return nil
}

func (c *copier) table(out *target, a *array, selection formats.Selection) error {
	for _, r := range selection {
		if err := c.spend(int(r.To-r.From), 1); err != nil {
			return err
		}
		out.Len += int(r.To - r.From)
		for _, child := range out.children {
			source := a.children[child.source]
			if err := c.rows(child, source, int(r.From), int(r.To)); err != nil {
				return fmt.Errorf("column %q: %w", source.name, err)
			}
		}
	}
	return nil
}

// rows copies from one row up to another. What lies under a null may be anything, and is not followed.
func (c *copier) rows(out *target, a *array, from, to int) error {
	switch {
	case from < 0 || to < from || to > a.rows:
		return formats.Corrupt("rows %d to %d are asked of an array of %d", from, to, a.rows)
	case from == to:
		return nil
	case a.validity == nil:
		return c.values(out, a, from, to)
	}
	valid, err := a.validity.bytes(from/8, (to+7)/8-from/8, 1)
	if err != nil {
		return err
	}
	nulls := clearBits(valid, from, to)
	if nullsAreHarmless(a, from, to, nulls) {
		return c.valuesThenNulls(out, a, from, to, nulls)
	}
	for null := range nulls {
		if from < null {
			if err := c.values(out, a, from, null); err != nil {
				return err
			}
		}
		if err := c.nulls(out, 1); err != nil {
			return err
		}
		from = null + 1
	}
	if from == to {
		return nil
	}
	return c.values(out, a, from, to)
}

// clearBits yields the rows whose bit is zero, in a bitmap that begins with the byte of the first.
func clearBits(bitmap []byte, from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, b := range bitmap {
			for b = ^b; b != 0; b &= b - 1 {
				if row := from&^7 + 8*i + bits.TrailingZeros8(b); row >= from && row < to && !yield(row) {
					return
				}
			}
		}
	}
}

// nullsAreHarmless says whether rows can be copied at a stretch, nulls and all.
func nullsAreHarmless(a *array, from, to int, nulls iter.Seq[int]) bool {
	switch id := a.stored.ID(); id {
	case arrow.STRING, arrow.BINARY, arrow.LIST, arrow.MAP:
		return areEmpty[int32](a, from, to, nulls)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LARGE_LIST:
		return areEmpty[int64](a, from, to, nulls)
	default:
		_, fixed := a.stored.(arrow.FixedWidthDataType)
		return fixed && id != arrow.DICTIONARY && id != arrow.DATE64
	}
}

func areEmpty[O offset](a *array, from, to int, rows iter.Seq[int]) bool {
	offsets, err := valuesOf[O](a.buffers[0], from, to-from+1)
	if err != nil {
		return false
	}
	for row := range rows {
		if offsets[row-from] != offsets[row-from+1] {
			return false
		}
	}
	return true
}

func (c *copier) valuesThenNulls(out *target, a *array, from, to int, nulls iter.Seq[int]) error {
	shift, width := out.Len-from, out.Width
	if out.Shape == column.Bool {
		width = 1
	}
	if err := c.values(out, a, from, to); err != nil {
		return err
	}
	for row := range nulls {
		if !out.nullable {
			return errNull
		}
		row += shift
		out.SetNull(row)
		clear(out.Values[row*width : (row+1)*width])
	}
	return nil
}

// maxNullSize bounds what a null can cost, since no bytes in the file need stand behind it.
const maxNullSize = 64 << 20

func (c *copier) nulls(out *target, n int) error {
	if !out.nullable {
		return errNull
	}
	if out.nullSize > maxNullSize {
		return fmt.Errorf("a null %d bytes wide is %w", out.nullSize, formats.ErrUnsupported)
	}
	if err := c.spend(n, out.nullSize); err != nil {
		return err
	}
	out.PushNulls(n)
	return nil
}

// values copies one row or more without regard to the array's own nulls.
func (c *copier) values(out *target, a *array, from, to int) error {
	switch t := a.stored.(type) {
	case *arrow.NullType:
		return c.nulls(out, to-from)
	case *arrow.BooleanType:
		return c.bools(out, a, from, to)
	case *arrow.StringType, *arrow.BinaryType:
		return copyBytes[int32](c, out, a, from, to)
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return copyBytes[int64](c, out, a, from, to)
	case *arrow.StringViewType, *arrow.BinaryViewType:
		return c.views(out, a, from, to)
	case *arrow.ListType, *arrow.MapType:
		return copyLists[int32](c, out, a, from, to)
	case *arrow.LargeListType:
		return copyLists[int64](c, out, a, from, to)
	case *arrow.ListViewType:
		return copyListViews[int32](c, out, a, from, to)
	case *arrow.LargeListViewType:
		return copyListViews[int64](c, out, a, from, to)
	case *arrow.FixedSizeListType:
		return c.fixedLists(out, a, from, to, int(t.Len()))
	case *arrow.StructType:
		return c.structs(out, a, from, to)
	case arrow.UnionType:
		return c.unions(out, a, from, to, t)
	case *arrow.DictionaryType:
		return c.lookUp(out, a, from, to, t.IndexType)
	case *arrow.RunEndEncodedType:
		return c.runs(out, a, from, to)
	default:
		return c.fixed(out, a, from, to)
	}
}
