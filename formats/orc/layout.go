package orc

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

// The levels of a layout below the stripes. Only chunks take more to map than footers and metadata.
const (
	sectionDepth = 2 // index, data and footer
	streamDepth  = 3
	chunkDepth   = 4
)

func reaches(depth, level int) bool { return depth < 0 || depth >= level }

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	size, ps := f.src.Size(), &f.postscript
	codecName, postscriptAt := codecs[ps.Compression].name, f.footerAt+ps.FooterLength
	root := &formats.Node{Kind: "file", Length: size}
	root.With("writer", f.writer.String()).With("version", f.version()).With("rows", f.Rows()).With("codec", codecName)
	root.Add("header", 0, int64(len(magic))).With("magic", magic)
	f.describeFooter(root.Add("footer", f.footerAt, ps.FooterLength))
	root.Add("postscript", postscriptAt, size-1-postscriptAt).
		With("codec", codecName).With("block_size", f.compression.BlockSize).With("version", f.version()).
		With("writer_version", ps.WriterVersion).With("footer_length", ps.FooterLength).With("metadata_length", ps.MetadataLength)
	root.Add("postscript-length", size-1, 1).With("value", size-1-postscriptAt)

	var first error
	if ps.MetadataLength > 0 {
		root.Add("metadata", f.metadataAt(), ps.MetadataLength)
		if reaches(depth, sectionDepth) && f.stripeStatistics() == nil {
			first = parse(f.stream("metadata", f.metadataAt(), ps.MetadataLength), new(meta.Table))
		}
	}
	for i := range f.footer.Stripes {
		s := f.stripe(i)
		n := root.Add("stripe", s.Offset, s.Length()).With("index", i).With("rows", s.Stripe.Rows)
		if first = cmp.Or(first, ctx.Err()); ctx.Err() == nil && reaches(depth, sectionDepth) {
			first = cmp.Or(first, s.blame(s.addSections(n, depth)))
		}
	}
	return root.Complete(depth), first
}

func (f *file) describeFooter(n *formats.Node) {
	keys, values := []string{}, []string{}
	for _, pair := range f.footer.Metadata {
		keys, values = append(keys, pair.Key), append(values, pair.Value)
	}
	n.With("stripes", len(f.footer.Stripes)).With("row_index_stride", f.footer.RowIndexStride)
	n.With("metadata_keys", keys).With("metadata_values", values)
	f.describeColumns(n, f.footer.Statistics)
}

// describeColumns adds the statistics that a file states, trusted or not, with an element per column.
func (f *file) describeColumns(n *formats.Node, statistics [][]byte) {
	if len(statistics) != len(f.nodes) {
		return
	}
	var names []string
	var table statisticsTable
	for i, column := range f.nodes {
		names = append(names, column.path())
		table.add(column, statistics[i])
	}
	table.describe(n.With("columns", names))
}

func (s *stripe) addSections(n *formats.Node, depth int) error {
	s.describeColumns(n, s.statistics())
	index, data := n.Add("index", s.Offset, s.IndexLength), n.Add("data", s.Offset+s.IndexLength, s.DataLength)
	footer := n.Add("footer", data.Offset+data.Length, s.FooterLength)
	d, err := s.directory()
	if err != nil {
		return err
	}
	var encodings []string
	for _, encoding := range d.Encodings {
		encodings = append(encodings, encoding.Kind.String())
	}
	footer.With("streams", len(d.places)).With("encodings", encodings).With("time_zone", d.TimeZone)

	for _, p := range d.places {
		section := data
		if p.offset < data.Offset {
			// The directory decides, should it disagree about where the index ends.
			section, data.Offset = index, max(data.Offset, p.offset+p.Length)
			index.Length, data.Length = data.Offset-index.Offset, footer.Offset-data.Offset
		}
		if reaches(depth, streamDepth) {
			err = cmp.Or(err, s.describeStream(section.Add("stream", p.offset, p.Length), d, p, depth))
		}
	}
	return err
}

func (s *stripe) describeStream(n *formats.Node, d *directory, p place, depth int) error {
	n.With("stream", p.Kind.String())
	if p.Column < 0 || p.Column >= int64(len(s.nodes)) || p.Kind < 0 || p.Kind > meta.BloomUTF8 {
		return nil // encrypted, or from the future
	}
	column, encoding := s.nodes[p.Column], d.Encodings[p.Column]
	n.With("column", column.path()).With("column_id", p.Column).With("type", column.typeName()).With("encoding", encoding.Kind.String())
	if encoding.Kind.HasDictionary() {
		n.With("dictionary_size", encoding.DictionarySize.Value)
	}
	if !reaches(depth, chunkDepth) {
		return nil
	}
	chunks, err := s.stream(p.Kind.String()+" stream", p.offset, p.Length).Chunks()
	decoded := p.Length
	for _, chunk := range chunks {
		n.Add("block", chunk.Offset, chunk.Length).With("uncompressed", chunk.Decoded)
		decoded += int64(chunk.Decoded) - chunk.Length
	}
	if err != nil {
		return column.blame(err)
	}
	if n.With("uncompressed", decoded); p.Kind != meta.Index {
		return nil
	}
	var index meta.RowIndex
	err = parse(s.stream("ROW_INDEX stream", p.offset, p.Length), &index)
	var positions []string
	var table statisticsTable
	for _, entry := range index.Entries {
		positions = append(positions, strings.Trim(fmt.Sprint(entry.Positions), "[]"))
		table.add(column, entry.Statistics)
	}
	table.describe(n.With("positions", positions))
	return column.blame(err)
}

func (n *node) typeName() string {
	if len(n.children) > 0 {
		return map[meta.Kind]string{meta.Struct: "struct", meta.List: "list", meta.Map: "map", meta.Union: "union"}[n.Kind]
	}
	if spelling, ok := bounded[n.Kind]; ok {
		return fmt.Sprintf(spelling, n.MaxLength.Value)
	}
	return types.Name(n.arrowType())
}

// A statisticsTable is statistics in rows. What a file does not state is empty, or Unknown.
type statisticsTable struct {
	values            []int64
	hasNull           []bool
	least, most, sums []string
}

func (t *statisticsTable) add(n *node, encoded []byte) {
	m := parseStatistics(encoded)
	if !m.Values.Set {
		m.Values.Value = formats.Unknown
	}
	least, most, sum := spellStatistics(n, &m)
	t.values, t.hasNull = append(t.values, m.Values.Value), append(t.hasNull, m.HasNull.Value || !m.HasNull.Set)
	t.least, t.most, t.sums = append(t.least, least), append(t.most, most), append(t.sums, sum)
}

func (t *statisticsTable) describe(n *formats.Node) {
	n.With("values", t.values).With("has_null", t.hasNull).With("min", t.least).With("max", t.most).With("sum", t.sums)
}

func spellStatistics(n *node, m *meta.Statistics) (least, most, sum string) {
	switch {
	case m.Integers != nil:
		return spellRange(m.Integers.Range, render.Int)
	case m.Dates != nil:
		return spellRange(m.Dates.Range, render.Date)
	case m.Doubles != nil:
		return spellRange(m.Doubles.Range, render.Float64)
	case m.Decimals != nil:
		return m.Decimals.Min.Value, m.Decimals.Max.Value, m.Decimals.Sum.Value
	case m.Strings != nil:
		s := m.Strings
		return cmp.Or(s.Min.Value, s.LowerBound.Value), cmp.Or(s.Max.Value, s.UpperBound.Value), spell(s.Bytes, render.Int)
	case m.Binaries != nil:
		return "", "", spell(m.Binaries.Bytes, render.Int)
	case m.Booleans != nil && len(m.Booleans.Trues) > 0 && m.Values.Value > 0:
		trues := m.Booleans.Trues[0]
		return strconv.FormatBool(trues == m.Values.Value), strconv.FormatBool(trues > 0), strconv.FormatInt(trues, 10)
	case m.Timestamps != nil:
		t, instant := m.Timestamps, n.Kind == meta.Instant
		return spellTimestamp(t.MinMillis, t.MinNanos, instant), spellTimestamp(t.MaxMillis, t.MaxNanos, instant), ""
	}
	return "", "", ""
}

func spellRange[T any](r meta.Range[T], as func([]byte, T) []byte) (least, most, sum string) {
	return spell(r.Min, as), spell(r.Max, as), spell(r.Sum, as)
}

func spell[T any](field meta.Optional[T], as func([]byte, T) []byte) string {
	if !field.Set {
		return ""
	}
	return string(as(nil, field.Value))
}

func spellTimestamp(millis, nanos meta.Optional[int64], instant bool) string {
	return spell(millis, func(dst []byte, ticks int64) []byte {
		if nanos.Set && momentOf(ticks, arrow.Millisecond).inRange(arrow.Nanosecond) {
			return render.Timestamp(dst, ticks*nanosPerMilli+nanos.Value-1, arrow.Nanosecond, instant)
		}
		return render.Timestamp(dst, ticks, arrow.Millisecond, instant)
	})
}
