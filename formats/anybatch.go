package formats

import (
	"cmp"
	"context"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/plain"
)

// An EncoderFunc starts a file. It refuses options that the format cannot honour with a [UsageError].
type EncoderFunc func(dst io.Writer, schema *arrow.Schema, opts WriteOptions) (Encoder, error)

// AnyBatch makes writers that know only the plain form take any valid Arrow schema and batch:
// sliced, dictionary-encoded, large or made of views.
func AnyBatch(newEncoder EncoderFunc) EncoderFunc {
	return func(dst io.Writer, schema *arrow.Schema, opts WriteOptions) (Encoder, error) {
		schema, err := plain.Schema(schema)
		if err != nil {
			return nil, err
		}
		w, err := newEncoder(dst, schema, opts)
		if err != nil {
			return nil, err
		}
		if inParts, ok := w.(PartEncoder); ok {
			return anyPartEncoder{anyBatchEncoder{w, schema}, inParts}, nil
		}
		return anyBatchEncoder{w, schema}, nil
	}
}

type anyBatchEncoder struct {
	Encoder
	schema *arrow.Schema
}

func (w anyBatchEncoder) Encode(ctx context.Context, group Group) (Unit, error) {
	flat, err := w.flatten(group)
	defer flat.Release()
	if err != nil {
		return nil, err
	}
	return w.Encoder.Encode(ctx, flat)
}

// flatten returns the rows in plain form. They must be released, even beside an error.
func (w anyBatchEncoder) flatten(group Group) (Group, error) {
	flat := Group{FirstRow: group.FirstRow}
	keep := func(batch arrow.RecordBatch) error {
		flat.Batches = append(flat.Batches, batch)
		return nil
	}
	for _, batch := range group.Batches {
		if err := plain.Each(batch, w.schema, keep); err != nil {
			return flat, err
		}
	}
	return flat, nil
}

type anyPartEncoder struct {
	anyBatchEncoder
	inParts PartEncoder
}

func (w anyPartEncoder) EncodeParts(ctx context.Context, parts iter.Seq[Group]) (Unit, error) {
	var failure error
	unit, err := w.inParts.EncodeParts(ctx, func(yield func(Group) bool) {
		parts(func(part Group) bool {
			part, failure = w.flatten(part)
			defer part.Release()
			return failure == nil && yield(part)
		})
	})
	return unit, cmp.Or(failure, err)
}
