package csv

import (
	"encoding/json"
	"errors"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/infer"
)

var _ formats.Inferring = (*file)(nil)

func (f *file) Divisible() bool { return f.body.Divisible() }

func (f *file) Findings() (json.RawMessage, error) { return json.Marshal(f.summaries) }

func (f *file) Adopt(findings []json.RawMessage, rows int64) error {
	for _, summary := range f.summaries {
		*summary = infer.Cells{}
	}
	for _, found := range findings {
		var part []infer.Cells
		if err := json.Unmarshal(found, &part); err != nil {
			return err
		}
		if len(part) != len(f.summaries) {
			return errors.New("its header has changed since the job began")
		}
		for i := range part {
			f.summaries[i].Merge(&part[i])
		}
	}
	f.rows = rows
	return f.decide()
}
