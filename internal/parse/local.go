package parse

import "bytes"

// A Grouping is what stands between the thousands of a number.
type Grouping uint8

// The groupings.
const (
	Ungrouped Grouping = iota
	ByMark             // the one of point and comma that is not the decimal mark
	BySpace            // an ordinary space, as in telephone numbers too
	ByOther            // a no-break or thin space, or an apostrophe
)

var separators = []string{" ", "\u00a0", "\u202f", "\u2009", "'", "’"}

// Delocalize appends text to dst as Number reads it: with a point for the given decimal mark and
// no thousands separators. It fails if text does not keep to that convention.
func Delocalize(dst, text []byte, mark byte) (plain []byte, grouping Grouping, ok bool) {
	other := ',' ^ '.' ^ mark
	whole, fraction, hasMark := bytes.Cut(text, []byte{mark})
	if bytes.IndexByte(fraction, other) >= 0 {
		return dst, Ungrouped, false
	}
	if len(whole) > 0 && whole[0] == '-' {
		dst, whole = append(dst, '-'), whole[1:]
	}
	lead := countDigits(whole)
	dst = append(dst, whole[:lead]...)

	rest := whole[lead:]
	separator, grouping := separatorAt(rest, other)
	if grouping != Ungrouped && (lead == 0 || lead > 3 || whole[0] == '0') {
		return dst, grouping, false
	}
	for grouping != Ungrouped && len(rest) > 0 {
		group, found := bytes.CutPrefix(rest, separator)
		if !found || countDigits(group) != 3 {
			return dst, grouping, false
		}
		dst, rest = append(dst, group[:3]...), group[3:]
	}
	dst = append(dst, rest...)
	if hasMark {
		dst = append(append(dst, '.'), fraction...)
	}
	// ",5" is more likely the tail of a list than a number.
	return dst, grouping, mark == '.' || lead > 0 || !hasMark
}

func separatorAt(text []byte, other byte) ([]byte, Grouping) {
	if len(text) == 0 {
		return nil, Ungrouped
	}
	if text[0] == other {
		return text[:1], ByMark
	}
	for _, separator := range separators {
		if bytes.HasPrefix(text, []byte(separator)) {
			if separator == " " {
				return text[:1], BySpace
			}
			return text[:len(separator)], ByOther
		}
	}
	return nil, Ungrouped
}

func countDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// Trim removes the spaces, tabs and no-break spaces around a value.
func Trim(text []byte) []byte {
	if n := len(text); n == 0 || text[0]-'!' < 0x5f && text[n-1]-'!' < 0x5f {
		return text
	}
	return bytes.Trim(text, " \t\u00a0")
}

// Bool reads true or false in any case.
func Bool(text []byte) (value, ok bool) {
	switch len(text) {
	case 4:
		return true, string(text) == "true" || bytes.EqualFold(text, []byte("true"))
	case 5:
		return false, string(text) == "false" || bytes.EqualFold(text, []byte("false"))
	}
	return false, false
}
