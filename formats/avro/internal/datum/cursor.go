package datum

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/avro/internal/schema"
)

// A Cursor reads values one at a time, checking everything. After an error it yields zeros.
type Cursor struct {
	Data []byte
	At   int
	Err  error
}

func (c *Cursor) fail(err error) {
	if c.Err == nil {
		c.Err = err
	}
	c.At = len(c.Data)
}

// A limitError is a limit that data exceeds without being damaged.
type limitError struct{ error }

// Long reads an int or a long.
func (c *Cursor) Long() int64 {
	value, size := binary.Varint(c.Data[c.At:])
	switch {
	case size == 0:
		c.fail(ErrShort)
	case size < 0:
		c.fail(errors.New("a number has more than 64 bits"))
	default:
		c.At += size
	}
	return value
}

func (c *Cursor) int() int32 {
	value := c.Long()
	if value != int64(int32(value)) {
		c.fail(fmt.Errorf("%d is too large for an int", value))
	}
	return int32(value)
}

func (c *Cursor) boolean() bool {
	value := c.Take(1)
	if len(value) == 1 && value[0] > 1 {
		c.fail(fmt.Errorf("a boolean is %d", value[0]))
	}
	return len(value) == 1 && value[0] == 1
}

// Take reads so many bytes.
func (c *Cursor) Take(size int64) []byte {
	switch {
	case size < 0:
		c.fail(fmt.Errorf("a length is negative: %d", size))
	case size > int64(len(c.Data)-c.At):
		c.fail(fmt.Errorf("%w: it takes %d bytes, and %d remain", ErrShort, size, len(c.Data)-c.At))
	default:
		c.At += int(size)
		return c.Data[c.At-int(size) : c.At]
	}
	return nil
}

// Bytes reads bytes or a string.
func (c *Cursor) Bytes() []byte { return c.Take(c.Long()) }

// bytesOf reads a value of bytes, string or fixed.
func (c *Cursor) bytesOf(n *schema.Node) []byte {
	if n.Kind == schema.Fixed {
		return c.Take(int64(n.Size))
	}
	return c.Bytes()
}

// index reads which of so many symbols or branches follows.
func (c *Cursor) index(of int, what string) (int, bool) {
	i := c.Long()
	if i < 0 || i >= int64(of) {
		c.fail(fmt.Errorf("%s index is %d, where there are %d to choose from", what, i, of))
	}
	return int(i), c.Err == nil
}

func (c *Cursor) branch(union *schema.Node) (int, bool) {
	return c.index(len(union.Branches), "a union's")
}

func (c *Cursor) symbol(enum *schema.Node) string {
	if i, ok := c.index(len(enum.Symbols), "an enum's"); ok {
		return enum.Symbols[i]
	}
	return ""
}

// Count reads how many items of an array or map come next: none at its end. Unless the items
// are empty, the count is no more than the bytes that remain.
func (c *Cursor) Count(empty bool) int64 {
	count := c.Long()
	if count < 0 {
		if size := c.Long(); size < 0 || count == math.MinInt64 {
			c.fail(fmt.Errorf("a count of %d items has a size of %d", count, size))
		}
		count = -count
	}
	if left := len(c.Data) - c.At; !empty && count > int64(left) {
		c.fail(fmt.Errorf("%w: it has %d items, and %d bytes remain", ErrShort, count, left))
	}
	if c.Err != nil {
		return 0
	}
	return count
}

func hasEmptyItems(n *schema.Node) bool { return n.Kind == schema.Array && n.Items.Empty }

// skip passes over a value that lies at some depth.
func (c *Cursor) skip(n *schema.Node, depth int, limits *formats.Limits) {
	if size := sizeOf(n); size >= 0 {
		c.Take(int64(size))
		return
	}
	switch n.Kind {
	case schema.Int, schema.Long, schema.Enum:
		c.Long()
	case schema.Bytes, schema.String:
		c.Bytes()
	case schema.Union:
		if i, ok := c.branch(n); ok {
			c.skip(n.Branches[i], depth, limits)
		}
	case schema.Record:
		if depth > limits.Depth {
			c.fail(limitError{limits.TooDeep()})
		}
		for i := 0; i < len(n.Fields) && c.Err == nil; i++ {
			c.skip(n.Fields[i].Type, depth+1, limits)
		}
	default:
		empty := hasEmptyItems(n)
		for count := c.Count(empty); count > 0; count = c.Count(empty) {
			for ; count > 0 && !empty && c.Err == nil; count-- {
				if n.Kind == schema.Map {
					c.Bytes()
				}
				c.skip(n.Items, depth+1, limits)
			}
		}
	}
}
