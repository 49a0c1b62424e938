package storage

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOutside(t *testing.T) {
	table := t.TempDir()
	if err := os.Mkdir(filepath.Join(table, "k=1"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(table, "k=1"))
	for input, want := range map[string]string{"a.csv": ".", "s3://lake/a": ".", "../k=2": ".", ".": "..", "..": "../..", table: "../.."} {
		if got := Outside("b.csv", input); got != filepath.FromSlash(want) {
			t.Errorf("outside %s is %s, want %s", input, got, want)
		}
	}
}
