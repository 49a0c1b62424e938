package parquet

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/render"
	"github.com/strata/strata/internal/types"
)

// pageDepth is where pages lie in a layout: below row groups and column chunks.
const pageDepth = 3

// Layout reads nothing but page headers, and those only if they are asked for, and the headers
// of bloom filters whose length the footer lacks.
func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	size := f.src.Size()
	root := &formats.Node{Kind: "file", Length: size}
	root.With("writer", f.footer.CreatedBy).With("version", f.footer.Version).With("rows", f.rows)
	root.Add("header", 0, int64(len(magic))).With("magic", magic)
	f.describeFooter(root.Add("footer", f.footerAt, size-trailerSize-f.footerAt))
	root.Add("footer-length", size-trailerSize, 4).With("value", size-trailerSize-f.footerAt)
	root.Add("magic", size-4, 4).With("magic", magic)

	var first error
	for i := range f.footer.RowGroups {
		first = cmp.Or(first, ctx.Err())
		if ctx.Err() == nil {
			first = cmp.Or(first, f.rowGroup(i).addLayout(root, depth < 0 || depth >= pageDepth))
		}
	}
	untangle(root)
	gatherIndexes(root)
	return root.Complete(depth), first
}

func (f *file) describeFooter(n *formats.Node) {
	keys, values := []string{}, []string{}
	for _, entry := range f.footer.KeyValues {
		keys, values = append(keys, entry.Key), append(values, entry.Value)
	}
	n.With("row_groups", len(f.footer.RowGroups)).With("columns", len(f.leaves))
	n.With("metadata_keys", keys).With("metadata_values", values)
}

func (g *rowGroup) addLayout(root *formats.Node, withPages bool) (first error) {
	extent := g.Extent()
	group := root.Add(extent.Kind, extent.Offset, extent.Length).With("index", g.index).With("rows", g.Rows)
	for _, l := range g.file.leaves {
		c, err := g.chunk(l)
		if err == nil {
			n := c.describe(group.Add("column-chunk", c.start, c.size()))
			if err = c.addIndexes(root, group); err == nil && withPages {
				err = c.addPages(n)
			}
			group.Length = max(group.Length, n.Offset+n.Length-group.Offset)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (c *chunk) describe(n *formats.Node) *formats.Node {
	var encodings []string
	for _, e := range c.Column.Encodings {
		encodings = append(encodings, e.String())
	}
	n.With("column", c.leaf.name()).With("type", types.Name(c.leaf.logical)).With("physical_type", c.leaf.physical.String())
	n.With("codec", strings.ToLower(c.Column.Codec.String())).With("encodings", encodings)
	n.With("values", c.Column.Values).With("uncompressed", c.Column.UncompressedSize)

	trusted, stated := c.statistics(), meta.Or(c.Column.Statistics, meta.Statistics{})
	if trusted.NullsKnown {
		n.With("nulls", trusted.Nulls)
	}
	if stated.NaNs != nil {
		n.With("nans", *stated.NaNs)
	}
	if !c.group.file.knowsOrder(c.leaf) || stated.Min == nil && stated.Max == nil {
		stated.Min, stated.Max = stated.SignedMin, stated.SignedMax
	}
	if trusted.Min != nil {
		n.With("min", c.leaf.show(stated.Min))
	}
	if trusted.Max != nil {
		n.With("max", c.leaf.show(stated.Max))
	}
	switch {
	case trusted.Min != nil || trusted.Max != nil:
		return n.With("bounds", "trusted")
	case stated.Min != nil || stated.Max != nil:
		return n.With("bounds", "untrusted")
	}
	return n.With("bounds", "absent")
}

// show prints a bound as a value of the column's type, or failing that as bytes.
func (l *leaf) show(plain []byte) string {
	physical := encoding.NewBuffer(l.physical, l.width)
	physical.Len, physical.Values, physical.Offsets = 1, plain, []int32{0, int32(len(plain))}
	page := encoding.AppendPlain(nil, physical)
	decoder, err := encoding.NewDecoder(meta.Plain, l.physical, l.width, page)
	value := column.New(l.logical)
	if err != nil || l.logicalDecoder(decoder).Read(value, 1) != nil {
		return strconv.Quote(string(plain))
	}
	view := column.ViewOf(value.Finish())
	return string(render.Text(&view)(nil, 0))
}

// addIndexes adds the chunk's page index and bloom filter, which may lie between chunks or beyond.
func (c *chunk) addIndexes(root, group *formats.Node) error {
	add := func(kind string, offset *int64, length int64) {
		if offset == nil || !c.group.file.holds(*offset, length) {
			return
		}
		parent := root
		if *offset >= group.Offset && *offset < group.Offset+group.Length {
			parent = group
		}
		parent.Add(kind, *offset, length).With("column", c.leaf.name()).With("row_group", c.group.index)
	}
	add("column-index", c.ColumnIndexOffset, int64(meta.Or(c.ColumnIndexLength, 0)))
	add("offset-index", c.OffsetIndexOffset, int64(meta.Or(c.OffsetIndexLength, 0)))
	if c.Column.BloomLength != nil {
		add("bloom-filter", c.Column.BloomOffset, int64(*c.Column.BloomLength))
		return nil
	}
	bits, err := c.bloomBits()
	add("bloom-filter", c.Column.BloomOffset, bits.end-meta.Or(c.Column.BloomOffset, 0))
	return c.wrap(err)
}

func (c *chunk) addPages(parent *formats.Node) error {
	pages := &pageStream{file: c.group.file, span: c.span}
	defer pages.free()
	for unseen := c.Column.Values; !pages.done() && (unseen > 0 || pages.start == c.start); {
		p, err := pages.header()
		if err != nil {
			return c.wrapPage(pages.start, err)
		}
		pages.pass(p)
		n := parent.Add("page", p.start, p.size())
		n.With("type", p.Type.String()).With("encoding", p.encoding().String()).With("values", p.values())
		n.With("header", p.headerSize).With("uncompressed", p.UncompressedSize).With("checksum", p.CRC != nil)
		if p.Type == meta.DataPageV2 {
			n.With("rows", p.DataV2.Rows).With("nulls", p.DataV2.Nulls)
		}
		if p.Type != meta.DictionaryPage {
			unseen -= int64(p.values())
		}
		parent.Length = max(parent.Length, p.end-parent.Offset)
	}
	return nil
}

// untangle sorts the tree, and clips whatever claims bytes of its neighbour or beyond its parent.
func untangle(n *formats.Node) {
	slices.SortStableFunc(n.Children, func(a, b *formats.Node) int { return cmp.Compare(a.Offset, b.Offset) })
	covered := n.Offset
	for _, child := range n.Children {
		end := min(child.Offset+child.Length, n.Offset+n.Length)
		child.Offset = max(child.Offset, covered)
		child.Length = end - child.Offset
		covered = max(covered, end)
		untangle(child)
	}
	n.Children = slices.DeleteFunc(n.Children, func(child *formats.Node) bool { return child.Length <= 0 })
}

// gatherIndexes puts each stretch of column and offset indexes under one node.
func gatherIndexes(root *formats.Node) {
	children := root.Children
	root.Children = nil
	var stretch *formats.Node
	for _, child := range children {
		if child.Kind != "column-index" && child.Kind != "offset-index" {
			root.Children, stretch = append(root.Children, child), nil
			continue
		}
		if stretch == nil {
			stretch = root.Add("page-index", child.Offset, 0)
		}
		stretch.Children = append(stretch.Children, child)
		stretch.Length = child.Offset + child.Length - stretch.Offset
	}
}
