package orc

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/calendar"
	"github.com/strata/strata/formats/internal/catalyst"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/internal/typemap"
	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/stream"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/version"
)

const (
	// writerVersion is one more than writers should start at, since readers that know of no writer
	// but Java's distrust the bounds of decimals at its version 6.
	writerVersion = decimal64Fixed

	rowIndexStride = 10_000
	blockSize      = 64 << 10  // stays in cache, and is little to read for one group of rows
	maxChunk       = 1<<23 - 1 // what a chunk's header can state
)

type writer struct {
	out         columnar.Output
	opts        formats.WriteOptions
	compression stream.Compression
	mapping     *typemap.Mapping
	nodes       []*node
	blooms      map[*node]bool

	postscript       meta.PostScript
	footer           meta.Footer
	stripeStatistics meta.Table
	totals           []summary
}

func newEncoder(dst io.Writer, schema *arrow.Schema, opts formats.WriteOptions) (formats.Encoder, error) {
	return newWriter(dst, schema, opts)
}

func newWriter(dst io.Writer, schema *arrow.Schema, opts formats.WriteOptions) (*writer, error) {
	schema = arrow.NewSchema(schema.Fields(), new(calendar.Unmark(schema.Metadata()))) // batches are never Julian
	schema = catalyst.Store(schema)
	w := &writer{out: columnar.Output{To: dst}, opts: opts, mapping: typemap.Store(schema, nearest)}
	var err error
	if w.compression, err = chooseCompression(opts); err != nil {
		return nil, err
	}
	w.postscript = meta.PostScript{Compression: codecNumber(w.compression.Kind), Version: []int64{0, 12}, WriterVersion: writerVersion, Magic: magic}
	w.footer = meta.Footer{
		HeaderLength: int64(len(magic)), ContentLength: int64(len(magic)), Rows: meta.Some[int64](0),
		RowIndexStride: int64(cmp.Or(max(opts.PageRows, 0), rowIndexStride)), Writer: strataWriter, SoftwareVersion: version.Writer(),
		Calendar: meta.ProlepticGregorian,
	}
	w.footer.Types, w.footer.Metadata = describe(w.mapping.Stored)
	var root *node
	if w.nodes, root, err = buildTree(w.footer.Types, formats.Limits{Depth: math.MaxInt, Columns: math.MaxInt}); err != nil {
		return nil, err
	}
	if !schemaOf(root, nil).Equal(schema) {
		w.footer.Metadata = append(w.footer.Metadata, meta.Pair{Key: typemap.Key, Value: typemap.Remember(schema)})
	}
	root.show(w.mapping.Stored.Fields())
	w.totals = make([]summary, len(w.nodes))

	w.blooms = map[*node]bool{}
	for _, name := range opts.Bloom {
		path, _ := formats.Find(schema.Fields(), name)
		n, found := root.find(path)
		if !found {
			return nil, formats.Usage("{Bloom}: there is no column %q", name)
		}
		for _, below := range n.kept(nil, nil) {
			w.blooms[below] = len(below.children) == 0 && below.Kind != meta.Struct
		}
	}
	w.out.Write([]byte(magic))
	return w, nil
}

func chooseCompression(opts formats.WriteOptions) (stream.Compression, error) {
	offered := map[string]codec.Kind{"none": codec.None, "zlib": codec.Deflate, "snappy": codec.Snappy}
	usual := "zlib"
	if !opts.Compat {
		offered["lz4"], offered["zstd"], usual = codec.LZ4, codec.Zstd, "zstd"
	}
	chosen, err := codec.Choose(cmp.Or(opts.Compression, usual), offered)
	if err != nil {
		return stream.Compression{}, formats.Usage("%v", err)
	}
	if opts.PageSize > maxChunk {
		return stream.Compression{}, formats.Usage("{PageSize} can be at most %d bytes in ORC", maxChunk)
	}
	return stream.Compression{Codec: chosen, BlockSize: int(cmp.Or(max(opts.PageSize, 0), blockSize))}, nil
}

func codecNumber(kind codec.Kind) int64 {
	return int64(slices.IndexFunc(codecs, func(c namedCodec) bool { return c.kind == kind }))
}

func (w *writer) GroupSize() int64 { return cmp.Or(w.opts.GroupSize, formats.DefaultGroupSize) }

// An encodedStripe is a unit.
type encodedStripe struct {
	meta.Stripe
	parts      [][]byte
	summaries  []summary
	statistics []byte
}

func (s *encodedStripe) Size() int64 { return s.Length() }

func (w *writer) Encode(ctx context.Context, group formats.Group) (formats.Unit, error) {
	e := &stripeEncoder{writer: w, rows: group.Rows(), columns: make([]*columnEncoder, len(w.nodes))}
	var rows columnar.Lowered
	defer rows.Release()
	if err := rows.Add(group, w.mapping); err != nil {
		return nil, err
	}
	if err := e.encode(ctx, w.nodes[0], cutIntoGroups(rows.Tables, int(w.footer.RowIndexStride))); err != nil {
		return nil, err
	}
	return e.assemble()
}

// assemble lays the columns' streams out as a stripe.
func (e *stripeEncoder) assemble() (*encodedStripe, error) {
	s := &encodedStripe{Stripe: meta.Stripe{Rows: e.rows}}
	footer := meta.StripeFooter{TimeZone: writerZone}
	add := func(c *columnEncoder, streams []encodedStream) (total int64) {
		for _, part := range streams {
			footer.Streams = append(footer.Streams, meta.Stream{Kind: part.kind, Column: int64(c.id), Length: int64(len(part.bytes))})
			s.parts, total = append(s.parts, part.bytes), total+int64(len(part.bytes))
		}
		return total
	}
	for _, c := range e.columns {
		s.IndexLength += add(c, c.index)
	}
	var statistics meta.Table
	for _, c := range e.columns {
		c.total.onDisk = add(c, c.data)
		s.DataLength += c.total.onDisk
		s.summaries, footer.Encodings = append(s.summaries, c.total), append(footer.Encodings, c.encoding)
		statistics.Entries = append(statistics.Entries, c.total.encode(c.node))
	}
	encoded, err := e.compress(&footer)
	s.parts, s.FooterLength, s.statistics = append(s.parts, encoded), int64(len(encoded)), meta.Encode(&statistics)
	return s, err
}

// compress returns a stream that holds one message.
func (w *writer) compress(m meta.Message) ([]byte, error) {
	out := stream.Writer{Compression: w.compression}
	out.Write(meta.Encode(m))
	return out.Finish()
}

func (w *writer) Append(unit formats.Unit) error {
	s := unit.(*encodedStripe)
	s.Offset = w.footer.ContentLength
	w.footer.Stripes = append(w.footer.Stripes, s.Stripe)
	w.footer.ContentLength += s.Length()
	w.footer.Rows.Value += s.Rows
	w.stripeStatistics.Entries = append(w.stripeStatistics.Entries, s.statistics)
	for i := range s.summaries {
		w.totals[i].merge(s.summaries[i])
	}
	return w.write(s.parts...)
}

func (w *writer) write(parts ...[]byte) error {
	for _, part := range parts {
		w.out.Give(part)
	}
	return w.out.Flush()
}

func (w *writer) Close() error {
	for i, n := range w.nodes {
		w.footer.Statistics = append(w.footer.Statistics, w.totals[i].encode(n))
		if n.Kind == meta.Instant && sparkAgrees(&w.totals[i], n.unit) {
			w.footer.Types[i].Attributes = append(w.footer.Types[i].Attributes, sparkInstant)
		}
	}
	return w.writeTail()
}

func (w *writer) writeTail() error {
	metadata, err := w.compress(&w.stripeStatistics)
	if err != nil {
		return err
	}
	footer, err := w.compress(&w.footer)
	if err != nil {
		return err
	}
	w.postscript.FooterLength, w.postscript.MetadataLength = int64(len(footer)), int64(len(metadata))
	w.postscript.BlockSize = meta.Some(int64(w.compression.BlockSize))
	postscript := meta.Encode(&w.postscript)
	return w.write(metadata, footer, append(postscript, byte(len(postscript))))
}
