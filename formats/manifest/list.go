package manifest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/storage"
)

// List is storage.List for readers of tables. It leaves out the files of runs that never committed
// or were replaced, and adds what manifests vouch for. A file named by itself is taken as it is.
func List(ctx context.Context, name string) ([]File, error) {
	store, err := storage.For(name)
	if err != nil {
		return nil, err
	}
	return ListIn(ctx, store, name, storage.List)
}

// ListIn is List for a given store, whose names expand as list says.
func ListIn(ctx context.Context, store storage.Store, name string, list func(context.Context, string) ([]storage.Entry, error)) ([]File, error) {
	const mostTries = 10
	var before map[string]string
	for range mostTries {
		entries, err := list(ctx, name)
		if errors.Is(err, storage.ErrNoFiles) {
			return nil, whyNoFiles(ctx, store, name)
		} else if err != nil {
			return nil, err
		}
		s := &survey{store: store, folders: map[string]*folder{}, versions: map[string]string{}}
		files, err := s.describe(ctx, name, entries)
		if err != nil {
			return nil, err
		}
		// A commit may have come between the listing and the manifest. It did not if the listing has
		// all that the manifest does, or if the manifest was the same before the listing.
		if !s.incomplete || maps.Equal(before, s.versions) {
			if len(files) == 0 {
				return nil, whyNoFiles(ctx, store, name)
			}
			return files, nil
		}
		before = s.versions
	}
	return nil, errors.New("it keeps changing while it is listed")
}

// NoRows is List's error for a folder that strata wrote without rows. It is a table all the same.
type NoRows struct{ Schema *arrow.Schema }

func (NoRows) Error() string {
	return "it has no rows, and so no data files; strata schema shows its columns"
}

// whyNoFiles tells a table without rows from a folder that never had files, or has lost them all.
func whyNoFiles(ctx context.Context, store storage.Store, name string) error {
	m, _, err := Load(ctx, store, name)
	if err != nil || len(m.Runs) == 0 || len(m.Index().byName) > 0 {
		return storage.ErrNoFiles
	}
	return NoRows{writtenBy(m.Runs[len(m.Runs)-1]).Schema}
}

// A survey finds the manifests above some files.
type survey struct {
	store      storage.Store
	folders    map[string]*folder // nil where there is no manifest
	versions   map[string]string
	incomplete bool // a manifest lists a file that was not found
}

func (s *survey) describe(ctx context.Context, name string, entries []storage.Entry) ([]File, error) {
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Entry: entry, Rows: formats.Unknown, Bytes: formats.Unknown}
	}
	if len(files) == 0 || files[0].Name == name {
		return files, nil
	}
	paths := fullPaths(entries)
	for _, full := range paths {
		if err := s.search(ctx, full); err != nil {
			return nil, err
		}
	}
	for i, full := range paths {
		if f := s.nearest(full); f != nil {
			f.members = append(f.members, member{&files[i], full[len(f.path)+1:]})
		}
	}
	for _, f := range s.folders {
		if f == nil {
			continue
		}
		complete, err := f.vouch(ctx, s.store)
		if err != nil {
			return nil, err
		}
		s.incomplete = s.incomplete || !complete
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.Name == "" }), nil
}

// fullPaths spells the entries with slashes, and from the top of their store.
func fullPaths(entries []storage.Entry) []string {
	paths := make([]string, len(entries))
	if !storage.IsLocal(entries[0].Name) {
		for i, entry := range entries {
			paths[i] = entry.Name
		}
		return paths
	}
	root := entries[0].Name
	for range len(entries[0].Folders) + 1 {
		root = filepath.Dir(root)
	}
	root = filepath.ToSlash(storage.Resolve(root))
	for i, entry := range entries {
		paths[i] = strings.Join(slices.Concat([]string{strings.TrimSuffix(root, "/")}, entry.Folders, []string{filepath.Base(entry.Name)}), "/")
	}
	return paths
}

// parent returns the folder above a full path, short of the top of a disk.
func parent(full string) (string, bool) {
	above := full[:max(strings.LastIndexByte(full, '/'), 0)]
	return above, above != "" && !strings.HasSuffix(above, "/")
}

func (s *survey) nearest(full string) *folder {
	for at, ok := parent(full); ok; at, ok = parent(at) {
		if f := s.folders[at]; f != nil {
			return f
		}
	}
	return nil
}

// search loads the manifest above a file, if a run named the file and is not known already.
// So other tools' folders cost nothing, and one of strata's a look at each level.
func (s *survey) search(ctx context.Context, full string) error {
	run, _ := runOf(path.Base(full))
	if run == "" {
		return nil
	}
	if f := s.nearest(full); f != nil && (f.damage != "" || f.index.runs[run] != Foreign) {
		return nil
	}
	for at, ok := parent(full); ok; at, ok = parent(at) {
		if f, tried := s.folders[at]; f != nil {
			return nil
		} else if tried {
			continue
		}
		m, version, err := Load(ctx, s.store, at)
		switch {
		case errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission) && !storage.IsLocal(at): // as S3 answers outside a grant
			s.folders[at] = nil
			continue
		case errors.Is(err, ErrDamaged):
			s.folders[at] = &folder{path: at, damage: err.Error()}
		case err != nil && version == "":
			return fmt.Errorf("%s: %w", Name, err)
		case err != nil:
			return err
		default:
			s.folders[at], s.versions[at] = &folder{path: at, manifest: m, index: m.Index()}, version
		}
		return nil
	}
	return nil
}
