package convert

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"path"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/convert/compare"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/all"
	"github.com/strata/strata/formats/tables/kinds"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/storage"
	"github.com/strata/strata/internal/suggest"
)

// A destination is a file or stream being written in some format. Its errors name it.
type destination struct {
	storage.Output
	opts    Output
	name    string
	format  *formats.Format
	written int64

	existing *existing           // what is appended to, if anything
	sent     *compare.Transcript // nil unless it is to be verified
}

const streamFormat = "jsonl"

func newDestination(ctx context.Context, out Output, in Input) (*destination, error) {
	d, err := openDestination(ctx, out, in)
	if err == nil && out.Verify {
		if err = d.prepareToVerify(); err != nil {
			d.Abort()
		}
	}
	return d, err
}

func openDestination(ctx context.Context, out Output, in Input) (d *destination, err error) {
	out.Path = storage.OutputName(out.Path)
	d = &destination{opts: out, name: storage.Shown(out.Path)}
	if out.Path != storage.Standard {
		if err := kinds.CheckWritableFile(ctx, out.Path); err != nil {
			return nil, d.fail(err)
		}
	}
	if err := d.chooseFormat(in); err != nil {
		return nil, err
	}
	if out.Append {
		return d, d.fail(d.openToAppend(ctx, in))
	}
	if out.Path != storage.Standard {
		d.Output, err = storage.Create(ctx, out.Path, in.Overwrite)
		return d, d.fail(err)
	}

	if out.Terminal && (!d.format.Printable || d.opts.Compression != "") {
		return nil, formats.Usage("binary output would garble the terminal; name a file, or redirect it")
	}
	if d.name = "standard output"; out.Stdout == nil {
		out.Stdout = os.Stdout
	}
	d.Output = storage.Stream(out.Stdout)
	return d, nil
}

// startDestination is newDestination that does not wait for a remote store's checks, if reading the input
// meanwhile uses nothing up. When one fails it calls stop, and refusal gives the error.
func startDestination(ctx context.Context, out Output, in Input, stop func()) (*destination, error) {
	d := &destination{opts: out, name: storage.Shown(out.Path)}
	if storage.IsLocal(out.Path) || out.Append || out.Verify || !in.canBeReadAgain() || d.chooseFormat(in) != nil {
		return newDestination(ctx, out, in)
	}
	d.Output = createInBackground(func() (storage.Output, error) {
		if err := kinds.CheckWritableFile(ctx, out.Path); err != nil {
			return nil, err
		}
		return storage.Create(ctx, out.Path, in.Overwrite)
	}, stop)
	return d, nil
}

// refusal waits for the checks that startDestination began.
func (d *destination) refusal() (err error) {
	if wait, isPending := d.Output.(pendingOutput); isPending {
		_, err = wait()
	}
	return d.fail(err)
}

// canUploadAgain says whether a failed commit asks for all the bytes anew. An output with a copy of them has tried that itself.
func (d *destination) canUploadAgain(commitErr error) bool {
	_, isAppended := d.Output.(storage.Appender)
	return errors.Is(commitErr, storage.ErrUploadVoid) && !isAppended && !d.opts.Verify
}

func (d *destination) chooseFormat(in Input) (err error) {
	if d.format, err = outputFormat(d.opts); err != nil {
		return err
	}
	d.opts.Threads = in.Threads
	if d.format.HasGroups && d.opts.GroupSize == 0 && in.GroupSize() < formats.DefaultGroupSize {
		d.opts.GroupSize = in.GroupSize()
	}
	return cmp.Or(d.chooseCompression(), d.opts.edits().Check(d.format))
}

func outputFormat(out Output) (*formats.Format, error) {
	switch claimed := all.ByExtension(out.Path); {
	case out.Format != "":
		return all.Named(out.Format)
	case out.Path == storage.Standard:
		return all.Named(streamFormat)
	case claimed != nil:
		return claimed, nil
	}
	name, _ := codec.CutExtension(out.Path)
	if nearest, ok := suggest.Nearest(strings.TrimPrefix(path.Ext(name), "."), all.Names()); ok {
		return nil, formats.Usage("%s: its extension names no format; did you mean .%s? Otherwise choose one with {Output.Format}", storage.Shown(out.Path), nearest)
	}
	return nil, formats.Usage("%s: its extension names no format; choose one with {Output.Format}: %s", storage.Shown(out.Path), strings.Join(all.Names(), ", "))
}

// chooseCompression makes a text file compressed as its name says, and no other way.
func (d *destination) chooseCompression() error {
	_, named := codec.CutExtension(d.opts.Path)
	asked, _, _ := strings.Cut(strings.ToLower(d.opts.Compression), ":")
	switch {
	case !d.format.CompressedWhole && named != codec.None:
		return formats.Usage("%s: %s compresses inside the file; drop the last extension and use {Compression}", d.name, d.format.Name)
	case !d.format.CompressedWhole || d.opts.Path == storage.Standard:
	case asked == "":
		d.opts.Compression = named.String()
	case asked != named.String():
		return formats.Usage("%s: the name does not go with {Compression} %s; text is compressed as its last extension says: .gz, .zst, .bz2, .xz or .lz4", d.name, asked)
	}
	return nil
}

func (d *destination) fail(err error) error {
	if err == nil {
		return nil
	}
	return &formats.FileError{Name: d.name, Err: err}
}

func (d *destination) Write(p []byte) (int, error) {
	n, err := d.Output.Write(p)
	d.written += int64(n)
	return n, err
}

func (d *destination) Restart() error {
	if d.written = 0; d.sent != nil {
		d.sent.Close()
		d.sent = new(compare.Transcript)
	}
	return d.fail(d.Output.Restart())
}

func (d *destination) Commit() error { return d.fail(d.Output.Commit()) }

func (d *destination) Abort() {
	d.sent.Close()
	d.Output.Abort()
}

func (d *destination) newEncoder(schema *arrow.Schema) (formats.Encoder, error) {
	if d.opts.NewEncoder != nil {
		return d.named(d.opts.NewEncoder(d, schema)), nil
	}
	w, err := d.format.NewEncoder(d, d.opts.edits().Apply(schema), d.opts.WriteOptions)
	return d.named(w), d.fail(err)
}

func (d *destination) write(ctx context.Context, schema *arrow.Schema, rows pipeline.Rows, budget pipeline.Budget, appended func(int64)) error {
	if d.existing != nil && !d.opts.edits().IsEmpty() {
		return d.fail(formats.Usage("{Append} leaves the file's header as it is, so its metadata cannot change"))
	}
	if d.existing != nil {
		return d.writeAppended(ctx, schema, rows, budget, appended)
	}
	w, err := d.newEncoder(schema)
	if err != nil {
		return err
	}
	return formats.Encode(ctx, d.sent.Tap(rows), w, budget, appended)
}

// A namedEncoder puts the destination's name on a writer's errors.
type namedEncoder struct {
	formats.Encoder
	dst *destination
}

func (d *destination) named(e formats.Encoder) formats.Encoder {
	if inParts, ok := e.(formats.PartEncoder); ok {
		return namedPartEncoder{namedEncoder{e, d}, inParts}
	}
	return namedEncoder{e, d}
}

func (w namedEncoder) Encode(ctx context.Context, group formats.Group) (formats.Unit, error) {
	unit, err := w.Encoder.Encode(ctx, group)
	return unit, w.dst.fail(err)
}

func (w namedEncoder) Abilities() formats.Abilities   { return w.dst.format.Abilities }
func (w namedEncoder) Append(unit formats.Unit) error { return w.dst.fail(w.Encoder.Append(unit)) }
func (w namedEncoder) Close() error                   { return w.dst.fail(w.Encoder.Close()) }

type namedPartEncoder struct {
	namedEncoder
	inParts formats.PartEncoder
}

func (w namedPartEncoder) EncodeParts(ctx context.Context, parts iter.Seq[formats.Group]) (formats.Unit, error) {
	unit, err := w.inParts.EncodeParts(ctx, parts)
	return unit, w.dst.fail(err)
}
