package inspect

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/draw"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, name string) *File {
	t.Helper()
	f := must(Open(t.Context(), name, Options{}))
	t.Cleanup(f.Close)
	return f
}

func openBytes(t *testing.T, name string, data []byte) *File {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	f := open(t, path)
	f.Name = name
	return f
}

func sample(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", name))) }

func TestGolden(t *testing.T) {
	for name, c := range map[string]struct {
		file  string
		keep  int // bytes, or all
		scope Scope
		depth int
		at    int64
	}{
		"parquet":        {file: "sales.parquet", depth: 1},
		"parquet-column": {file: "sales.parquet", scope: Scope{Column: "price"}},
		"parquet-pages":  {file: "sales.parquet", scope: Scope{"day", new(1)}, depth: AllLevels},
		"parquet-at":     {file: "sales.parquet", at: 4},
		"parquet-cut":    {file: "sales.parquet", keep: 1500, depth: 1},
		"parquet-bare":   {file: "no-statistics.parquet"},
		"orc":            {file: "sales.orc", depth: 2},
		"orc-streams":    {file: "sales.orc", scope: Scope{"buyer.city", new(0)}, depth: AllLevels},
		"avro":           {file: "sales.avro", depth: AllLevels},
		"avro-cut":       {file: "sales.avro", keep: 1000, depth: 1},
		"arrow":          {file: "sales.arrow", depth: 1},
	} {
		t.Run(name, func(t *testing.T) {
			data := sample(c.file)
			if c.keep > 0 {
				data = data[:c.keep]
			}
			f := openBytes(t, c.file, data)
			var effort formats.Effort
			if c.depth != 0 {
				effort.Decompress = f.Size
			}
			layout, _ := f.Layout(t.Context(), c.scope, c.depth)
			lines := View{Lines: 48}.File(must(f.Summarize(t.Context(), c.scope, effort)), layout, c.keep == 0)
			if c.at > 0 {
				lines = View{}.Place(must(f.Locate(t.Context(), c.at, 3)))
			}
			got, golden := []byte(strings.Join(lines, "\n")+"\n"), filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(golden, got, 0o600); err != nil {
					t.Fatal(err)
				}
			}
			if !bytes.Equal(got, must(os.ReadFile(golden))) {
				t.Errorf("%s differs from:\n%s", golden, got)
			}
			for _, line := range lines {
				if draw.Width(line) > 80 {
					t.Errorf("too wide: %s", line)
				}
			}
		})
	}
}
