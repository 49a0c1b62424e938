package csv

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Survey() formats.Survey {
	return f.body.Survey(
		formats.Detail{Name: "delimiter", Value: string(f.delimiter)},
		formats.Detail{Name: "header", Value: f.hasHeader},
		formats.Detail{Name: "quotes", Value: f.quotes},
	)
}

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout(ctx, depth, f.Survey(), f.decoder)
}
