// Package thrift reads and writes Go structs in Thrift's compact protocol.
//
//	struct  | field header | value | ... | 0x00 |
//	header  | id delta<<4 | wire type |        a delta of 0 is followed by the id itself
//	list    | count<<4 | wire type | values    a count of 15 is followed by the count itself
//
// A field is tagged with its id, as in `thrift:"3"` or `thrift:"3,required"`. Nil pointers, and
// nil slices that are not required, are left out. A union is a struct of pointers.
package thrift

import (
	"reflect"
	"strconv"
	"strings"
	"sync"
)

// A wire is the type of a value in the bytes. A boolean field has its value there too.
type wire byte

const (
	wireStop wire = iota
	wireTrue
	wireFalse
	wireByte
	wireI16
	wireI32
	wireI64
	wireDouble
	wireBinary
	wireList
	wireSet
	wireMap
	wireStruct
	wireUUID
)

// A plan is what reflection tells of a type, found once.
type plan struct {
	wire     wire
	element  *plan   // of a list
	fields   []field // of a struct, indexed by id
	required uint64  // a bit for each id
}

type field struct {
	*plan // nil if no field has this id
	index int
	name  string
}

var plans sync.Map

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	p := newPlan(t)
	plans.Store(t, p)
	return p
}

var scalars = map[reflect.Kind]wire{
	reflect.Bool: wireTrue, reflect.Int8: wireByte, reflect.Int16: wireI16,
	reflect.Int32: wireI32, reflect.Int64: wireI64, reflect.String: wireBinary,
}

func newPlan(t reflect.Type) *plan {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return planOf(t.Elem())
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return &plan{wire: wireBinary}
	case kind == reflect.Slice:
		return &plan{wire: wireList, element: planOf(t.Elem())}
	case kind != reflect.Struct:
		return &plan{wire: scalars[kind]}
	}
	p := &plan{wire: wireStruct}
	for i := range t.NumField() {
		f := t.Field(i)
		number, required := strings.CutSuffix(f.Tag.Get("thrift"), ",required")
		id, err := strconv.Atoi(number)
		if err != nil || id < len(p.fields) {
			panic("thrift: " + t.Name() + "." + f.Name + " needs an id above the one before it")
		}
		p.fields = append(p.fields, make([]field, id-len(p.fields))...)
		p.fields = append(p.fields, field{planOf(f.Type), i, t.Name() + "." + f.Name})
		if required {
			p.required |= 1 << id
		}
	}
	return p
}

// accepts says whether a value on the wire can fill the plan's type. Integers of any width can.
func (p *plan) accepts(w wire) bool {
	isVarint := func(w wire) bool { return w >= wireI16 && w <= wireI64 }
	return w == p.wire || w == wireFalse && p.wire == wireTrue || isVarint(w) && isVarint(p.wire)
}
