package infer

import (
	"reflect"
	"testing"
)

func leaves(t reflect.Type) (n int) {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() * leaves(t.Elem())
	case reflect.Struct:
		for i := range t.NumField() {
			n += leaves(t.Field(i).Type)
		}
		return n
	}
	return 1
}

func TestEveryFieldOfASummaryTravels(t *testing.T) {
	distinct := map[any]bool{}
	for _, field := range new(Cells).fields() {
		distinct[field] = true
	}
	if want := leaves(reflect.TypeFor[Cells]()); len(distinct) != want {
		t.Errorf("%d of %d fields are packed", len(distinct), want)
	}
}
