package evolve

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/json"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/types"
)

// parsing reads strings that each hold a JSON value.
func parsing(path string, to arrow.DataType) step {
	return func(data arrow.ArrayData) (arrow.ArrayData, error) {
		v := column.ViewOf(data)
		values := make([][]byte, v.Len)
		for row := range values {
			if values[row] = v.Bytes(row); len(values[row]) == 0 {
				values[row] = []byte("null")
			} else if !stdjson.Valid(values[row]) {
				return nil, refuse(path, "%.60q is not JSON, as a cell of %s must be", values[row], types.Name(to))
			}
		}
		parsed, err := fromJSON(values, to)
		if err != nil {
			return nil, refuse(path, "a cell is not a %s", types.Name(to))
		}
		return parsed, nil
	}
}

// defaultValue reads a default. That of a union belongs to the first branch that can hold it.
func defaultValue(text string, t arrow.DataType) (*column.View, error) {
	out := column.New(t)
	branches := branchesOf(arrow.Field{Type: t})
	if text == "null" {
		out.PushNulls(1)
		branches = nil
	}
	for i, branch := range branches {
		data, err := fromJSON([][]byte{[]byte(text)}, branch.Type)
		if err != nil {
			continue
		}
		one, into := column.ViewOf(data), out
		if out.Shape == column.Union {
			out.ExtendBytes(1, 1)[0], into = byte(i), out.Children[i]
		}
		into.Append(&one, 0, 1)
		break
	}
	if out.Len == 0 {
		return nil, errors.New("no branch holds it")
	}
	one := column.ViewOf(out.Finish())
	return &one, nil
}

// fromJSON has the JSON reader make an array of a given type.
func fromJSON(values [][]byte, t arrow.DataType) (arrow.ArrayData, error) {
	var lines bytes.Buffer
	for _, value := range values {
		lines.WriteString(`{"v":`)
		lines.Write(value)
		lines.WriteString("}\n")
	}
	ctx, out := context.Background(), column.New(t)
	defer out.Free()
	opts := formats.ReadOptions{Text: formats.TextOptions{Types: map[string]arrow.DataType{"v": t}, Nulls: []string{}}}
	file, err := json.Lines.Open(ctx, bytes.NewReader(lines.Bytes()), opts)
	if err != nil {
		return nil, err
	}
	for split, err := range file.Splits() {
		if err == nil {
			err = split.Read(ctx, formats.Request{}, func(batch arrow.RecordBatch) error {
				defer batch.Release()
				v := column.ViewOf(batch.Column(0).Data())
				out.Append(&v, 0, v.Len)
				return nil
			})
		}
		if err != nil {
			return nil, err
		}
	}
	return out.Finish(), nil
}
