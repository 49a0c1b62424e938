package parallel

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// The tests run in a bubble, where sleeping takes no time and a goroutine left behind is a failure.

var errBroken = errors.New("broken")

// count yields 0 to n-1, and then the error if there is one.
func count(n int, last error) func(context.Context) iter.Seq2[int, error] {
	return func(context.Context) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) {
			for i := range n {
				if !yield(i, nil) {
					return
				}
			}
			if last != nil {
				yield(0, last)
			}
		}
	}
}

// dawdle makes later inputs tend to finish first.
func dawdle(i int) { time.Sleep(time.Duration(5-i%5) * time.Second) }

func collect(results iter.Seq2[int, error]) (all []int, err error) {
	for result, err := range results {
		if err != nil {
			return all, err
		}
		all = append(all, result)
	}
	return all, nil
}

func TestEach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		done := make([]int, 6)
		if err := Each(t.Context(), len(done), 3, func(i int) error { done[i]++; return nil }); err != nil || !slices.Equal(done, []int{1, 1, 1, 1, 1, 1}) {
			t.Errorf("got %v, %v", done, err)
		}
		var calls atomic.Int64
		err := Each(t.Context(), 100, 4, func(i int) error {
			calls.Add(1)
			dawdle(i)
			return fmt.Errorf("%d", i)
		})
		if fmt.Sprint(err) != "0" || calls.Load() != 4 {
			t.Errorf("got the error of %v after %d calls", err, calls.Load())
		}
		ctx, cancel := context.WithCancel(t.Context())
		if err := Each(ctx, 100, 1, func(int) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestMapKeepsOrderWithinItsWidth(t *testing.T) {
	for _, width := range []int{1, 3} {
		synctest.Test(t, func(t *testing.T) {
			var started atomic.Int64
			next := 0
			for got, err := range Map(t.Context(), width, count(20, nil), func(_ context.Context, i int) (int, error) {
				started.Add(1)
				dawdle(i)
				return i, nil
			}) {
				synctest.Wait()
				if ahead := int(started.Load()) - next; got != next || err != nil || ahead != min(width, 20-next) {
					t.Fatalf("got %d, %v with %d under way, want %d", got, err, ahead, next)
				}
				next++
			}
			if next != 20 {
				t.Errorf("got %d results", next)
			}
		})
	}
}

func TestErrorsComeInTheirTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		twice := func(_ context.Context, i int, emit func(int) error) error {
			dawdle(i)
			err := errors.Join(emit(i), emit(i))
			if i == 2 {
				return errBroken
			}
			return err
		}
		if got, err := collect(FlatMap(t.Context(), 4, 1, count(9, nil), twice)); !errors.Is(err, errBroken) || !slices.Equal(got, []int{0, 0, 1, 1, 2, 2}) {
			t.Errorf("from the work: got %v, %v", got, err)
		}
		if got, err := collect(FlatMap(t.Context(), 4, 0, count(2, errBroken), twice)); !errors.Is(err, errBroken) || !slices.Equal(got, []int{0, 0, 1, 1}) {
			t.Errorf("from the inputs: got %v, %v", got, err)
		}
	})
}

func TestStoppingLeavesNothingRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running atomic.Int64
		endless := func(_ context.Context, i int, emit func(int) error) (err error) {
			running.Add(1)
			defer running.Add(-1)
			for err == nil {
				err = emit(i)
			}
			return err
		}
		for range FlatMap(t.Context(), 3, 2, count(1<<30, nil), endless) {
			break
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var last error
		for _, last = range FlatMap(ctx, 3, 2, count(1<<30, nil), endless) {
			cancel()
		}
		if !errors.Is(last, context.Canceled) || running.Load() != 0 {
			t.Errorf("got %v, with %d still running", last, running.Load())
		}
	})
}
