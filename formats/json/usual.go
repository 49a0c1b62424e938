package json

import (
	"unsafe"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
)

// usualFields consumes the members of an object for as long as they come in the order of its fields,
// and are short plain strings or numbers, as most are. It returns the next field, and whether it
// stopped after a value. If not, it stopped before a key.
//
// It does nothing that object would not, but keeps its place in a register.
func (d *decoder) usualFields(fields []node, next, row int) (_ int, afterValue bool) {
	// Zero bytes follow the text, and stop every step long before their end.
	text, pos := unsafe.Pointer(unsafe.SliceData(d.data)), d.pos
	at := func(pos int) byte { return *(*byte)(unsafe.Add(text, pos)) }
	for ; next < len(fields); next++ {
		n := &fields[next]
		if at(pos) == ' ' {
			pos++
		}
		if !n.isUsual || !n.key.begins((*[2]uint64)(unsafe.Add(text, pos))) || n.buf.Len != row || n.lastRow > row {
			break
		}
		start := pos + len(n.key.spelling)
		if at(start) == ' ' {
			start++
		}
		end := start
		switch ahead := (*[parse.Slack]byte)(unsafe.Add(text, start)); n.op {
		case opString:
			if ahead[0] != '"' {
				break
			}
			if quote := plainEnd(d.data, start+1); at(quote) == '"' && quote-start <= column.Short {
				n.buf.PushShort((*[column.Short]byte)(unsafe.Add(text, start+1)), quote-start-1)
				end = quote + 1
			}
		case opInt:
			if value, length := parse.QuickInt(ahead); length > 0 && !inNumber[at(start+length)] {
				column.Push(n.buf, value)
				end += length
			}
		default:
			if value, length := parse.QuickFloat(ahead); length > 0 && !inNumber[at(start+length)] {
				column.Push(n.buf, value)
				end += length
			}
		}
		if end == start {
			break
		}
		if n.lastRow = row + 1; at(end) != ',' {
			d.pos = end
			return next + 1, true
		}
		pos = end + 1
	}
	d.pos = pos
	return next, false
}
