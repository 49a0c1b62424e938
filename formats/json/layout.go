package json

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Survey() formats.Survey {
	return f.body.Survey(formats.Detail{Name: "array", Value: f.inArray})
}

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout(ctx, depth, f.Survey(), f.decoder)
}
