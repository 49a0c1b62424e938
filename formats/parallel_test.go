package formats_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/formats/parquet"
	"github.com/strata/strata/internal/column"
)

var numbers = arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int64}}, nil)

const fullBatch = formats.BatchSize / 8 // rows of those

// A counting is tasks of full batches, which count up from zero.
type counting struct {
	tasks, batches int   // in each
	failure        error // if set, the last task ends with it

	started, made atomic.Int64
}

func (c *counting) all(yield func(formats.Task, error) bool) {
	for i := range c.tasks {
		task := func(_ context.Context, emit func(arrow.RecordBatch) error) error {
			c.started.Add(1)
			for n := i * c.batches; n < (i+1)*c.batches; n++ {
				c.made.Add(1)
				values := column.Sequence(int64(n)*fullBatch, 1, fullBatch)
				if err := emit(column.NewBatch(numbers, []arrow.ArrayData{values}, fullBatch)); err != nil {
					return err
				}
			}
			if i < c.tasks-1 {
				return nil
			}
			return c.failure
		}
		if !yield(task, nil) {
			return
		}
	}
}

func TestTasksStayCloseToASlowReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, taken := &counting{tasks: 3, batches: 40}, int64(0)
		for batch, err := range formats.RunTasks(c.all, formats.Budget{Threads: 2})(t.Context()) {
			if err != nil {
				t.Fatal(err)
			}
			batch.Release()
			synctest.Wait()
			if taken++; taken == 30 {
				break // with both tasks waiting
			}
			if ahead := c.made.Load() - taken; ahead > 12 || c.started.Load() != 2 {
				t.Fatalf("%d tasks are %d batches ahead", c.started.Load(), ahead)
			}
		}
	})
}

func encodeCounting(t *testing.T, c *counting, dst io.Writer, threads int) (units []int64, _ error) {
	t.Helper()
	opts := formats.WriteOptions{GroupSize: 20 * formats.BatchSize, Threads: threads, Compression: "snappy"}
	e, err := parquet.Format.NewEncoder(dst, numbers, opts)
	if err != nil {
		t.Fatal(err)
	}
	budget := formats.Budget{Threads: threads}
	err = formats.Encode(t.Context(), formats.RunTasks(c.all, budget), e, budget, func(rows int64) { units = append(units, rows) })
	return units, err
}

func TestGroupsInPartsKeepEveryRow(t *testing.T) {
	var files [2]bytes.Buffer
	for i, threads := range []int{1, 8} {
		units, err := encodeCounting(t, &counting{tasks: 7, batches: 7}, &files[i], threads)
		if err != nil || len(units) != 3 || units[0]+units[1]+units[2] != 49*fullBatch {
			t.Fatalf("the groups have %v rows: %v", units, err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the number of threads changed the bytes")
	}
	next := int64(0)
	for batch, err := range formats.Decode(formattest.Open(t, parquet.Format, files[0].Bytes(), formats.ReadOptions{}), formats.Budget{})(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		for _, n := range column.Values[int64](new(column.ViewOf(batch.Column(0).Data()))) {
			if n != next {
				t.Fatalf("row %d is %d", next, n)
			}
			next++
		}
		batch.Release()
	}
	if next != 49*fullBatch {
		t.Errorf("%d rows came back", next)
	}
}

type brokenWriter struct{ error }

func (w brokenWriter) Write([]byte) (int, error) { return 0, w.error }

func TestAFailureEndsAGroupInParts(t *testing.T) {
	failure := errors.New("broken")
	if _, err := encodeCounting(t, &counting{tasks: 2, batches: 6, failure: failure}, io.Discard, 1); !errors.Is(err, failure) {
		t.Errorf("a failure to read gave %v", err)
	}
	if _, err := encodeCounting(t, &counting{tasks: 10, batches: 10}, brokenWriter{failure}, 1); !errors.Is(err, failure) {
		t.Errorf("a failure to write gave %v", err)
	}
}
