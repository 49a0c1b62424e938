package bench

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyAbandonedScratchIsCleared(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("TMP", temp)
	running, remove, err := makeScratch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	killed, unrelated := filepath.Join(temp, scratchPrefix+"1"), filepath.Join(temp, scratchPrefix+"results")
	for _, name := range []string{filepath.Join(killed, markerName), filepath.Join(killed, filesName, "a"), filepath.Join(unrelated, "a")} {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		_ = must(os.Create(name)).Close()
	}
	must(Run(t.Context(), Options{Rows: 5, Runs: 1, Formats: []string{"avro"}, Codecs: []string{"none"}}))
	if left := must(os.ReadDir(temp)); len(left) != 2 || !exists(running) || !exists(unrelated) {
		t.Errorf("what is left is %v", left)
	}
}
