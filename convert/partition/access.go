package partition

import (
	"context"
	"path"

	"github.com/strata/strata/internal/storage"
)

// keepAccess makes a run's files and folders no more readable than those that they replace: the ones
// in the same place or, where a place is new and its rows may come from any, the most private.
func (s site) keepAccess(ctx context.Context, paths []string) error {
	if _, ok := s.store.(storage.Inheritor); !ok || s.Mode == Append || len(s.Committed) == 0 {
		return nil
	}
	m, _, err := s.load(ctx)
	if err != nil {
		return err
	}
	var old []string
	for _, run := range m.Runs {
		old = append(old, pathsOf(run)...)
	}
	err = s.passOnAccess(ctx, old, paths, path.Dir)
	if err != nil || !s.swaps() { // otherwise the folders stay
		return err
	}
	return s.passOnAccess(ctx, foldersOf(old), foldersOf(paths), path.Clean)
}

func (s site) passOnAccess(ctx context.Context, old, paths []string, placeOf func(string) string) error {
	const elsewhere = ""
	models, heirs := map[string][]string{elsewhere: below(s.Folder, old)}, map[string][]string{}
	for _, name := range old {
		models[placeOf(name)] = append(models[placeOf(name)], storage.Join(s.Folder, name))
	}
	for _, name := range paths {
		place := placeOf(name)
		if models[place] == nil {
			place = elsewhere
		}
		heirs[place] = append(heirs[place], s.staged(name))
	}
	for place, names := range heirs {
		if err := s.store.(storage.Inheritor).Inherit(ctx, names, models[place]); err != nil {
			return err
		}
	}
	return nil
}
