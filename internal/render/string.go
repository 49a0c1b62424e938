package render

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escapes holds what stands for each byte that a JSON string cannot contain.
var escapes = func() (table [256]string) {
	for b := range ' ' {
		table[b] = fmt.Sprintf(`\u%04x`, b)
	}
	table['\n'], table['\r'], table['\t'] = `\n`, `\r`, `\t`
	table['\b'], table['\f'] = `\b`, `\f`
	table['"'], table['\\'] = `\"`, `\\`
	return table
}()

var escaped = NewByteSet(func(b byte) bool { return escapes[b] != "" })

// String appends UTF-8 text as a JSON string.
func String(dst, text []byte) []byte {
	dst = append(dst, '"')
	for {
		plain := escaped.Skip(text)
		dst = append(dst, text[:plain]...)
		if plain == len(text) {
			return append(dst, '"')
		}
		dst, text = append(dst, escapes[text[plain]]...), text[plain+1:]
	}
}

// UUID appends 16 bytes in their canonical form.
func UUID(dst, id []byte) []byte {
	for _, size := range [...]int{4, 2, 2, 2} {
		dst, id = append(hex.AppendEncode(dst, id[:size]), '-'), id[size:]
	}
	return hex.AppendEncode(dst, id)
}

// Safe makes visible whatever could command a terminal or reorder a line: control characters
// become \n or \u001b, and bytes that are not UTF-8 \xff. One line of JSON keeps its meaning.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, isControl) {
		return s
	}
	var safe []byte
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			safe = fmt.Appendf(safe, `\x%02x`, s[0])
		case r < ' ':
			safe = append(safe, escapes[r]...)
		case isControl(r):
			safe = fmt.Appendf(safe, `\u%04x`, r)
		default:
			safe = append(safe, s[:size]...)
		}
		s = s[size:]
	}
	return string(safe)
}

func isControl(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
