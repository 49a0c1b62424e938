package columnar

import (
	"bytes"
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/strata/strata/internal/column"
)

// Extremes returns the least and greatest values of a Fixed or Bytes buffer that is not empty.
// Signed ones are big-endian integers. Most values are ruled out by their first eight bytes.
func Extremes(values *column.Buffer, signed bool) (least, greatest []byte) {
	var flip uint64
	if signed {
		flip = 1 << 63
	}
	least, greatest = At(values, 0), At(values, 0)
	low := headOf(least, 0, len(least)) ^ flip
	high := low
	raw, offsets, width, start := values.Values, values.Offsets, values.Width, startOf(values)
	for i := range values.Len {
		end := start + width
		if width == 0 {
			end = int(offsets[i+1])
		}
		if head := headOf(raw, start, end) ^ flip; head <= low || head >= high {
			value := raw[start:end]
			if head < low || head == low && bytes.Compare(value, least) < 0 {
				least, low = value, head
			}
			if head > high || head == high && bytes.Compare(value, greatest) > 0 {
				greatest, high = value, head
			}
		}
		start = end
	}
	return least, greatest
}

// startOf lets a Bytes buffer be some of the rows of a view, whose offsets need not begin at zero.
func startOf(values *column.Buffer) int {
	if values.Shape == column.Bytes {
		return int(values.Offsets[0])
	}
	return 0
}

// headOf is the first eight bytes of a value, padded with zeros, as a number that sorts as they do.
func headOf(raw []byte, start, end int) uint64 {
	if raw = raw[start:]; len(raw) < 8 {
		raw = append(raw[:len(raw):len(raw)], 0, 0, 0, 0, 0, 0, 0, 0)
	}
	return binary.BigEndian.Uint64(raw) &^ (math.MaxUint64 >> (8 * uint(end-start)))
}

// Prefix copies at most n bytes of a value, which makes a lower bound. Text is cut between characters.
func Prefix(value []byte, n int, isText bool) []byte {
	n = min(n, len(value))
	for isText && n > 0 && n < len(value) && !utf8.RuneStart(value[n]) {
		n--
	}
	return append([]byte{}, value[:n]...)
}

// RoundUp turns a prefix into a value above all that begin with it, or nil if there is none.
func RoundUp(prefix []byte, isText bool) []byte {
	for len(prefix) > 0 {
		last, size := rune(prefix[len(prefix)-1]), 1
		if isText {
			last, size = utf8.DecodeLastRune(prefix)
		}
		switch prefix = prefix[:len(prefix)-size]; {
		case !isText && last < 0xFF:
			return append(prefix, byte(last+1))
		case isText && last == 0xD7FF: // surrogates come next
			return utf8.AppendRune(prefix, 0xE000)
		case isText && last < utf8.MaxRune:
			return utf8.AppendRune(prefix, last+1)
		}
	}
	return nil
}
