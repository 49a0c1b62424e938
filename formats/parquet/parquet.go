// Package parquet reads and writes Apache Parquet.
//
//	file       | "PAR1" | row group | bloom filters | ... | page indexes | footer | length (4) | "PAR1" |
//	row group  | column chunk | ...                        one for each leaf of the schema
//	chunk      | dictionary page | data page | ...         the dictionary is optional
//	data page  | header | repetition levels | definition levels | values |
//
// Only leaves are stored. Each has a pair of levels for every value, null and empty list along its
// path: the definition level counts the optional and repeated fields that are present, and the
// repetition level says which list goes on, or 0 for a new row.
//
//	optional group tags (LIST) { repeated group list { optional binary element } }
//
//	row            ["a", null]   []   null
//	repetition       0     1     0    0
//	definition       3     2     1    0
package parquet

import (
	"github.com/strata/strata/formats"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	trailerSize    = 8 // the footer's length and the magic
)

// Format is Parquet.
var Format = formats.Format{
	Name:       "parquet",
	Extensions: []string{".parquet", ".parq", ".pq"},
	Magic:      []string{magic, encryptedMagic},
	Abilities:  formats.Abilities{HasGroups: true, HasFooter: true, CopiesGroups: true, TakesCodes: true, OmitsNulls: true, KeepsCategories: true, KeepsMetadata: true},
	Open:       open,
	Salvage:    salvage,
	NewEncoder: formats.AnyBatch(newEncoder),
	NewCopier:  newCopier,
	Describe:   asMessage,
	Unitless:   isInt96,
	Traits: formats.Traits{
		Arrangement: formats.Hybrid, Nests: true, Evolution: "by name", Pushdown: "columns, rows",
		Codecs:   []string{"zstd", "snappy", "gzip"},
		PageSize: defaultPageSize, PageRows: mostPageRows, DictionarySize: largestDictionary,
	},
}
