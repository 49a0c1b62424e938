// Package orc reads and writes Apache ORC.
//
//	"ORC"
//	stripe ...
//	    index   per column: for every 10,000 rows, statistics, positions in the streams, a bloom filter
//	    data    per column: streams such as PRESENT, DATA and LENGTH
//	    footer  the length of each stream, each column's encoding, the writer's time zone
//	metadata    statistics per stripe and column
//	footer      the types, where the stripes lie, statistics per column, user metadata
//	postscript  the lengths of footer and metadata, the codec; never compressed
//	1 byte      the length of the postscript
//
// Every node of the type tree is a column, numbered with parents before children. A column has
// an entry only where its parent has a value, and its other streams only where PRESENT says so.
//
// The layers are streams (internal/stream), run lengths (internal/rle), columns (decode*.go and
// encode*.go) and stripes (scan.go and writer.go). Where the specification is silent or wrong,
// Apache's Java and C++ libraries decide.
package orc

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/codec"
)

// Format is Apache ORC.
var Format = formats.Format{
	Name:       "orc",
	Extensions: []string{".orc"},
	Magic:      []string{magic},
	Abilities:  formats.Abilities{HasGroups: true, HasFooter: true, CopiesGroups: true, OmitsNulls: true, KeepsMetadata: true},
	Open:       open,
	Salvage:    salvage,
	NewEncoder: formats.AnyBatch(newEncoder),
	NewCopier:  newCopier,
	Describe:   asTypeDescription,
	Unitless:   func(arrow.Field) bool { return true },
	Traits: formats.Traits{
		Arrangement: formats.Hybrid, Nests: true, Evolution: "by name", Pushdown: "columns, rows",
		Codecs:   []string{"zstd", "zlib", "snappy"},
		PageSize: blockSize, PageRows: rowIndexStride,
	},
}

const magic = "ORC"

type namedCodec struct {
	name string
	kind codec.Kind
}

// codecs lists the codecs by their numbers in a postscript.
var codecs = []namedCodec{
	{"none", codec.None}, {"zlib", codec.Deflate}, {"snappy", codec.Snappy}, {"lzo", codec.LZO},
	{"lz4", codec.LZ4}, {"zstd", codec.Zstd}, {"brotli", codec.Brotli},
}
