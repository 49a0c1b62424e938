package json

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Layout(_ context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout().With("array", f.inArray).Complete(depth), nil
}
