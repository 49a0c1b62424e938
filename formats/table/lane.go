package table

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/draw"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

const gap = "  "

// How far a column is squeezed to make room for another.
const (
	leastText = 12
	leastName = 20
)

// A lane is a column of the table.
type lane struct {
	name, typeName cell
	alignRight     bool
	whole          bool // its values are never cut
	widest         int  // of the values so far
	width          int
}

func laneOf(field arrow.Field) lane {
	id := field.Type.ID()
	number := arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)
	return lane{
		name:       newCell(render.Safe(field.Name), draw.Style.Bold),
		typeName:   newCell(render.Safe(types.Name(field.Type)), draw.Style.Dim),
		alignRight: number,
		whole:      isWhole(field.Type),
	}
}

// isWhole says whether a type is a number, a time or a boolean, of which a part would mislead.
func isWhole(t arrow.DataType) bool {
	_, fixed := t.(arrow.FixedWidthDataType)
	return fixed && t.ID() != arrow.FIXED_SIZE_BINARY && t.ID() != arrow.EXTENSION
}

// measure takes in a column's cells, and says whether one that cannot be cut has no room.
func (l *lane) measure(held rows, col int) (outgrown bool) {
	for _, row := range held {
		l.widest = max(l.widest, row[col].width)
	}
	return l.whole && l.widest > l.width
}

func (l *lane) least() int {
	values := l.widest
	if !l.whole {
		values = min(values, leastText)
	}
	return max(values, min(l.name.width, leastName), min(l.typeName.width, leastText))
}

func (l *lane) most() int { return max(l.widest, l.name.width, l.typeName.width) }

// fitting counts the leading lanes that fit the width when squeezed. The first always does.
func fitting(lanes []lane, width int) int {
	for i := range lanes {
		if width -= lanes[i].least(); width < 0 {
			return max(i, 1)
		}
		width -= len(gap)
	}
	return len(lanes)
}

// share gives each lane its least width, and deals the rest out evenly to those that can use it.
func share(lanes []lane, width int) {
	spare := width - len(gap)*(len(lanes)-1)
	for i := range lanes {
		lanes[i].width = lanes[i].least()
		spare -= lanes[i].width
	}
	// Only a number that outgrew its lane, or a tiny terminal, leaves less than nothing.
	deal(lanes, spare, +1, func(l *lane) bool { return l.width < l.most() })
	deal(lanes, -spare, -1, func(l *lane) bool {
		return l.width > len(nullText) && (!l.whole || l.width > l.widest)
	})
}

// deal changes the lanes' widths by a step each, in turn, n times or until none is willing.
func deal(lanes []lane, n, step int, willing func(*lane) bool) {
	for changed := true; changed; {
		changed = false
		for i := range lanes {
			if n > 0 && willing(&lanes[i]) {
				lanes[i].width += step
				n, changed = n-1, true
			}
		}
	}
}
