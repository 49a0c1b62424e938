package xml

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Layout(_ context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout().With("root", f.root).With("row_tag", f.rowTag).Complete(depth), nil
}
