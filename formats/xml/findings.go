package xml

import (
	"encoding/json"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/infer"
)

var _ formats.Inferring = (*file)(nil)

// Divisible is false, since only the text before a row tells which elements are open around it.
func (f *file) Divisible() bool { return false }

func (f *file) Findings() (json.RawMessage, error) { return f.census.MarshalJSON() }

func (f *file) Adopt(findings []json.RawMessage, rows int64) error {
	f.census, f.rows = new(census), rows
	for _, found := range findings {
		var part shape
		if err := part.UnmarshalJSON(found); err != nil {
			return err
		}
		f.census.merge(&f.census.shape, &part)
	}
	_, err := f.decide()
	return err
}

// fields points at all that merge reads of a shape.
func (sh *shape) fields() []any { return []any{&sh.cells, &sh.hasText, &sh.mixed, &sh.members} }

func (sh *shape) MarshalJSON() ([]byte, error)    { return infer.Pack(sh.fields()...) }
func (sh *shape) UnmarshalJSON(text []byte) error { return infer.Unpack(text, sh.fields()...) }

func (m *member) fields() []any { return []any{&m.kind, &m.name, &m.repeated, &m.shape} }

func (m *member) MarshalJSON() ([]byte, error)    { return infer.Pack(m.fields()...) }
func (m *member) UnmarshalJSON(text []byte) error { return infer.Unpack(text, m.fields()...) }
