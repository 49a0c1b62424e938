package ipc

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

// checkValues refuses values that their type rules out, since writers rely on its word.
func checkValues(v *column.View) error {
	fits := true
	switch t := types.Storage(v.Type).(type) {
	case *arrow.StringType:
		if row, found := v.FindInvalidUTF8(); found {
			return formats.Corrupt("the string %.40q is not UTF-8", v.Bytes(row))
		}
	case *arrow.Decimal128Type:
		fits = within(column.Values[decimal128.Num](v), decimal128.GetScaleMultiplier(int(t.Precision)))
	case *arrow.Decimal256Type:
		fits = within(column.Values[decimal256.Num](v), decimal256.GetScaleMultiplier(int(t.Precision)))
	}
	if !fits {
		return formats.Corrupt("a value has more digits than %s allows", types.Name(v.Type))
	}
	for i := range v.Children {
		if err := checkValues(&v.Children[i]); err != nil {
			return err
		}
	}
	return nil
}

type decimal[T any] interface {
	Less(T) bool
	Negate() T
}

func within[T decimal[T]](values []T, limit T) bool {
	floor := limit.Negate()
	for _, value := range values {
		if !value.Less(limit) || !floor.Less(value) {
			return false
		}
	}
	return true
}
