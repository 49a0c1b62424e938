package storage

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/bmatcuk/doublestar/v4"
)

// listRemote tries a name as a file first. That costs the request which opening it would have.
func listRemote(ctx context.Context, store Store, name string) ([]Entry, error) {
	object, err := store.Open(ctx, name)
	if err == nil {
		return []Entry{{Name: name, open: once(object, store, name)}}, nil
	}
	d, canList := store.(driver)
	denied := errors.Is(err, fs.ErrPermission) // as keys that reach only below a folder are
	if !canList || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errFolder) && !denied {
		return nil, err
	}

	root, pattern := name, "**"
	files, listErr := d.list(ctx, root, "")
	if below := locate(name).path; listErr != nil && strings.ContainsAny(below, wildcards) {
		literal := name[:len(name)-len(below)+strings.IndexAny(below, wildcards+`\`)]
		slash := strings.LastIndex(literal, "/")
		if root, pattern = name[:slash+1], strings.TrimSuffix(name[slash+1:], "/"); !doublestar.ValidatePattern(pattern) {
			return nil, doublestar.ErrBadPattern
		}
		if files, listErr = d.list(ctx, root, literal[slash+1:]); errors.Is(listErr, fs.ErrNotExist) {
			return nil, ErrNoFiles
		}
	}
	switch {
	case listErr != nil && denied:
		return nil, err
	case listErr != nil:
		return nil, listErr
	}

	var entries []Entry
	sortByPath(files)
	for _, file := range files {
		if selects(pattern, file.Path) {
			entries = append(entries, entryFor(root, file))
		}
	}
	if len(entries) == 0 {
		return nil, ErrNoFiles
	}
	return entries, nil
}

// once hands out an object that is open already, and after that opens the file anew.
func once(object Object, store Store, name string) func(context.Context) (Object, error) {
	var taken atomic.Bool
	return func(ctx context.Context) (Object, error) {
		if taken.Swap(true) {
			return store.Open(ctx, name)
		}
		return object, nil
	}
}

// selects says whether a pattern matches a file or a folder above it, with no hidden name that it does not spell out.
func selects(pattern, file string) bool {
	parts := strings.Split(file, "/")
	for n := len(parts); n > 0; n-- {
		if doublestar.MatchUnvalidated(pattern, strings.Join(parts[:n], "/")) {
			return !hides(pattern, parts[:n]) && !slices.ContainsFunc(parts[n:], IsHidden)
		}
	}
	return false
}

func sortByPath(files []Info) {
	slices.SortFunc(files, func(a, b Info) int { return strings.Compare(a.Path, b.Path) })
}

var errMissing = &refusal{status: http.StatusNotFound, text: "no such file or folder"}
