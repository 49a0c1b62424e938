package text

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/codec"
)

// A Decoder makes the parser for one read, as [Body.Splits] wants it.
type Decoder = func(formats.Projection) Parser[arrow.RecordBatch]

// Survey describes the file, given what its format has to say of the dialect.
func (b *Body) Survey(dialect ...formats.Detail) formats.Survey {
	in := b.Input
	s := formats.Survey{Codec: formats.NoCodec, GroupKind: "block", Unsplittable: !in.seekable()}
	if in.compression != codec.None {
		s.Codec = in.compression.String()
	}
	encoding := "UTF-8"
	switch {
	case in.encoding != nil:
		encoding = fmt.Sprint(in.encoding)
	case in.bom > 0:
		encoding += " with a BOM"
	}
	s.Facts = append(dialect, formats.Detail{Name: "encoding", Value: encoding})
	return s
}

// Layout maps the file. Where offsets in the text are offsets in the file, that is a header and a
// body of blocks that begin at a record. Otherwise it is one block, which only reads from its start.
func (b *Body) Layout(ctx context.Context, depth int, survey formats.Survey, decoder Decoder) (*formats.Node, error) {
	in := b.Input
	root := &formats.Node{Kind: "file", Length: in.src.Size(), Details: survey.Facts}
	root.With("compression", survey.Codec).With("splittable", in.seekable())
	whole := &formats.Contents{Group: formats.Unknown, Read: b.reader(decoder)}
	if start := in.bom + b.Start; in.seekable() {
		root.Add("header", 0, start)
		root.Add("body", start, root.Length-start).Holding(whole).Later(func(ctx context.Context, n *formats.Node) error {
			return b.addBlocks(ctx, n, decoder)
		})
	} else {
		root.Add("block", 0, root.Length).Holding(whole)
	}
	return root.Expand(ctx, depth)
}

// addBlocks parses the text, since nothing less tells where a record begins.
func (b *Body) addBlocks(ctx context.Context, parent *formats.Node, decoder Decoder) error {
	var row int64
	for s, err := range b.ownSpans() {
		if err == nil {
			err = split{span: s, decoder: decoder}.Read(ctx, formats.Request{Columns: formats.Projection{}}, func(batch arrow.RecordBatch) error {
				batch.Release()
				return nil
			})
		}
		if errors.Is(err, formats.ErrWiden) { // the rest cannot be told apart until the types are settled
			from := b.Input.bom + s.before.at.offset
			parent.Add("block", from, parent.Offset+parent.Length-from)
			return nil
		}
		if err != nil {
			return err
		}
		from, to := s.before.at, s.after.at
		rows, index := int64(from.rowsLeft-to.rowsLeft), len(parent.Children)
		if to.rowsLeft == 0 {
			rows, to.offset = s.pass.rows.Load()-row, b.Input.src.Size()-b.Input.bom
		}
		if from.rowsLeft == 0 || from.offset == to.offset {
			continue
		}
		part := *b
		part.Start, part.Line, part.Options.Text.MaxRows = from.offset, from.line, rows
		n := parent.Add("block", b.Input.bom+from.offset, to.offset-from.offset).With("index", index).With("rows", rows).With("line", from.line)
		n.Holding(&formats.Contents{Group: index, Rows: formats.Range{From: row, To: row + rows}, Read: part.reader(decoder)})
		row += rows
	}
	return nil
}

func (b *Body) reader(decoder Decoder) func(context.Context, func(arrow.RecordBatch) error) error {
	return func(ctx context.Context, yield func(arrow.RecordBatch) error) error {
		for split, err := range b.Splits(decoder) {
			if err == nil {
				err = split.Read(ctx, formats.Request{}, yield)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
}
