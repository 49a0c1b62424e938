package formattest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
)

// checkIndexes checks a split's statistics, pages and probes against the values of a column.
func checkIndexes(split formats.Split, path formats.Path, values []any, r *rand.Rand) error {
	if err := checkStatistics(split.Statistics(path), values); err != nil {
		return err
	}
	pages, err := split.Pages(context.Background(), path)
	if err != nil {
		return err
	}
	var covered int64
	for i, page := range pages {
		if page.Rows.From != covered || page.Rows.To < covered || page.Rows.To > int64(len(values)) {
			return fmt.Errorf("page %d has rows %v, after %d of %d", i, page.Rows, covered, len(values))
		}
		if err := checkStatistics(page.Statistics, values[covered:page.Rows.To]); err != nil {
			return fmt.Errorf("page %d: %w", i, err)
		}
		covered = page.Rows.To
	}
	if len(pages) > 0 && covered != int64(len(values)) {
		return fmt.Errorf("the pages hold %d rows of %d", covered, len(values))
	}
	for range min(len(values), 4) {
		if err := checkProbe(split, path, values, values[r.IntN(len(values))]); err != nil {
			return err
		}
	}
	return nil
}

func checkProbe(split formats.Split, path formats.Path, values []any, sought any) error {
	if _, ordered := compare(sought, sought); !ordered && !isNaN(sought) {
		return nil
	}
	probe, err := split.Probe(context.Background(), path, []formats.Value{sought})
	if err != nil {
		return err
	}
	kept := probe.Rows.Within(int64(len(values)))
	for row, value := range values {
		holds := func(r formats.Range) bool { return r.From <= int64(row) && int64(row) < r.To }
		if (value == sought || isNaN(value) && isNaN(sought)) && !slices.ContainsFunc(kept, holds) {
			return fmt.Errorf("the %s rules out row %d, which holds %s", probe.By, row, show(sought))
		}
	}
	return nil
}

func checkStatistics(s formats.Statistics, values []any) error {
	var nulls int64
	for _, value := range values {
		if value == nil {
			nulls++
		}
	}
	if s.NullsKnown && s.Nulls != nulls {
		return fmt.Errorf("statistics claim %d nulls, and there are %d", s.Nulls, nulls)
	}
	if s.NoNaN && slices.ContainsFunc(values, isNaN) {
		return errors.New("statistics claim that there is no NaN")
	}
	return errors.Join(checkBound("minimum", s.Min, s.MinExact, -1, values), checkBound("maximum", s.Max, s.MaxExact, 1, values))
}

// checkBound checks that no value compares with the bound as beyond.
func checkBound(name string, bound formats.Value, exact bool, beyond int, values []any) error {
	if bound == nil {
		return nil
	}
	occurs := false
	for _, value := range values {
		if value == nil || isNaN(value) {
			continue
		}
		order, ordered := compare(value, bound)
		if !ordered || order == beyond {
			return fmt.Errorf("the %s is the %T %s, and a value is the %T %s", name, bound, show(bound), value, show(value))
		}
		occurs = occurs || order == 0
	}
	if exact && !occurs {
		return fmt.Errorf("the %s %s is marked exact but is no value", name, show(bound))
	}
	return nil
}

func isNaN(value any) bool {
	f, ok := value.(float64)
	return ok && math.IsNaN(f)
}

func compare(a, b any) (order int, ordered bool) {
	if reflect.TypeOf(a) != reflect.TypeOf(b) || isNaN(a) || isNaN(b) {
		return 0, false
	}
	switch a := a.(type) {
	case bool:
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)), true // "false" sorts first too
	case int64:
		return cmp.Compare(a, b.(int64)), true
	case uint64:
		return cmp.Compare(a, b.(uint64)), true
	case float64:
		return cmp.Compare(a, b.(float64)), true
	case string:
		return cmp.Compare(a, b.(string)), true
	case decimal256.Num:
		return a.BigInt().Cmp(b.(decimal256.Num).BigInt()), true
	default:
		return 0, false
	}
}
