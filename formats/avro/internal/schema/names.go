package schema

import (
	"strconv"
	"strings"
)

// Legal returns the name if Avro allows it, and otherwise one like it.
func Legal(name string) string {
	name = strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, name)
	if name == "" || name[0] <= '9' {
		return "_" + name
	}
	return name
}

// Names are the names in use, each with the number of times that it was asked for.
type Names map[string]int

// Unique takes a name, numbered if it is in use.
func (taken Names) Unique(name string) string {
	unique := name
	for taken[unique] > 0 {
		taken[name]++
		unique = name + "_" + strconv.Itoa(taken[name])
	}
	taken[unique] = 1
	return unique
}
