package storage

import (
	"errors"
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

func TestInside(t *testing.T) {
	t.Chdir(t.TempDir())
	must(0, errors.Join(os.Mkdir("table", 0o755), os.Symlink("table", "link")))(t)
	for name, want := range map[string]bool{
		"table/a.csv": true, "link/a.csv": true, "link/new/a.csv": true,
		"table": false, "link": false, "tables/a.csv": false, "table/../a.csv": false, "s3://table/a.csv": false,
	} {
		if Inside(name, "table") != want || Inside(name, "link/") != want {
			t.Errorf("%s: inside is %v", name, !want)
		}
	}
}
