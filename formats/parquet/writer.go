package parquet

import (
	"cmp"
	"io"
	"math"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/calendar"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/internal/typemap"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/formats/parquet/internal/thrift"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/types"
	"github.com/strata/strata/internal/version"
)

const (
	defaultPageSize = 1 << 20
	largestPageSize = 1 << 30
)

var (
	offeredCodecs = map[string]codec.Kind{
		"zstd": codec.Zstd, "snappy": codec.Snappy, "gzip": codec.Gzip,
		"lz4": codec.LZ4, "brotli": codec.Brotli, "none": codec.None,
	}
	writtenCodecs = map[codec.Kind]meta.Codec{
		codec.Zstd: meta.Zstd, codec.Snappy: meta.Snappy, codec.Gzip: meta.Gzip,
		codec.LZ4: meta.LZ4Raw, codec.Brotli: meta.Brotli, codec.None: meta.Uncompressed,
	}
)

type writer struct {
	opts    formats.WriteOptions
	codec   codec.Codec
	mapping *typemap.Mapping
	root    *node
	paths   []columnPath // one for each leaf

	hasLargeDictionaries atomic.Bool // a group has shown it

	out    columnar.Output
	footer meta.File // without its row groups
	groups []writtenGroup
}

// A columnPath leads from a top-level column down to a leaf.
type columnPath struct {
	*leaf
	nodes        []*node
	childIndexes []int // of each node in its parent
	bloom        bool

	categories *formats.Categories // or nil
}

func newEncoder(dst io.Writer, schema *arrow.Schema, opts formats.WriteOptions) (formats.Encoder, error) {
	return newWriter(dst, schema, opts)
}

func newWriter(dst io.Writer, schema *arrow.Schema, opts formats.WriteOptions) (*writer, error) {
	opts.GroupSize, opts.PageSize = cmp.Or(opts.GroupSize, formats.DefaultGroupSize), cmp.Or(opts.PageSize, defaultPageSize)
	opts.PageRows = cmp.Or(max(opts.PageRows, 0), mostPageRows)
	if opts.PageSize < 0 || opts.PageSize > largestPageSize {
		return nil, formats.Usage("{PageSize} for Parquet is at most 1 GiB")
	}
	switch opts.ParquetVersion = cmp.Or(opts.ParquetVersion, 1); {
	case opts.ParquetVersion != 1 && opts.ParquetVersion != 2:
		return nil, formats.Usage("{ParquetVersion} is 1 or 2, not %d", opts.ParquetVersion)
	case opts.ParquetVersion == 2 && opts.Compat:
		return nil, formats.Usage("{Compat} writes version 1 of Parquet, so it cannot go with {ParquetVersion} 2")
	}
	w := &writer{opts: opts, mapping: store(schema), out: columnar.Output{To: dst}}
	w.footer = meta.File{Version: int32(opts.ParquetVersion), Schema: elementsOf(w.mapping.Stored), CreatedBy: "strata version " + version.Number()}
	if opts.Compat {
		opts.Compression = cmp.Or(opts.Compression, "snappy")
	}
	var err error
	if w.codec, err = codec.Choose(cmp.Or(opts.Compression, "zstd"), offeredCodecs); err != nil {
		return nil, formats.Usage("%v", err)
	}

	// Reading the schema back gives the levels, and shows whether anything needs restoring.
	t, err := newTree(w.footer.Schema, formats.Limits{RecordSize: math.MaxInt64, Depth: math.MaxInt, Columns: math.MaxInt})
	if err != nil {
		return nil, err
	}
	w.root = t.root
	w.addPaths(t.root, columnPath{})
	if err := w.markBlooms(t, schema); err != nil {
		return nil, err
	}
	schema, categories := formats.AsDictionaries(schema)
	for i := range w.paths {
		w.paths[i].categories = categories[w.paths[i].childIndexes[0]]
	}
	metadata := calendar.Unmark(withoutStale(w.mapping.Stored)) // batches are never Julian
	for i, key := range metadata.Keys() {
		w.footer.KeyValues = append(w.footer.KeyValues, meta.KeyValue{Key: key, Value: metadata.Values()[i]})
	}
	// Polars reads JSON as bytes unless this schema says that it is text.
	if !sameFields(t.root.fields(), schema.Fields()) || slices.ContainsFunc(w.paths, func(r columnPath) bool { return types.IsJSON(r.logical) }) {
		original := arrow.NewSchema(schema.Fields(), &metadata)
		w.footer.KeyValues = append(w.footer.KeyValues, meta.KeyValue{Key: typemap.Key, Value: typemap.Remember(original)})
	}
	w.out.Write([]byte(magic))
	return w, nil
}

func (w *writer) addPaths(parent *node, above columnPath) {
	for i, n := range parent.children {
		r := columnPath{leaf: n.leaf, nodes: append(slices.Clip(above.nodes), n), childIndexes: append(slices.Clip(above.childIndexes), i)}
		w.addPaths(n, r)
		if n.kind == leafNode {
			w.paths = append(w.paths, r)
			w.footer.ColumnOrders = append(w.footer.ColumnOrders, meta.ColumnOrder{TypeDefined: &meta.Empty{}})
		}
	}
}

// markBlooms gives a filter to every leaf at or below the named columns. Booleans have none.
func (w *writer) markBlooms(t *tree, schema *arrow.Schema) error {
	for _, name := range w.opts.Bloom {
		path, found := formats.Find(schema.Fields(), name)
		if !found {
			return formats.Usage("{Bloom} names %q, which is not a column", name)
		}
		n, _ := t.find(schema, path)
		for i := n.leaf.index; i < len(w.paths) && slices.Contains(w.paths[i].nodes, n); i++ {
			w.paths[i].bloom = w.paths[i].physical != meta.Boolean
		}
	}
	return nil
}

func (w *writer) GroupSize() int64 { return w.opts.GroupSize }

// A unit is a row group and its bloom filters. Its offsets count from the start of each chunk.
type unit struct {
	rows   int64
	chunks []*encodedChunk
}

func (u *unit) Size() (size int64) {
	for _, c := range u.chunks {
		size += c.column.CompressedSize + int64(len(c.bloom))
	}
	return size
}

func (w *writer) Append(encoded formats.Unit) error {
	u := encoded.(*unit)
	group := meta.RowGroup{Chunks: make([]meta.Chunk, len(u.chunks)), Rows: u.rows, Offset: w.out.Offset}
	indexes := make([]pageIndex, len(u.chunks))
	for i, c := range u.chunks {
		if c.dictionary != nil {
			c.column.DictionaryOffset = new(w.out.Offset)
			c.dictionary.giveTo(&w.out)
		}
		c.column.DataOffset = w.out.Offset
		for p := range c.locations {
			c.locations[p].Offset += w.out.Offset
		}
		c.data.giveTo(&w.out)
		group.Chunks[i].Column = c.column
		indexes[i] = pageIndex{c.index, thrift.Append(nil, &meta.OffsetIndex{Pages: c.locations})}
	}
	for _, c := range u.chunks {
		if c.bloom != nil {
			c.column.BloomOffset, c.column.BloomLength = new(w.out.Offset), new(int32(len(c.bloom)))
			w.out.Write(c.bloom)
		}
	}
	return w.addGroup(group, indexes)
}
