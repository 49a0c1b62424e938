package csv

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Layout(_ context.Context, depth int) (*formats.Node, error) {
	root := f.body.Layout().With("delimiter", string(f.delimiter)).With("header", f.hasHeader)
	return root.Complete(depth), nil
}
