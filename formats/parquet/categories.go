package parquet

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// Parquet has no place for a column's categories but its dictionary pages, where pandas keeps them
// all, in their order, whether rows use them or not.

// dictionaryOf lists the strings in a top-level column's dictionaries, or nil if some page does without.
func (f *file) dictionaryOf(i int) (values []string, _ error) {
	n, shown := f.find(f.shown, formats.Path{i})
	if n == nil || n.kind != leafNode || n.leaf.physical != meta.ByteArray || shown.ID() != arrow.STRING {
		return nil, nil
	}
	for g := range f.footer.RowGroups {
		c, err := f.rowGroup(g).chunk(n.leaf)
		switch {
		case err != nil:
			return nil, err
		case c.group.Rows == 0:
			continue
		case !onlyUsesDictionary(c.Column):
			return nil, nil
		}
		entries := column.New(shown)
		defer entries.Free()
		err = c.withDictionaryPage(func(pages *pageStream, p *page) error { return c.readDictionary(entries, pages, p, asStored) })
		if err != nil || !column.AllUTF8(entries.Values, entries.Offsets) {
			return nil, c.wrapPage(c.start, err)
		}
		for row := range entries.Len {
			values = append(values, string(columnar.At(entries, row)))
		}
		values = formats.Distinct(values)
	}
	return values, nil
}

// newCategoryDictionary starts a dictionary with the categories, for every page to use.
func newCategoryDictionary(categories *formats.Categories, groupRows int64) dictionaryBuilder {
	b := dictionaryBuilder{
		groupRows: groupRows, judged: true, inUse: len(categories.Values) > 0,
		interner: columnar.NewInterner(encoding.NewBuffer(meta.ByteArray, 0), math.MaxInt32/2, groupRows),
		subset:   encoding.NewBuffer(meta.ByteArray, 0),
	}
	for _, value := range categories.Values {
		b.subset.PushBytes([]byte(value))
	}
	b.indexes = pool.Resize(b.indexes, b.subset.Len)
	b.closed = !b.interner.Intern(b.indexes, b.subset)
	return b
}
