package convert

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/pipeline"
)

// Read hands the input's rows to consume, which returns any error that they yield. If their types were
// a guess that proves wrong, consume is called once more and must start afresh.
// Read returns how many bytes were read from the input's files.
func Read(ctx context.Context, in Input, consume func(*arrow.Schema, pipeline.Rows) error) (int64, error) {
	j, err := start(ctx, in, "")
	if err != nil {
		return 0, err
	}
	defer j.close()
	if err = j.attempt(ctx, false, func() error { return nil }, consume); err == nil {
		err = j.finish(ctx)
	}
	return j.meter.earlier.Load() + j.meter.bytes.Load(), err
}
