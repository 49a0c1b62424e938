package xml

import (
	"bytes"
	"slices"

	"github.com/strata/strata/internal/lazy"
)

// It matches instructions and quoted text too, so that what they hold is not taken for a declaration.
var doctypePart = lazy.Regexp(`<!(?:[^>"']|"[^"]*"|'[^']*')*>|%[^\s%;]+;|<\?(?s:.*?)\?>|"[^"]*"|'[^']*'`)

// declarationsIn returns a DOCTYPE's declarations, and how many come before the first reference to a
// parameter entity. Those are never expanded, so one might overrule any declaration after it.
func declarationsIn(doctype []byte) (declarations [][]byte, certain int) {
	declarations = slices.DeleteFunc(doctypePart().FindAll(doctype, -1), func(part []byte) bool {
		return !isParameter(part) && !bytes.HasPrefix(part, []byte("<!"))
	})
	if certain = slices.IndexFunc(declarations, isParameter); certain < 0 {
		certain = len(declarations)
	}
	return slices.DeleteFunc(declarations, isParameter), certain
}

func isParameter(part []byte) bool { return part[0] == '%' }
