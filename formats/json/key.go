package json

import (
	"encoding/binary"
	"strings"
)

// A key is a field's name as a compact writer spells it, with its quotes and colon,
// ready to be compared with the text as two words.
type key struct {
	spelling     string
	words, masks [2]uint64
}

func newKey(name string) key {
	if strings.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		return key{words: [2]uint64{1}} // it needs escapes, so it matches nothing and is looked up
	}
	k := key{spelling: `"` + name + `":`}
	for i, c := range []byte(k.spelling[:min(len(k.spelling), 16)]) {
		k.words[i/8] |= uint64(c) << (i % 8 * 8)
		k.masks[i/8] |= 0xFF << (i % 8 * 8)
	}
	return k
}

// take consumes the key if it comes next.
func (k *key) take(s *scanner) bool {
	rest := s.data[s.pos:]
	head := (*[16]byte)(rest)
	if binary.LittleEndian.Uint64(head[:])&k.masks[0] != k.words[0] || binary.LittleEndian.Uint64(head[8:])&k.masks[1] != k.words[1] {
		return false
	}
	if n := len(k.spelling); n > 16 && (n > len(rest) || string(rest[16:n]) != k.spelling[16:]) {
		return false
	}
	s.pos += len(k.spelling)
	return true
}
