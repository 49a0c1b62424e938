package bench

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/strata/strata/internal/storage"
)

// A run locks its temporary folder and then opens a marker in it. So a marked folder that nobody
// holds was left by a run that was killed.
const scratchPrefix, markerName, filesName = "strata-bench-", "in-use", "files"

// makeScratch returns an empty folder, and clears those of killed runs.
func makeScratch(ctx context.Context) (folder string, remove func(), err error) {
	store, err := storage.For(os.TempDir())
	if err != nil {
		return "", nil, err
	}
	disk := store.(storage.Disk)
	clearAbandoned(ctx, disk)
	top, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	unlock, err := disk.Lock(ctx, top)
	if err != nil {
		removeScratch(top)
		return "", nil, err
	}
	marker, err := os.Create(filepath.Join(top, markerName))
	remove = func() {
		_ = marker.Close() // it is empty
		removeScratch(top)
		unlock()
	}
	if folder = filepath.Join(top, filesName); err == nil {
		err = os.Mkdir(folder, 0o700)
	}
	if err != nil {
		remove()
	}
	return folder, remove, err
}

func clearAbandoned(ctx context.Context, disk storage.Disk) {
	entries, _ := os.ReadDir(os.TempDir()) // making a folder there will say what is wrong
	for _, entry := range entries {
		top := filepath.Join(os.TempDir(), entry.Name())
		marker := filepath.Join(top, markerName)
		// Windows locks no folder, but refuses to rename a file that is open.
		if !strings.HasPrefix(entry.Name(), scratchPrefix) || !entry.IsDir() || os.Rename(marker, marker) != nil {
			continue
		}
		if unlock, err := disk.Lock(ctx, top); err == nil {
			removeScratch(top)
			unlock()
		}
	}
}

// removeScratch takes the marker last, so that the next run finishes what this one cannot.
func removeScratch(top string) {
	if os.RemoveAll(filepath.Join(top, filesName)) == nil {
		_ = os.RemoveAll(top)
	}
}
