package avro

import (
	"cmp"
	"context"
	"encoding/hex"

	"github.com/strata/strata/formats"
)

func (f *file) Layout(ctx context.Context, depth int) (*formats.Node, error) {
	root := &formats.Node{Kind: "file", Length: f.src.Size()}
	head := root.Add("header", 0, f.size).With("codec", codecNames[f.codec])
	head.Add("magic", 0, int64(len(magic)))
	metadata := head.Add("metadata", int64(len(magic)), f.size-int64(len(magic))-markerSize)
	metadata.With("keys", append([]string{schemaKey, codecKey}, f.metadata.Keys()...))
	head.Add("sync", f.size-markerSize, markerSize).With("marker", hex.EncodeToString(f.marker[:]))
	if depth == 0 {
		return root.Complete(depth), nil
	}
	for b, err := range f.allBlocks() {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return root.Complete(depth), err
		}
		node := root.Add("block", b.offset, b.end()-b.offset).With("index", b.index).With("rows", b.rows)
		node.Add("block-header", b.offset, b.data-b.offset)
		node.Add("data", b.data, b.size)
		node.Add("sync", b.data+b.size, markerSize)
	}
	return root.Complete(depth), nil
}
