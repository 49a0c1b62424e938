package csv

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"github.com/strata/strata/formats/internal/infer"
	"github.com/strata/strata/formats/internal/text"
	"github.com/strata/strata/internal/parse"
)

// sniffRows is how many rows decide the delimiter, the title and the header.
const sniffRows = 200

// In the order that breaks ties: the later ones are the more common inside values.
var delimiters = []byte{'\t', ';', '|', ','}

// A head is the first rows of a file, as one dialect reads them.
type head struct {
	dialect
	rules *infer.Rules
	rows  []headRow
	err   error // why there are no more, if not the end or the limit
}

type headRow struct {
	record
	start  int
	values [][]byte // unquoted
	filled int      // cells that are not empty
	used   int      // cells up to the last of those
}

func readHead(d dialect, data []byte, start int, whole bool, rules *infer.Rules) *head {
	h := &head{dialect: d, rules: rules}
	for start < len(data) && len(h.rows) < sniffRows {
		row := headRow{start: start}
		err := d.split(&row.record, data, start, whole)
		if fault, ok := errors.AsType[*text.Fault](err); ok && len(h.rows) > 0 {
			start = fault.End
			continue
		}
		if h.err = err; err != nil {
			break
		}
		for i, cell := range row.cells {
			var own []byte
			if row.values = append(row.values, d.value(cell, &own)); len(parse.Trim(cell)) > 0 {
				row.filled, row.used = row.filled+1, i+1
			}
		}
		h.rows, start = append(h.rows, row), row.end
	}
	return h
}

// sniff finds the dialect of the text from start on. The preferred delimiter stands unless
// another makes a better table.
func sniff(data []byte, start int, whole bool, preferred byte, rules *infer.Rules) *head {
	d := dialect{delimiter: cmp.Or(rules.Delimiter, preferred), newline: newlineOf(data), quotes: !rules.NoQuotes}
	best := readSpaced(d, data, start, whole, rules)
	if rules.Delimiter != 0 {
		return best
	}
	score := best.score()
	for _, d.delimiter = range delimiters {
		if d.delimiter == preferred {
			continue
		}
		h := readSpaced(d, data, start, whole, rules)
		// In a file named for its tabs, only the first row can speak for another delimiter.
		if len(h.rows) == 0 || preferred == '\t' && (len(h.rows[0].cells) == 1 && h.rows[min(1, len(h.rows)-1)].filled > 0) {
			continue
		}
		s := h.score()
		if order := slices.Compare(s[:], score[:]); s[0] > 0 && (order > 0 || order == 0 && best.delimiter == ',') {
			best, score = h, s
		}
	}
	return best
}

// newlineOf returns CR if the first line end outside quotes is a CR alone, and otherwise LF.
func newlineOf(data []byte) byte {
	quoted := false
	for i, c := range data {
		switch {
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '\n':
			return '\n'
		case c == '\r':
			if bytes.HasPrefix(bytes.TrimLeft(data[i:], "\r"), []byte("\n")) {
				return '\n'
			}
			return '\r'
		}
	}
	return '\n'
}

// readSpaced is readHead, noticing whether a space follows every delimiter that precedes a value.
func readSpaced(d dialect, data []byte, start int, whole bool, rules *infer.Rules) *head {
	h := readHead(d, data, start, whole, rules)
	spaces := 0
	for _, row := range h.rows {
		for _, cell := range row.cells[1:] {
			if len(cell) > 0 && cell[0] != ' ' {
				return h
			}
			spaces += min(len(cell), 1)
		}
	}
	if d.spaced = spaces > 0 && d.delimiter != ' '; d.spaced {
		return readHead(d, data, start, whole, rules)
	}
	return h
}

// score rates the head as a table: whether it has columns, how many twentieths of its rows agree
// on their number, and how many of its columns are typed.
func (h *head) score() [3]int {
	width, agreeing, rows := h.commonest(func(r *headRow) int { return len(r.cells) })
	first := slices.IndexFunc(h.rows, func(r headRow) bool { return r.filled > 0 || len(r.cells) > 1 })
	if first < 0 {
		return [3]int{}
	}
	switch opening := len(h.rows[first].cells); {
	case opening > width: // a header over short rows
	case width == 1, opening == 1 && agreeing < 2:
		return [3]int{}
	}
	typed := 0
	for _, summary := range h.summarize(first+1, width) {
		if summary.IsTyped() {
			typed++
		}
	}
	if width == 1 {
		return [3]int{1, 0, typed}
	}
	return [3]int{1, 20 * agreeing / rows, typed}
}

// commonest returns the commonest measure of the rows that are not blank, the larger on a tie.
func (h *head) commonest(measure func(*headRow) int) (value, count, rows int) {
	counts := map[int]int{}
	for i := range h.rows {
		if row := &h.rows[i]; !row.isBlank() {
			m := measure(row)
			counts[m]++
			if rows++; counts[m] > count || counts[m] == count && m > value {
				value, count = m, counts[m]
			}
		}
	}
	return value, count, rows
}

// summarize examines the first columns of the rows from first on.
func (h *head) summarize(first, width int) []infer.Cells {
	summaries := make([]infer.Cells, width)
	for _, row := range h.rows[min(first, len(h.rows)):] {
		for i, value := range row.values[:min(width, len(row.values))] {
			if !summaries[i].IsText() {
				summaries[i].Add(value, h.rules)
			}
		}
	}
	return summaries
}
