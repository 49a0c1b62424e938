package pipeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/internal/rowkey/ordertest"
)

func TestASampleEndsAtItsRowsOrItsRoom(t *testing.T) {
	table := formattest.FromJSON(t, "s: string", `[{"s": "`+strings.Repeat("x", 100_000)+`"}, {}]`)
	table.Batches = slices.Repeat(table.Batches, 9)
	for _, c := range []struct {
		rows, room int64
		batches    int
	}{{7, 1 << 30, 4}, {7, 150_000, 2}, {99, 1 << 30, 9}} {
		rows := Choose(ordertest.RowsOf(table), c.rows, c.room, func(sample []arrow.RecordBatch, rows Rows) Rows {
			if len(sample) != c.batches {
				t.Errorf("%+v: got %d batches", c, len(sample))
			}
			return rows
		})
		formattest.Equal(t, table, ordertest.Collect(t, table.Schema, rows))
	}
}

// In a bubble, a goroutine that is left waiting is a failure.
func TestAStepThatFailsStopsRowsThatWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		table, errBroken := formattest.FromJSON(t, "a: int64", `[{"a": 1}]`), errors.New("broken")
		stalling := Produce(func(ctx context.Context, emit Emit) error {
			if err := Each(ctx, ordertest.RowsOf(table), emit); err != nil {
				return err
			}
			<-ctx.Done()
			return ctx.Err()
		})
		rows := Choose(stalling, 1, 1, func(_ []arrow.RecordBatch, rows Rows) Rows {
			return Map(rows, 3, func(arrow.RecordBatch) (arrow.RecordBatch, error) {
				synctest.Wait()
				return nil, errBroken
			})
		})
		if err := Each(t.Context(), rows, nil); !errors.Is(err, errBroken) {
			t.Errorf("got %v", err)
		}
	})
}
