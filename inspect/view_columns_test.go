package inspect

import (
	"strings"
	"testing"
)

func TestHugeBoundsAreCutBeforeTheyAreMeasured(t *testing.T) {
	huge := strings.Repeat("x", 100_000)
	cells := View{}.figureCells(&Figures{Min: &huge, Max: &huge}, 1, 1)
	if text := strings.Join(cells, ""); len(text) > 2000 || strings.Count(text, "x…") != 2 {
		t.Errorf("the cells have %d bytes: %.100q", len(text), text)
	}
}
