package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/suggest"
	"github.com/strata/strata/internal/types"
)

// name resolves a column. As in SQL case does not matter, unless only case tells two columns apart.
func (b *binder) name(s *syntax) value {
	name := s.text
	path, ok := formats.Find(b.fields, name)
	if !ok {
		names := ColumnNames(b.fields)
		alike := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return !strings.EqualFold(other, name) })
		if len(alike) != 1 {
			hint := suggest.Hint(name, names)
			if _, near := suggest.Nearest(name, names); s.source()[0] == '"' || !near && !strings.Contains(name, ".") {
				hint = "text goes in single quotes; " + hint
			}
			s.reject("there is no column %q; %s", name, hint)
		}
		name = alike[0]
		path, _ = formats.Find(b.fields, name)
	}
	field := b.fields[path[0]]
	for _, i := range path[1:] {
		field = types.Children(field.Type)[i]
	}
	if i := path[0] - (len(b.fields) - len(b.derived)); i >= 0 {
		source, isAlias := b.derived[i].root.(*Column)
		if !isAlias {
			for _, c := range b.derived[i].Columns {
				b.used[c] = true
			}
			b.mayFail = true
			return b.derived[i].root
		}
		path, name = slices.Concat(source.Path, path[1:]), source.Name+name[len(b.fields[path[0]].Name):]
	}
	key := fmt.Sprint(path)
	if b.columns[key] == nil {
		if b.TypeOf != nil {
			field.Type = b.TypeOf(field)
		}
		b.columns[key] = &Column{path, name, field.Type}
	}
	b.used[b.columns[key]] = true
	return b.columns[key]
}

// ColumnNames lists the dotted names of the columns, and of the fields of structs among them.
func ColumnNames(fields []arrow.Field) (names []string) {
	for _, field := range fields {
		if names = append(names, field.Name); field.Type.ID() == arrow.STRUCT {
			for _, inner := range ColumnNames(types.Children(field.Type)) {
				names = append(names, field.Name+"."+inner)
			}
		}
	}
	return names
}
