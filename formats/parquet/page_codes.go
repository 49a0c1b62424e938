package parquet

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// Strings that come as codes go into a page as codes. Each entry of their dictionary is then looked up
// in the chunk's own once, and no row's string is copied or hashed. Wherever the strings are needed after
// all, the page is expanded: so it is encoded as it would have been without codes.

// beginCodes makes the page take codes into some entries. It says whether strings came before them.
func (d *pageBuffer) beginCodes(entries arrow.ArrayData) (isMixed bool) {
	if d.other == nil {
		d.other = encoding.NewBuffer(meta.Int32, 4)
	}
	entries.Retain()
	d.values, d.other, d.entries = d.other, d.values, entries
	return d.other.Len > 0
}

func (d *pageBuffer) codes() []int32 { return pool.As[int32](d.values.Values) }

// expand makes strings of any codes.
func (d *pageBuffer) expand() {
	if d.entries == nil {
		return
	}
	d.other.Gather(new(column.ViewOf(d.entries)), d.codes())
	encoding.Truncate(d.values, 0)
	d.entries.Release()
	d.values, d.other, d.entries = d.other, d.values, nil
}

func (d *pageBuffer) freeCodes() {
	if d.entries != nil {
		d.entries.Release()
	}
	if d.other != nil {
		d.other.Free()
	}
}
