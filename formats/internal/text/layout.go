package text

import "github.com/strata/strata/formats"

// Layout maps the file: a header and a body where offsets in the text are offsets in the file,
// and otherwise one block that only reads from its start.
func (b *Body) Layout() *formats.Node {
	in := b.Input
	root := &formats.Node{Kind: "file", Length: in.src.Size()}
	root.With("compression", in.compression.String()).With("splittable", in.seekable())
	var header int64
	if in.seekable() && in.bom+b.Start > 0 {
		header = in.bom + b.Start
		root.Add("header", 0, header)
	}
	if header < root.Length {
		root.Add("block", header, root.Length-header)
	}
	return root
}
