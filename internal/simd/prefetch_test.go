package simd

import (
	"math/rand/v2"
	"testing"
)

func TestGatherFromTablesInAndOutOfCache(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, entries := range []int{1, 100, Cached} {
		table := make([]int64, entries)
		for i := range table {
			table[i] = -3 * int64(i)
		}
		for _, n := range []int{0, 3, Stretch, 2*Stretch + 5} {
			places, got := make([]int32, n), make([]int64, n)
			for i := range places {
				places[i] = r.Int32N(int32(entries))
			}
			Gather(got, table, places)
			for i, place := range places {
				if got[i] != -3*int64(place) {
					t.Fatalf("entry %d of %d is %d", place, entries, got[i])
				}
			}
		}
	}
}
