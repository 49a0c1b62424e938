package parquet

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
)

// A column that a request lets be coded stays so for as long as its pages use the dictionary.
// Where they stop, or start again, a batch ends and the column changes its type.

// allowCodes tells the cursors of the string columns that a request lets be coded.
func (s *scan) allowCodes(req formats.Request) {
	for i, place := 0, 0; len(req.Coded) > 0 && i < s.group.file.stored.NumFields(); i++ {
		if _, kept := req.Columns.Field(i); !kept {
			continue
		}
		if slices.Contains(req.Coded, i) && s.stored.Field(place).Type.ID() == arrow.STRING && s.shown.Field(place).Type.ID() == arrow.STRING {
			c := s.cursorOf(place)
			c.mayCode, s.coded[place] = true, c
			c.shrinkage = max(formats.BatchSize/cmp.Or(req.BatchSize, formats.BatchSize), 1)
		}
		place++
	}
}

// isWorthCodes says whether the entries repeat, and are so short that a batch of the longest has a fair number of rows.
func (c *cursor) isWorthCodes() bool {
	const longest, few = 256, 64
	return int64(c.dictionary.Len()) <= max(c.group.Rows/2, few) && int64(c.dictionary.Longest()) <= longest*c.shrinkage
}

// suitsPage says whether the cursor's buffer takes what its page gives: codes, or strings.
func (c *cursor) suitsPage() bool { return !c.mayCode || c.coded == (c.out.Type == column.Coded) }

// suitPages gives the coded columns, which must be empty, the types of their pages.
func (s *scan) suitPages() {
	stored, shown := s.stored.Fields(), s.shown.Fields()
	for place, c := range s.coded {
		t := arrow.DataType(arrow.BinaryTypes.String)
		if c.coded {
			t = column.Coded
		}
		c.out.Free()
		*c.out = *column.New(t)
		stored[place].Type, shown[place].Type = t, t
	}
	s.setSchemas(arrow.NewSchema(stored, nil), arrow.NewSchema(shown, nil))
}
