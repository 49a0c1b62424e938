package column

import (
	"encoding/binary"
	"unicode/utf8"

	vectors "github.com/segmentio/asm/utf8"
)

// AllUTF8 says whether every string between some offsets is UTF-8: all of them together are, and no
// cut lies within a character.
func AllUTF8(values []byte, offsets []int32) bool {
	values = values[:offsets[len(offsets)-1]]
	doubtful := skipASCII(values[offsets[0]:])
	if len(doubtful) == 0 {
		return true
	}
	for _, start := range offsets {
		if int(start) < len(values) && !utf8.RuneStart(values[start]) {
			return false
		}
	}
	return vectors.Valid(doubtful)
}

// ASCIIPrefix is the number of bytes before the first that is not ASCII.
func ASCIIPrefix(text []byte) int { return len(text) - len(skipASCII(text)) }

func skipASCII(text []byte) []byte {
	const highs = 0x8080808080808080
	le := binary.LittleEndian
	for len(text) >= 32 && (le.Uint64(text)|le.Uint64(text[8:])|le.Uint64(text[16:])|le.Uint64(text[24:]))&highs == 0 {
		text = text[32:]
	}
	for len(text) > 0 && text[0] < utf8.RuneSelf {
		text = text[1:]
	}
	return text
}

// FindInvalidUTF8 returns the first row of a Bytes or Fixed view that is not UTF-8.
func (v *View) FindInvalidUTF8() (row int, found bool) {
	if v.Shape == Bytes && AllUTF8(v.Values, v.Offsets) {
		return 0, false
	}
	for row := range v.Len {
		if !utf8.Valid(v.Bytes(row)) {
			return row, true
		}
	}
	return 0, false
}
