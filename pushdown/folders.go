package pushdown

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/parse"
	"github.com/strata/strata/internal/types"
)

// hiveNull is the folder value that Hive, Spark and DuckDB give to null.
const hiveNull = "__HIVE_DEFAULT_PARTITION__"

// A folderValue is what a key=value folder says of every row below it.
type folderValue struct {
	key, value string
	isNull     bool
}

func (in *input) folderValues() (values []folderValue) {
	for _, folder := range in.Folders {
		if key, value, ok := strings.Cut(folder, "="); ok && key != "" {
			values = append(values, folderValue{unescape(key), unescape(value), value == hiveNull})
		}
	}
	return values
}

// unescape undoes %XX. A name such as "50%" that no writer escaped stays as it is.
func unescape(part string) string {
	if plain, err := url.PathUnescape(part); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return strings.ToValidUTF8(part, "\uFFFD")
}

// appendFolderColumns adds a column for each key that the files do not have already:
// of integers or dates if every value is written as one, and else of text.
func appendFolderColumns(fields []arrow.Field, files []*input) []arrow.Field {
	own := len(fields)
	for _, in := range files {
		for _, v := range in.folderValues() {
			i := slices.IndexFunc(fields, func(f arrow.Field) bool { return f.Name == v.key })
			if i < 0 {
				i, fields = len(fields), append(fields, arrow.Field{Name: v.key, Type: arrow.Null, Nullable: true})
			}
			if i < own || v.isNull {
				continue
			}
			if t := typeOfFolderValue(v.value); fields[i].Type.ID() == arrow.NULL {
				fields[i].Type = t
			} else if !arrow.TypeEqual(fields[i].Type, t) {
				fields[i].Type = arrow.BinaryTypes.String
			}
		}
	}
	return fields
}

func typeOfFolderValue(value string) arrow.DataType {
	var n parse.Number
	if n.Scan([]byte(value)) && !n.Code {
		if _, ok := n.Int64(); ok {
			return arrow.PrimitiveTypes.Int64
		}
	}
	if m, ok := parse.ISO([]byte(value)); ok && !m.HasTime {
		return arrow.FixedWidthTypes.Date32
	}
	return arrow.BinaryTypes.String
}

// constant reads a folder's value as a column's type, into an array of one row.
func (v folderValue) constant(t arrow.DataType) (*column.View, error) {
	b := column.New(t)
	if v.isNull {
		b.PushNulls(1)
	} else if !parse.Push(b, []byte(v.value)) {
		return nil, fmt.Errorf("column %q: the folder's value %q cannot be read as %s", v.key, v.value, types.Name(t))
	}
	one := column.ViewOf(b.Finish())
	return &one, nil
}

func repeat(one *column.View, rows int) arrow.ArrayData {
	b := column.New(one.Type)
	for range rows {
		b.Append(one, 0, 1)
	}
	return b.Finish()
}
