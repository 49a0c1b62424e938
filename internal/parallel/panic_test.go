package parallel

import (
	"context"
	"iter"
	"testing"
)

func TestAPanicReachesTheCaller(t *testing.T) {
	one := func(context.Context) iter.Seq2[int, error] {
		return func(yield func(int, error) bool) { yield(1, nil) }
	}
	broken := func(context.Context) iter.Seq2[int, error] { return func(func(int, error) bool) { panic("boom") } }
	fail := func(context.Context, int) (int, error) { panic("boom") }
	drain := func(results iter.Seq2[int, error]) {
		for _, err := range results {
			t.Errorf("got a result, with %v", err)
		}
	}
	for name, call := range map[string]func(){
		"each":   func() { _ = Each(t.Context(), 3, 2, func(int) error { panic("boom") }) },
		"work":   func() { drain(Map(t.Context(), 2, one, fail)) },
		"inputs": func() { drain(Map(t.Context(), 2, broken, fail)) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if p, ok := recover().(*Panic); !ok || p.Value != "boom" {
					t.Errorf("recovered %v", p)
				}
			}()
			call()
		})
	}
}
