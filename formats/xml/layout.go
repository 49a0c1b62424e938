package xml

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Survey() formats.Survey {
	return f.body.Survey(formats.Detail{Name: "root", Value: f.root}, formats.Detail{Name: "row_tag", Value: f.rowTag})
}

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout(ctx, depth, f.Survey(), f.decoder)
}
