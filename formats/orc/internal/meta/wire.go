// Package meta reads and writes the Protocol Buffers messages that describe an ORC file.
//
// Each message lists its fields once, in a method that serves both directions. Fields that strata
// has no use for are left out, and passed over when read.
package meta

import (
	"errors"
	"fmt"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Message is a pointer to one of this package's structs.
type Message interface{ fields(*wire) }

// Optional is a field whose absence means something other than zero.
type Optional[T any] struct {
	Value T
	Set   bool
}

// Some returns a field that is present.
func Some[T any](value T) Optional[T] { return Optional[T]{value, true} }

// Parse fills in a message, which may go on referring to src.
func Parse(src []byte, m Message) error {
	w := wire{reading: true}
	for len(src) > 0 && w.err == nil {
		number, kind, tag := protowire.ConsumeTag(src)
		if tag < 0 {
			return errMalformed
		}
		size := protowire.ConsumeFieldValue(number, kind, src[tag:])
		if size < 0 {
			return errMalformed
		}
		w.number, w.kind, w.bytes, src = number, kind, src[tag:tag+size], src[tag+size:]
		if kind == protowire.BytesType {
			w.bytes, _ = protowire.ConsumeBytes(w.bytes)
		}
		m.fields(&w)
	}
	return w.err
}

// Encode returns a message's bytes.
func Encode(m Message) []byte {
	var w wire
	m.fields(&w)
	return w.bytes
}

var errMalformed = errors.New("not a well-formed message")

// A wire is shown each field of a message in turn. Writing, it appends them all to bytes.
// Reading, it holds one field in bytes, and stores it in the one that has its number.
type wire struct {
	reading bool
	number  protowire.Number
	kind    protowire.Type
	bytes   []byte
	err     error
}

// holds says whether the field being read is this one.
func (w *wire) holds(number protowire.Number, kind protowire.Type) bool {
	if w.number == number && w.kind != kind {
		w.err = fmt.Errorf("field %d has the wrong wire type", number)
	}
	return w.number == number && w.kind == kind
}

// A scalar is one way to spell values of a type.
type scalar[T any] struct {
	kind protowire.Type
	put  func([]byte, T) []byte
	get  func([]byte) T
}

func varint[T any](to func(T) uint64, from func(uint64) T) scalar[T] {
	return scalar[T]{
		protowire.VarintType,
		func(b []byte, v T) []byte { return protowire.AppendVarint(b, to(v)) },
		func(b []byte) T { v, _ := protowire.ConsumeVarint(b); return from(v) },
	}
}

var (
	// integer serves uint32, uint64, int32 and enums. No honest count reaches the sign bit.
	integer = varint(func(v int64) uint64 { return uint64(v) }, func(v uint64) int64 { return int64(v) })
	zigzag  = varint(protowire.EncodeZigZag, protowire.DecodeZigZag)
	boolean = varint(protowire.EncodeBool, protowire.DecodeBool)
	text    = scalar[string]{protowire.BytesType, protowire.AppendString, func(b []byte) string { return string(b) }}
	blob    = scalar[[]byte]{protowire.BytesType, protowire.AppendBytes, func(b []byte) []byte { return b }}
	double  = scalar[float64]{
		protowire.Fixed64Type,
		func(b []byte, v float64) []byte { return protowire.AppendFixed64(b, math.Float64bits(v)) },
		func(b []byte) float64 { v, _ := protowire.ConsumeFixed64(b); return math.Float64frombits(v) },
	}
)

// always is a field that is always written, and zero if it was not.
func (s scalar[T]) always(w *wire, number protowire.Number, field *T) {
	if !w.reading {
		w.bytes = s.put(protowire.AppendTag(w.bytes, number, s.kind), *field)
	} else if w.holds(number, s.kind) {
		*field = s.get(w.bytes)
	}
}

func (s scalar[T]) optional(w *wire, number protowire.Number, field *Optional[T]) {
	if field.Set = field.Set || w.number == number; field.Set {
		s.always(w, number, &field.Value)
	}
}

func (s scalar[T]) repeated(w *wire, number protowire.Number, field *[]T) {
	if !w.reading {
		for i := range *field {
			s.always(w, number, &(*field)[i])
		}
	} else if w.holds(number, s.kind) {
		*field = append(*field, s.get(w.bytes))
	}
}

// packed is a list of integers, which a writer may also spell as a repeated field.
func packed(w *wire, number protowire.Number, field *[]int64) {
	switch {
	case !w.reading && len(*field) > 0:
		var list []byte
		for _, v := range *field {
			list = integer.put(list, v)
		}
		blob.always(w, number, &list)
	case w.number == number && w.kind == protowire.BytesType:
		for list := w.bytes; len(list) > 0; {
			v, size := protowire.ConsumeVarint(list)
			if size < 0 {
				w.err = errMalformed
				return
			}
			*field, list = append(*field, int64(v)), list[size:]
		}
	default:
		integer.repeated(w, number, field)
	}
}

type pointer[T any] interface {
	*T
	Message
}

// nested is a message that is absent when nil.
func nested[T any, P pointer[T]](w *wire, number protowire.Number, field **T) {
	if !w.reading && *field != nil {
		inner := Encode(P(*field))
		blob.always(w, number, &inner)
	} else if w.holds(number, protowire.BytesType) {
		*field = new(T)
		w.err = Parse(w.bytes, P(*field))
	}
}

func messages[T any, P pointer[T]](w *wire, number protowire.Number, field *[]T) {
	if !w.reading {
		for i := range *field {
			inner := Encode(P(&(*field)[i]))
			blob.always(w, number, &inner)
		}
	} else if w.holds(number, protowire.BytesType) {
		*field = append(*field, *new(T))
		w.err = Parse(w.bytes, P(&(*field)[len(*field)-1]))
	}
}
