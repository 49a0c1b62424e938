package json

import (
	stdjson "encoding/json"
	"slices"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/infer"
)

var _ formats.Inferring = (*file)(nil)

func (f *file) Divisible() bool { return f.body.Divisible() }

func (f *file) Findings() (stdjson.RawMessage, error) { return f.shape.MarshalJSON() }

func (f *file) Adopt(findings []stdjson.RawMessage, rows int64) error {
	f.shape, f.rows = &shape{isRoot: true}, rows
	for _, found := range findings {
		var part shape
		if err := part.UnmarshalJSON(found); err != nil {
			return err
		}
		f.shape.merge(&part)
	}
	return f.decide()
}

// fields points at all that merge reads of a shape.
func (sh *shape) fields() []any {
	own := []any{&sh.kinds, &sh.notMoment, &sh.notSpecial, &sh.members, &sh.values, &sh.element}
	return slices.Concat(own, sh.numbers.Fields(), sh.moments.Fields())
}

func (sh *shape) MarshalJSON() ([]byte, error)    { return infer.Pack(sh.fields()...) }
func (sh *shape) UnmarshalJSON(text []byte) error { return infer.Unpack(text, sh.fields()...) }

func (m *member) MarshalJSON() ([]byte, error)    { return infer.Pack(&m.name, &m.shape) }
func (m *member) UnmarshalJSON(text []byte) error { return infer.Unpack(text, &m.name, &m.shape) }
