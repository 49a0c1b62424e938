package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// An Entry is a file that an input stands for.
type Entry struct {
	Name    string   // it may hold a secret, which Shown removes
	Folders []string // those between the folder or glob that was given and the file

	open func(context.Context) (Object, error)
}

// Open opens the file. For a remote one it saves a request, and fails if the file is no longer as listed.
func (e Entry) Open(ctx context.Context) (Object, error) {
	if e.open != nil {
		return e.open(ctx)
	}
	return Open(ctx, e.Name)
}

// entryFor is the entry for a file that Walk found in a folder.
func entryFor(folder string, file Info) Entry {
	parts := strings.Split(file.Path, "/")
	entry := Entry{Name: Join(folder, file.Path), Folders: parts[:len(parts)-1]}
	store, _ := For(folder) // if that fails, so will Open
	if d, ok := store.(driver); ok && file.Tag != "" {
		entry.open = func(ctx context.Context) (Object, error) { return d.listed(ctx, entry.Name, file), nil }
	}
	return entry
}

const wildcards = "*?[{"

// ErrNoFiles means that a folder or glob stands for nothing.
var ErrNoFiles = errors.New("no data files are there")

// List expands a file, a folder or a glob into files, in sorted order. In folders and wildcards
// it passes over names that begin with _ or a dot. The context must last as long as they are read.
func List(ctx context.Context, name string) ([]Entry, error) {
	if !IsLocal(name) {
		store, err := For(name)
		if err != nil {
			return nil, err
		}
		return listRemote(ctx, store, name)
	}
	info, err := os.Stat(name)
	root, pattern := name, "**"
	switch {
	case err == nil && !info.IsDir():
		return []Entry{{Name: name}}, nil
	case err != nil && !strings.ContainsAny(name, wildcards):
		return nil, Cause(err)
	case err != nil:
		root, pattern = doublestar.SplitPattern(filepath.ToSlash(name))
	}

	matches, err := match(root, pattern)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, ErrNoFiles
	}
	slices.Sort(matches)
	entries := make([]Entry, 0, len(matches))
	for _, match := range slices.Compact(matches) {
		entries = append(entries, entryFor(root, Info{Path: match}))
	}
	return entries, nil
}

// match returns the files below root that a pattern matches, and those in the folders that it does.
func match(root, pattern string) (files []string, err error) {
	if pattern == "**" {
		return walk(root, ".", nil)
	}
	found, err := doublestar.Glob(os.DirFS(root), pattern, doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, Cause(err)
	}
	for _, name := range found {
		if name != "." && hides(pattern, strings.Split(name, "/")) {
			continue
		}
		inside, err := walk(root, name, nil)
		if err != nil {
			return nil, err
		}
		files = append(files, inside...)
	}
	return files, nil
}

// hides says whether a path that matches a pattern is passed over all the same.
// A hidden name counts only if the pattern spells out its first character.
func hides(pattern string, path []string) bool {
	return slices.ContainsFunc(path, func(part string) bool {
		return IsHidden(part) && !slices.ContainsFunc(strings.Split(pattern, "/"), func(p string) bool {
			return p != "" && p[0] == part[0] && doublestar.MatchUnvalidated(p, part)
		})
	})
}

// IsHidden says whether a name is bookkeeping, such as _SUCCESS. A key=value folder is not.
func IsHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// walk lists the files at or below a path, following links except those that lead in a circle.
func walk(root, name string, above []fs.FileInfo) (files []string, err error) {
	full := filepath.Join(root, filepath.FromSlash(name))
	info, err := os.Stat(full)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, Cause(err))
	case !info.IsDir():
		return []string{name}, nil
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return nil, nil
	}
	children, err := os.ReadDir(full)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, Cause(err))
	}
	for _, child := range children {
		if IsHidden(child.Name()) {
			continue
		}
		inside, err := walk(root, path.Join(name, child.Name()), append(above, info))
		if err != nil {
			return nil, err
		}
		files = append(files, inside...)
	}
	return files, nil
}
