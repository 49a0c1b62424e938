package convert

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/avro"
	"github.com/strata/strata/formats/evolve"
	"github.com/strata/strata/formats/schemas"
)

// CompareSchemas compares two schemas. Each is named by a schema file, or by data that is read as in says.
func CompareSchemas(ctx context.Context, in Input, before, after string) (evolve.Comparison, error) {
	was, err := schemaOf(ctx, in, before)
	if err != nil {
		return evolve.Comparison{}, err
	}
	is, err := schemaOf(ctx, in, after)
	if err != nil {
		return evolve.Comparison{}, err
	}
	return evolve.Compare(was, is), nil
}

func schemaOf(ctx context.Context, in Input, name string) (*arrow.Schema, error) {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		if schema, err := schemas.Load(name); err == nil {
			return schema, nil
		} else if !errors.Is(err, schemas.ErrNotASchema) {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	in.Paths = []string{name}
	schema, err := Schema(ctx, in)
	if err != nil || avro.Declared(schema) {
		return schema, err
	}
	return evolve.NullByDefault(schema), nil
}
