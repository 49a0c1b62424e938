package partition

import (
	"context"

	"github.com/strata/strata/internal/storage"
)

// Scratch names a file in the run's own folder, which goes when the run ends.
func (c Claim) Scratch(base string) string { return storage.Join(c.work(), base) }

// CreateScratch starts such a file, under a name that only this attempt has.
func (c Claim) CreateScratch(ctx context.Context, store storage.Store, base string) (storage.Output, error) {
	return newSite(store, c).create(ctx, c.Scratch(base))
}
