package ipc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/ipcmeta"
	"github.com/strata/strata/internal/codec"
)

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	root := &formats.Node{Kind: "file", Length: f.src.Size()}
	if depth == 0 {
		return root, nil
	}
	x, err := f.index()
	describe := func(kind string, at block, fields []*field) *formats.Node {
		node := root.Add(kind, at.offset, at.length())
		if depth != 1 && err == nil {
			if err = cmp.Or(ctx.Err(), f.describeBody(node, at, fields)); err != nil {
				err = fmt.Errorf("the message at offset %d: %w", at.offset, err)
			}
		}
		return node
	}
	for id, all := range x.dictionaries {
		for i, d := range all {
			describe("dictionary", d.block, []*field{d.values}).With("id", id).With("column", d.values.name).With("delta", d.base != i)
		}
	}
	for _, s := range x.batches {
		describe(batchKind, s.block, f.fields).With("index", s.index).With("rows", s.rows)
	}
	if f.isStream() {
		root.Add("schema", 0, f.schemaMessage.length())
		if x.endMarker != (block{}) {
			root.Add("end-of-stream", x.endMarker.offset, x.endMarker.length())
		}
	} else {
		f.describeFraming(root)
	}
	return root.Complete(depth), err
}

// describeFraming adds what a file has besides its listed messages. Nothing refers to the schema
// and the end marker of the stream within, and not every writer frames them as it should.
func (f *file) describeFraming(root *formats.Node) {
	first, end := f.footer.offset, int64(len(header))
	for _, node := range root.Children {
		first, end = min(first, node.Offset), max(end, node.Offset+node.Length)
	}
	root.Add("header", 0, int64(len(header)))
	if m, err := f.readMessage(int64(len(header))); err == nil && m.kind == ipcmeta.SchemaMessage && m.end() <= first {
		root.Add("schema", m.offset, m.length())
		end = max(end, m.end())
	}
	if m, err := f.readMessage(end); errors.Is(err, errEndOfStream) && m.end() <= f.footer.offset {
		root.Add("end-of-stream", end, m.length())
	}
	root.Add("footer", f.footer.offset, f.footer.length())
	root.Add("trailer", f.footer.end(), trailerSize)
}

func (f *file) describeBody(node *formats.Node, at block, fields []*field) error {
	b, err := f.readBody(at, fields)
	if err != nil {
		return err
	}
	if b.codec != codec.None {
		node.With("compression", b.codec.String())
	}
	node.Add("metadata", at.offset, int64(at.metadata))
	slices.SortStableFunc(b.buffers, func(a, b *buffer) int { return cmp.Compare(a.offset, b.offset) })
	var covered int64
	for _, buffer := range b.buffers {
		if buffer.length > 0 && buffer.offset >= covered { // arrays may share their bytes
			node.Add("buffer", buffer.offset, int64(buffer.length)).With("column", buffer.owner.name).With("holds", buffer.role)
			covered = buffer.offset + int64(buffer.length)
		}
	}
	return nil
}
