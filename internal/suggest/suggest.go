// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to a name, if any is close.
func Nearest(name string, candidates []string) (nearest string, ok bool) {
	name = strings.ToLower(name)
	best := max(2, len(name)/3) + 1
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if len(name) > 2 && (strings.HasPrefix(lower, name) || strings.HasSuffix(lower, "."+name)) {
			distance = min(distance, 2)
		}
		if distance < best && distance < max(len(name), 2) {
			nearest, best, ok = candidate, distance, true
		}
	}
	return nearest, ok
}

// Hint ends a message about an unknown name: with the nearest candidate, or else the first few.
func Hint(name string, candidates []string) string {
	const most = 12
	if nearest, ok := Nearest(name, candidates); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	switch {
	case len(candidates) == 0:
		return "there are none"
	case len(candidates) > most:
		return fmt.Sprintf("there are %s and %d more", strings.Join(candidates[:most], ", "), len(candidates)-most)
	}
	return "there are " + strings.Join(candidates, ", ")
}
