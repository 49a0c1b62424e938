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
	Name    string
	Folders []string // those between the folder or glob that was given and the file
}

// List expands a file, a folder or a glob into files, in sorted order. In folders and wildcards
// it passes over names that begin with _ or a dot.
func List(_ context.Context, name string) ([]Entry, error) {
	info, err := os.Stat(name)
	root, pattern := name, "**"
	switch {
	case err == nil && !info.IsDir():
		return []Entry{{Name: name}}, nil
	case err != nil && !strings.ContainsAny(name, "*?[{"):
		return nil, Cause(err)
	case err != nil:
		root, pattern = doublestar.SplitPattern(filepath.ToSlash(name))
	}

	matches, err := match(root, pattern)
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		return nil, errors.New("no data files are there")
	}
	slices.Sort(matches)
	entries := make([]Entry, 0, len(matches))
	for _, match := range slices.Compact(matches) {
		parts := strings.Split(match, "/")
		entries = append(entries, Entry{filepath.Join(root, filepath.FromSlash(match)), parts[:len(parts)-1]})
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
	named := strings.Split(pattern, "/")
	for _, name := range found {
		// A hidden name counts if the pattern spells out its first character.
		if slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			return name != "." && isHidden(part) && !slices.ContainsFunc(named, func(p string) bool {
				return p != "" && p[0] == part[0] && doublestar.MatchUnvalidated(p, part)
			})
		}) {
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

// isHidden says whether a name is bookkeeping, such as _SUCCESS. A key=value folder is not.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=")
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
		if isHidden(child.Name()) {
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
