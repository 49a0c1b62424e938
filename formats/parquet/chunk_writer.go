package parquet

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/formats/parquet/internal/thrift"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

var errPageTooLarge = errors.New("a row takes more than the 2 GiB that a Parquet page holds")

// An encodedChunk is ready to be appended.
type encodedChunk struct {
	column     *meta.Column
	dictionary blocks
	data       blocks
	locations  []meta.PageLocation // from the first data page
	index      []byte
	bloom      []byte
}

// A chunkWriter encodes one leaf of a group, a page at a time so that each stays in cache.
type chunkWriter struct {
	pageBuffer
	pageSize   int64
	pageRows   int
	compressor codec.Adaptive
	dictionary dictionaryBuilder

	// Pages of only nulls wait for the first value to decide on a dictionary. An empty one will not do:
	// fastparquet loses its place after a page of no bytes.
	undecided []nullPage

	done              encodedChunk
	rowsDone, written int64
	summaries         []summary
	hashes            []uint64
	header            []byte
	plain, stored     []byte // the page before and after compression
}

// A pageShape is the counts that a data page's header gives, and the bytes that its levels take.
type pageShape struct {
	rows, count, nulls  int // count is of levels
	repetitions, levels int
}

// A nullPage has levels, and no values.
type nullPage struct {
	pageShape
	encoded []byte
}

func (w *writer) newChunkWriter(r *columnPath, groupRows int64) *chunkWriter {
	return &chunkWriter{
		pageBuffer: pageBuffer{columnPath: r, version2: w.opts.ParquetVersion == 2, values: encoding.NewBuffer(r.physical, r.width)},
		pageSize:   w.opts.PageSize,
		pageRows:   w.opts.PageRows,
		compressor: codec.Adaptive{Codec: w.codec},
		dictionary: newDictionaryBuilder(r, groupRows),
		done:       encodedChunk{column: &meta.Column{Type: r.physical, Path: r.path, Codec: writtenCodecs[w.codec.Kind]}},
	}
}

// addSegments encodes all but the rows of a page that may still grow.
func (c *chunkWriter) addSegments(ctx context.Context, segments []segment) error {
	defer c.freeScratch()
	for i := range segments {
		if err := cmp.Or(ctx.Err(), c.addSegment(&segments[i])); err != nil {
			return err
		}
	}
	return nil
}

// freeScratch gives up what holds nothing between pages, for the next column to find in cache.
func (c *chunkWriter) freeScratch() {
	pool.Put(c.plain)
	pool.Put(c.stored)
	c.plain, c.stored = nil, nil
}

func (c *chunkWriter) free() {
	c.pageBuffer.free()
	c.dictionary.free()
	c.freeScratch()
	pool.Put(c.hashes)
}

// addSegment joins segments while they fit a page, unless integers would lose their deltas by it.
func (c *chunkWriter) addSegment(s *segment) error {
	if c.isFullFor(s.rows) || c.size+s.sizeIn(c.columnPath) > c.pageSize {
		if err := c.flush(); err != nil {
			return err
		}
	}
	c.joined = c.rows > 0
	for _, p := range s.slices {
		if err := c.add(p.table, p.from, p.to); err != nil {
			return err
		}
	}
	if c.isFullFor(1) { // while it is in cache
		return c.flush()
	}
	return nil
}

// isFullFor says whether the page should end before so many more rows.
func (c *chunkWriter) isFullFor(rows int) bool {
	worthDeltas := (c.physical == meta.Int32 || c.physical == meta.Int64) && c.allowsDeltas() && c.rows >= leastSample
	isSparse := c.values.Len > 0 && c.values.Len < min(leastPageValues, c.rows/2) && c.rows < 8*c.pageRows
	return worthDeltas || c.rows+rows > c.pageRows && !isSparse
}

// flush encodes the buffered rows as a data page.
func (c *chunkWriter) flush() error {
	if c.rows == 0 {
		return nil
	}
	if c.size > math.MaxInt32 {
		return errPageTooLarge
	}
	defer c.reset()
	if c.values.Len == 0 && c.dictionary.isEmpty() {
		shape := c.encodeLevels()
		c.undecided = append(c.undecided, nullPage{shape, bytes.Clone(c.plain)})
		return nil
	}
	coded := c.dictionary.intern(&c.pageBuffer, c.compressor.Codec)
	if err := c.writeUndecided(coded); err != nil {
		return err
	}
	shape := c.encodeLevels()
	how, distinct := c.encodeValues(coded)
	c.compressor.Hints = c.hints(how)
	return c.writePage(shape, how, c.summarize(distinct))
}

// encodeLevels starts a page with the buffered levels.
func (c *chunkWriter) encodeLevels() pageShape {
	c.plain = c.appendLevels(c.plain[:0], c.rep, c.lists)
	repetitions := len(c.plain)
	c.plain = c.appendLevels(c.plain, c.def, c.defined)
	return pageShape{c.rows, c.count, c.count - c.values.Len, repetitions, len(c.plain)}
}

func (c *chunkWriter) writeUndecided(coded bool) error {
	for _, p := range c.undecided {
		how := meta.Plain
		c.plain = append(pool.Grow(c.plain[:0], len(p.encoded)+1), p.encoded...)
		if coded {
			c.plain, how = append(c.plain, 1), c.dictionaryEncoding() // the width of the indexes
		}
		if err := c.writePage(p.pageShape, how, summary{}); err != nil {
			return err
		}
	}
	c.undecided = nil
	return nil
}

// writePage compresses the page in plain, and adds it to the chunk.
func (c *chunkWriter) writePage(p pageShape, how meta.Encoding, s summary) error {
	var (
		header meta.PageHeader
		err    error
	)
	if c.compressesLevels() {
		header.Type, header.Data = meta.DataPage, &meta.DataHeader{
			Values: int32(p.count), Encoding: how, DefinitionEncoding: meta.RLE, RepetitionEncoding: meta.RLE,
		}
		c.compressor.Hints.Head = p.levels
		if c.compressor.Codec.Kind != codec.None {
			c.stored, err = c.compressWhole()
		}
	} else {
		header.Type, header.DataV2 = meta.DataPageV2, &meta.DataHeaderV2{
			Values: int32(p.count), Nulls: int32(p.nulls), Rows: int32(p.rows), Encoding: how,
			DefinitionSize: int32(p.levels - p.repetitions), RepetitionSize: int32(p.repetitions), Compressed: new(bool),
		}
		c.stored = append(pool.Grow(c.stored[:0], p.levels), c.plain[:p.levels]...)
		c.stored, *header.DataV2.Compressed, err = c.compressor.Compress(c.stored, c.plain[p.levels:])
	}
	if err != nil {
		return err
	}
	body := c.stored
	if c.compressor.Codec.Kind == codec.None || !c.compressesLevels() && !*header.DataV2.Compressed {
		body = c.plain
	}
	size, err := c.seal(&c.done.data, &header, body, how)
	if err != nil {
		return err
	}
	c.done.locations = append(c.done.locations, meta.PageLocation{Offset: c.written, Size: int32(size), FirstRow: c.rowsDone})
	c.done.column.Values += int64(p.count)
	c.written, c.rowsDone = c.written+int64(size), c.rowsDone+int64(p.rows)

	s.values, s.nulls = int64(p.count-p.nulls), int64(p.nulls)
	c.summaries = append(c.summaries, s)
	return nil
}

// compressWhole compresses a page of version 1. In a file of version 2 those are mostly levels,
// which always repay the full effort.
func (c *chunkWriter) compressWhole() ([]byte, error) {
	if c.version2 {
		return c.compressor.Codec.Compress(c.stored[:0], c.plain)
	}
	return c.compressor.CompressAlways(c.stored[:0], c.plain)
}

// encodeValues appends the buffered values to the page. It also returns values with the same bounds.
func (c *chunkWriter) encodeValues(coded bool) (meta.Encoding, *column.Buffer) {
	if coded {
		c.plain = c.dictionary.appendIndexes(c.plain, c.compressor.CodesBytes())
		return c.dictionaryEncoding(), c.dictionary.used(&c.pageBuffer)
	}
	c.addToBloom(c.values)
	var how meta.Encoding
	c.plain, how = c.appendDirect(c.plain)
	return how, c.values
}

func (c *chunkWriter) dictionaryEncoding() meta.Encoding {
	if c.version2 {
		return meta.RLEDictionary
	}
	return meta.PlainDictionary
}

func (c *chunkWriter) addToBloom(values *column.Buffer) {
	if !c.bloom {
		return
	}
	c.hashes = pool.Grow(c.hashes, values.Len)
	for i := range values.Len {
		c.hashes = append(c.hashes, xxhash.Sum64(columnar.At(values, i)))
	}
}

// seal adds a header and the stored form of the page to some blocks, and counts them in the chunk's metadata.
func (c *chunkWriter) seal(to *blocks, header *meta.PageHeader, body []byte, how meta.Encoding) (size int, _ error) {
	if max(len(c.plain), len(body)) > math.MaxInt32-headerGuess {
		return 0, errPageTooLarge
	}
	header.UncompressedSize, header.CompressedSize = int32(len(c.plain)), int32(len(body))
	header.CRC = new(int32(crc32.ChecksumIEEE(body)))
	c.header = thrift.Append(c.header[:0], header)
	size = len(c.header) + len(body)
	to.add(c.header, body)

	m := c.done.column
	m.CompressedSize += int64(size)
	m.UncompressedSize += int64(len(c.header) + len(c.plain))
	i := slices.IndexFunc(m.EncodingStats, func(s meta.EncodingCount) bool { return s.PageType == header.Type && s.Encoding == how })
	if i < 0 {
		i, m.EncodingStats = len(m.EncodingStats), append(m.EncodingStats, meta.EncodingCount{PageType: header.Type, Encoding: how})
	}
	m.EncodingStats[i].Count++
	return size, nil
}

// finish adds the last pages, the dictionary, the statistics and the indexes.
func (c *chunkWriter) finish() (err error) {
	if err := cmp.Or(c.flush(), c.writeUndecided(false)); err != nil {
		return err
	}
	if entries := c.dictionary.entries(); entries != nil {
		c.addToBloom(entries)
		header := &meta.PageHeader{Type: meta.DictionaryPage, Dictionary: &meta.DictionaryHeader{Values: int32(entries.Len)}}
		if !c.version2 {
			header.Dictionary.Encoding = meta.PlainDictionary
		}
		c.plain = encoding.AppendPlain(c.plain[:0], entries)
		if c.stored, err = c.compressor.Codec.Compress(c.stored[:0], c.plain); err != nil {
			return err
		}
		if _, err = c.seal(&c.done.dictionary, header, c.stored, header.Dictionary.Encoding); err != nil {
			return err
		}
	}
	m := c.done.column
	m.Encodings = []meta.Encoding{meta.RLE}
	for _, pages := range m.EncodingStats {
		m.Encodings = append(m.Encodings, pages.Encoding)
	}
	slices.Sort(m.Encodings)
	m.Encodings, m.Statistics = slices.Compact(m.Encodings), c.chunkStatistics(c.summaries)
	if index := c.columnIndex(c.summaries); index != nil {
		c.done.index = thrift.Append(nil, index)
	}
	if c.bloom {
		c.done.bloom = appendBloom(nil, c.hashes)
	}
	return nil
}
