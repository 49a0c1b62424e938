package avro

import (
	"cmp"
	"context"
	"encoding/hex"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/avro/internal/schema"
	"github.com/strata/strata/internal/codec"
)

// blocksAtOnce is how many blocks one level of a layout maps. Only the chain of their heads leads
// to the next, so the others wait under one node.
const blocksAtOnce = 10_000

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	root := &formats.Node{Kind: "file", Length: f.src.Size()}
	head := root.Add("header", 0, f.size).With("codec", codecNames[f.codec])
	head.Add("magic", 0, int64(len(magic)))
	metadata := formats.MetadataTable(f.metadata)
	metadata.Rows = append([][]any{{codecKey, codecNames[f.codec]}}, metadata.Rows...)
	head.Add("metadata", int64(len(magic)), f.size-int64(len(magic))-markerSize).With("schema", f.schema).With("metadata", metadata)
	head.Add("sync", f.size-markerSize, markerSize).With("marker", hex.EncodeToString(f.marker[:]))
	return root.Later(f.addBlocks(block{offset: f.size}, 0)).Expand(ctx, depth)
}

func (f *file) addBlocks(first block, rowsBefore int64) func(context.Context, *formats.Node) error {
	return func(ctx context.Context, parent *formats.Node) error {
		row := rowsBefore
		for b, err := range f.blocks(&window{src: f.src}, first, f.src.Size()) {
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			if b.index == first.index+blocksAtOnce {
				rest := parent.Add("more-blocks", b.offset, f.src.Size()-b.offset).With("first", b.index)
				rest.Holding(&formats.Contents{Group: formats.Unknown}).Later(f.addBlocks(b, row))
				break
			}
			contents := &formats.Contents{Group: b.index, Rows: formats.Range{From: row, To: row + b.rows}, Read: f.blockReader(b)}
			node := parent.Add("block", b.offset, b.end()-b.offset).With("index", b.index).With("rows", b.rows).Holding(contents)
			node.Add("block-header", b.offset, b.data-b.offset)
			node.Add("data", b.data, b.size).Holding(contents)
			node.Add("sync", b.data+b.size, markerSize)
			row += b.rows
		}
		return nil
	}
}

func (f *file) blockReader(b block) func(context.Context, func(arrow.RecordBatch) error) error {
	return func(ctx context.Context, yield func(arrow.RecordBatch) error) error {
		w := &window{src: f.src}
		defer w.free()
		r := newReader(f, w, nil, yield)
		defer r.free()
		if err := r.readBlock(ctx, b); err != nil {
			return err
		}
		return r.flush()
	}
}

func (f *file) Survey() formats.Survey {
	const usualBlock = 64 << 10
	s := formats.Survey{Writer: f.writer, Codec: codecNames[f.codec], Metadata: f.metadata, GroupKind: "block", GroupSize: usualBlock}
	if f.codec == codec.None {
		s.Codec = formats.NoCodec
	}
	if name := f.table.Node.Name; name != "" {
		s.Facts = append(s.Facts, formats.Detail{Name: "record", Value: name})
	}
	s.Facts = append(s.Facts, formats.Detail{Name: "sync_marker", Value: hex.EncodeToString(f.marker[:])})
	s.Columns = appendColumns(nil, f.table, nil)
	s.Groups = func(ctx context.Context, _ formats.Effort) iter.Seq2[formats.StoredGroup, error] {
		return func(yield func(formats.StoredGroup, error) bool) {
			for b, err := range f.allBlocks() {
				var group formats.StoredGroup
				if err == nil {
					group.Extent = formats.Extent{Kind: "block", Index: b.index, Offset: b.offset, Length: b.end() - b.offset, Rows: b.rows}
				}
				if !yield(group, cmp.Or(err, ctx.Err())) {
					return
				}
			}
		}
	}
	return s
}

func appendColumns(list []formats.StoredColumn, parent *schema.Column, above formats.Path) []formats.StoredColumn {
	for i, c := range parent.Children {
		stored := formats.StoredColumn{Path: slices.Concat(above, formats.Path{i}), Physical: c.Node.Kind.String()}
		if c.Node.Logical != "" {
			stored.Physical += " (" + c.Node.Logical + ")"
		}
		list = appendColumns(append(list, stored), c, stored.Path)
	}
	return list
}
