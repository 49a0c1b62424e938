package cast

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

// printValues spells each value as CSV or JSON output would.
func printValues(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v, out := column.ViewOf(data), column.New(to)
	defer out.Free()
	spell := render.Text(&v)
	if types.IsJSON(to) {
		spell = render.JSON(&v)
	}
	var text []byte
	for row := range v.Len {
		if v.HoldsNull(row) {
			out.PushNulls(1)
			continue
		}
		text = spell(text[:0], row)
		out.PushBytes(text)
	}
	return out.Finish(), nil
}

// parseValues reads each string as a value of the type.
func parseValues(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	v, out := column.ViewOf(data), column.New(to)
	defer out.Free()
	for row := range v.Len {
		if v.IsNull(row) {
			out.PushNulls(1)
		} else if !parse.Push(out, v.Bytes(row)) {
			return nil, refuse(data, row, to)
		}
	}
	return out.Finish(), nil
}
