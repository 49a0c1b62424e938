package column

import "github.com/strata/strata/internal/pool"

// Spread moves the rows from first on apart, to leave a zero or empty one wherever present has a 0.
// It has a 1 for each of them. The buffer's shape is Bool, Fixed, Bytes or List.
func (b *Buffer) Spread(first int, present []byte) {
	found := b.Len - first
	gaps := len(present) - found
	if b.Shape == Bytes || b.Shape == List {
		b.ExtendOffsets(gaps)
		offsets := b.Offsets[first:]
		for i := len(present) - 1; i >= 0; i-- {
			offsets[i+1] = offsets[found]
			found -= int(present[i])
		}
		return
	}
	width := max(b.Width, 1)
	b.ExtendBytes(gaps, gaps*width)
	switch rows := b.Values[first*width:]; width {
	case 1:
		SpreadValues(rows, found, present)
	case 2:
		SpreadValues(pool.As[uint16](rows), found, present)
	case 4:
		SpreadValues(pool.As[uint32](rows), found, present)
	case 8:
		SpreadValues(pool.As[uint64](rows), found, present)
	default:
		for i := len(present) - 1; i >= found; i-- {
			if row := rows[i*width:][:width]; present[i] == 0 {
				clear(row)
			} else {
				found--
				copy(row, rows[found*width:])
			}
		}
	}
}

// SpreadValues is Spread for the first values of a slice that is as long as present.
// It has no branch, since nulls are as hard to predict as anything.
func SpreadValues[T uint8 | uint16 | uint32 | uint64](rows []T, values int, present []byte) {
	rows = rows[:len(present)]
	for i := len(present) - 1; i >= 0; i-- {
		values -= int(present[i])
		rows[i] = rows[values] & -T(present[i])
	}
}
