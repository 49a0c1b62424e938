package dataset

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func text(t *testing.T, s *Set) string {
	t.Helper()
	var out strings.Builder
	if err := s.Write(t.Context(), &out, 200); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestSetsAreRepeatableAndWellFormed(t *testing.T) {
	for _, s := range sets {
		if first, second := text(t, s), text(t, s); first != second {
			t.Errorf("%s differs from one run to the next", s.Name)
		}
	}
	if records, err := csv.NewReader(strings.NewReader(text(t, Orders))).ReadAll(); err != nil || len(records) != 201 {
		t.Errorf("orders: %d records, %v", len(records), err)
	}
	for line := range strings.Lines(text(t, requests)) {
		if !json.Valid([]byte(line)) {
			t.Errorf("requests: %s", line)
		}
	}
}

func TestStatesAreSkewed(t *testing.T) {
	const users = 20_000
	shares := map[int]float64{}
	for user := range int64(users) {
		shares[stateOf(1_000_000+user)] += 1.0 / users
	}
	for state, want := range map[int]float64{48: 0.35, 6: 0.25, 37: 0.15, 3: 0} {
		if math.Abs(shares[state]-want) > 0.01 || len(shares) != 51 {
			t.Errorf("state %d of %d has %.3f of the users, want %.2f", state, len(shares), shares[state], want)
		}
	}
}
