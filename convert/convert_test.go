package convert

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/strata/strata/convert/partition"
)

// endless is a CSV file that never ends, and says when it has been read for a while.
type endless struct {
	read  int
	after func()
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = "x,y\n"[(e.read+i)%4]
	}
	if e.read += len(p); e.read > 4<<20 && e.after != nil {
		e.after()
	}
	return len(p), nil
}

func TestACancelledJobLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	folder := t.TempDir()
	_, err := Run(ctx, Input{Paths: []string{"-"}, Stdin: &endless{after: cancel}}, Output{Path: filepath.Join(folder, "out.parquet")})
	if left, _ := os.ReadDir(folder); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and %v was left", err, left)
	}
}

func TestALimitEndsAnEndlessPipe(t *testing.T) {
	var out strings.Builder
	_, err := Run(t.Context(), Input{Paths: []string{"-"}, Stdin: new(endless), Limit: new(int64(1))}, Output{Path: "-", Stdout: &out})
	if want := `{"x":"x","y":"y"}` + "\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", out.String(), err)
	}
}

func TestAppendingKeepsTheTextThatTheCallerNames(t *testing.T) {
	for name, template := range map[string]string{"out.jsonl": "", "out": "k"} {
		out := Output{Path: filepath.Join(t.TempDir(), name), Format: "jsonl", Append: true, Partition: partition.Options{Template: template}}
		for _, text := range []string{`{"k":1,"code":null}`, "k,code\n1,12\n"} {
			in := Input{Paths: []string{"-"}, Stdin: strings.NewReader(text)}
			in.Text.KeepText = map[string]bool{"code": true}
			if _, err := Run(t.Context(), in, out); err != nil {
				t.Fatal(err)
			}
		}
		var got strings.Builder
		_, err := Run(t.Context(), Input{Paths: []string{out.Path}, Select: []string{"code"}}, Output{Path: "-", Stdout: &got})
		if want := `{"code":null}` + "\n" + `{"code":"12"}` + "\n"; err != nil || got.String() != want {
			t.Errorf("%s: got %q, %v", name, got.String(), err)
		}
	}
}
