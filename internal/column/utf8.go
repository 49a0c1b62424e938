package column

import "unicode/utf8"

// FindInvalidUTF8 returns the first row of a Bytes or Fixed view that is not UTF-8.
func (v *View) FindInvalidUTF8() (row int, found bool) {
	if v.Shape == Bytes && utf8.Valid(v.Values) && v.cutBetweenRunes() {
		return 0, false
	}
	for row := range v.Len {
		if !utf8.Valid(v.Bytes(row)) {
			return row, true
		}
	}
	return 0, false
}

func (v *View) cutBetweenRunes() bool {
	for _, start := range v.Offsets {
		if int(start) < len(v.Values) && !utf8.RuneStart(v.Values[start]) {
			return false
		}
	}
	return true
}
