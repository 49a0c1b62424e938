package expr

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
)

// A pattern is what LIKE, starts_with or contains looks for.
type pattern struct {
	prefix  string // what every match begins with
	decides bool   // and whatever begins with it matches
	matches func(text []byte) bool
}

func beginning(prefix string) pattern {
	start := []byte(prefix)
	return pattern{prefix, true, func(text []byte) bool { return bytes.HasPrefix(text, start) }}
}

func containing(part string) pattern {
	inner := []byte(part)
	return pattern{matches: func(text []byte) bool { return bytes.Contains(text, inner) }}
}

// like compiles a pattern of LIKE. It fails if that ends in the escape character, which is -1 for none.
func like(source string, escape rune) (_ pattern, ok bool) {
	parts, expression := [][]byte{nil}, []byte(`(?s)\A`) // parts lie between the % signs
	escaped, hasUnderscore, prefix := false, false, ""
	for _, r := range source {
		switch last := len(parts) - 1; {
		case r == escape && !escaped:
			escaped = true
		case r == '%' && !escaped:
			parts, expression = append(parts, nil), append(expression, ".*"...)
		case r == '_' && !escaped:
			if !hasUnderscore {
				prefix = string(parts[0])
			}
			hasUnderscore, expression = true, append(expression, '.')
		default:
			escaped, parts[last] = false, utf8.AppendRune(parts[last], r)
			expression = append(expression, regexp.QuoteMeta(string(r))...)
		}
	}
	if hasUnderscore {
		compiled, err := regexp.Compile(string(expression) + `\z`)
		return pattern{prefix: prefix, matches: compiled.Match}, err == nil && !escaped
	}
	if len(parts) == 2 && len(parts[1]) == 0 {
		return beginning(string(parts[0])), !escaped
	}
	return pattern{prefix: string(parts[0]), matches: func(text []byte) bool { return hasParts(text, parts) }}, !escaped
}

// hasParts says whether text begins with the first part, ends with the last, and has the others between.
func hasParts(text []byte, parts [][]byte) bool {
	text, ok := bytes.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && len(text) == 0
	}
	for i := 1; ok && i < len(parts)-1; i++ {
		_, text, ok = bytes.Cut(text, parts[i])
	}
	return ok && bytes.HasSuffix(text, parts[len(parts)-1])
}

// A search tests text against a constant pattern.
type search struct {
	operand value
	name    string
	pattern
}

func (m *search) test(f *frame) []truth {
	v, out := f.eval(m.operand), f.truths()
	for i := range out {
		out[i] = truthOf(m.matches(v.bytes(i)))
	}
	return withGaps(out, v)
}

func (m *search) judge(q *inquiry) Verdict {
	s := q.span(m.operand)
	least, hasLeast := s.min.(string)
	most, hasMost := s.max.(string)
	if s.isPoint() {
		matches := m.matches([]byte(least))
		return s.allow(m.name, arrow.BinaryTypes.String, !matches, matches)
	}
	outside := hasMost && most < m.prefix || hasLeast && least > m.prefix && !strings.HasPrefix(least, m.prefix)
	inside := m.decides && s.isBounded() && strings.HasPrefix(least, m.prefix) && strings.HasPrefix(most, m.prefix)
	if m.prefix == "" && s.isBounded() {
		s.min, s.max, s.vague = nil, nil, true
	}
	return s.allow(m.name, arrow.BinaryTypes.String, !inside, !outside)
}

// searchEach is the kernel for a pattern that differs from row to row.
func searchEach(compile func(string) (pattern, bool)) kernel {
	return func(f *frame, out *vector, in []*vector) {
		for row := range out.ints {
			p, ok := compile(string(in[1].bytes(row)))
			if out.ints[row] = int64(flag(ok && p.matches(in[0].bytes(row)))); !ok {
				f.mark(out, row, failed)
			}
		}
	}
}

func toUpper(r rune) rune {
	if r == 'ß' {
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

func recase(x value, change func(rune) rune) value {
	var ascii [utf8.RuneSelf]byte
	for i := range ascii {
		ascii[i] = byte(change(rune(i)))
	}
	return &call{t: x.dataType(), operands: []value{x}, kernel: func(f *frame, out *vector, in []*vector) {
		var changed []byte
		for row := range f.rows {
			changed = changed[:0]
			for text := in[0].bytes(row); len(text) > 0; {
				if text[0] < utf8.RuneSelf {
					changed, text = append(changed, ascii[text[0]]), text[1:]
					continue
				}
				r, size := utf8.DecodeRune(text)
				changed, text = utf8.AppendRune(changed, change(r)), text[size:]
			}
			out.push(changed)
		}
	}}
}

// length counts the characters of text, the bytes of binary, or the elements of a list or map.
func length(x value) value {
	isText := familyOf(x.dataType()) == texts
	return &call{t: arrow.PrimitiveTypes.Int64, operands: []value{x}, kernel: func(_ *frame, out *vector, in []*vector) {
		for row := range out.ints {
			switch v := in[0]; {
			case isText:
				out.ints[row] = int64(utf8.RuneCount(v.bytes(row)))
			case v.class == bytesClass:
				out.ints[row] = int64(len(v.bytes(row)))
			default:
				out.ints[row] = int64(v.view.Offsets[v.first+row+1] - v.view.Offsets[v.first+row])
			}
		}
	}}
}

// substring takes so many characters from a place on, or before it if the number is negative.
// Places count from 1, or back from -1. What lies outside the text is left out.
func substring(f *frame, out *vector, in []*vector) {
	const far = 1 << 60 // so that sums cannot wrap
	for row := range f.rows {
		text := in[0].bytes(row)
		from, count := max(min(in[1].ints[row], far), -far)-1, int64(2*far)
		if from < -1 {
			from += int64(utf8.RuneCount(text)) + 1
		}
		if len(in) > 2 {
			count = max(min(in[2].ints[row], far), -far)
		}
		from, to := max(min(from, from+count), 0), max(from, from+count)
		text = text[bytesOfFirst(from, text):]
		out.push(text[:bytesOfFirst(to-from, text)])
	}
}

// bytesOfFirst is the size of the first so many characters, or of all if there are fewer.
func bytesOfFirst(characters int64, text []byte) int {
	for i, c := range text {
		if characters -= int64(flag(utf8.RuneStart(c))); characters < 0 {
			return i
		}
	}
	return len(text)
}
