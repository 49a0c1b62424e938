package json

import (
	"context"

	"github.com/strata/strata/formats"
)

func (f *file) Survey() formats.Survey {
	records := "one after another"
	if f.inArray {
		records = "in an array"
	}
	return f.body.Survey(formats.Detail{Name: "records", Value: records})
}

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	return f.body.Layout(ctx, depth, f.Survey(), f.decoder)
}
