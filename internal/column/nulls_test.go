package column

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/strata/strata/internal/seeded"
)

func TestValueRowsAndNullRowsAgreeWithALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := View{Valid: rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "bitmap")}
		to := rapid.IntRange(0, 8*len(v.Valid)).Draw(t, "to")
		from := rapid.IntRange(0, to).Draw(t, "from")
		var want [2][]int32
		for at := from; at < to; at++ {
			bit := v.Valid[at/8] >> (at % 8) & 1
			want[bit] = append(want[bit], int32(at-from))
		}
		if nulls, values := v.NullRows(nil, from, to-from), v.ValueRows(nil, from, to-from); !slices.Equal(nulls, want[0]) || !slices.Equal(values, want[1]) {
			t.Errorf("got %v and %v, want %v", nulls, values, want)
		}
	})
}
