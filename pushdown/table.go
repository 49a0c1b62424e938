// Package pushdown scans files and folders as one table, reading no more of them than a query needs.
package pushdown

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/all"
	"github.com/strata/strata/formats/evolve"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/internal/storage"
)

// Options say how to open a table.
type Options struct {
	// Read applies to every file. Its Text.Types apply to binary formats too,
	// and its Text.MaxRows to the table as a whole.
	Read formats.ReadOptions

	// Schema, if set, is what every file is read as, by the rules of package evolve.
	Schema *arrow.Schema

	Format string    // empty means recognise each file
	Stdin  io.Reader // what the name "-" reads

	// Reject, if set, is handed each malformed row of text, one at a time and in order within a file.
	Reject func(file string, row formats.Rejected) error

	// BytesRead, if set, counts every byte read from storage.
	BytesRead *atomic.Int64
}

// A Table is open files whose rows follow one another.
type Table struct {
	opts   Options
	inputs []*input
}

type input struct {
	storage.Entry
	object storage.Object
	format *formats.Format
	file   formats.File // nil if it is empty or not needed
}

// fail names the file in an error.
func (in *input) fail(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", in.Name, err)
}

const stdinName = "standard input"

// Open opens files, folders and globs, in the order given. The table must be closed.
func Open(ctx context.Context, names []string, opts Options) (*Table, error) {
	t := &Table{opts: opts}
	for _, name := range names {
		if name == storage.Standard {
			t.inputs = append(t.inputs, &input{})
			continue
		}
		entries, err := storage.List(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, entry := range entries {
			t.inputs = append(t.inputs, &input{Entry: entry})
		}
	}
	if first := slices.Index(names, storage.Standard); first >= 0 && slices.Contains(names[first+1:], storage.Standard) {
		return nil, formats.Usage("standard input can be read only once")
	}
	if err := t.open(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) open(ctx context.Context) error {
	maxRows := t.opts.Read.Text.MaxRows
	oneByOne := maxRows > 0 && len(t.inputs) > 1
	err := t.each(ctx, func(in *input) error {
		if err := t.recognize(ctx, in); err != nil || oneByOne && in.format.Text {
			return err
		}
		return t.openFile(ctx, in, maxRows)
	})
	if err == nil && oneByOne {
		err = t.openFirstRows(ctx, maxRows)
	}
	if err != nil {
		return err
	}
	if len(t.files()) == 0 {
		if len(t.inputs) == 0 {
			return formats.Usage("no input was named")
		}
		return t.inputs[0].fail(formats.ErrEmpty)
	}
	return t.unify()
}

// openFirstRows opens only the text that the first rows come from, and only as far as they go.
func (t *Table) openFirstRows(ctx context.Context, rows int64) error {
	for _, in := range t.inputs {
		if rows <= 0 {
			break
		}
		if in.format.Text {
			if err := t.openFile(ctx, in, rows); err != nil {
				return in.fail(err)
			}
		}
		if in.file == nil {
			continue
		}
		if err := in.file.Settle(ctx, formats.Projection{}); err != nil {
			return in.fail(err)
		}
		rows -= max(in.file.Rows(), 0)
	}
	return nil
}

func (t *Table) recognize(ctx context.Context, in *input) (err error) {
	var object storage.Object
	if in.Name == "" {
		in.Name = stdinName
		object, err = storage.Spool(ctx, t.opts.Stdin)
	} else {
		object, err = storage.Open(ctx, in.Name)
	}
	if err != nil {
		return err
	}
	if in.object = object; t.opts.BytesRead != nil {
		in.object = storage.Counted(object, t.opts.BytesRead)
	}
	if t.opts.Format != "" {
		in.format, err = all.Named(t.opts.Format)
	} else {
		in.format, err = all.Recognize(in.Name, in.object, t.opts.Read.Text.Encoding)
	}
	return err
}

func (t *Table) openFile(ctx context.Context, in *input, maxRows int64) error {
	opts := t.opts.Read
	opts.Text.MaxRows = maxRows
	if t.opts.Schema != nil {
		opts.Text.Types = evolve.LeafTypes(t.opts.Schema)
		maps.Copy(opts.Text.Types, t.opts.Read.Text.Types)
	}
	if note := opts.Note; note != nil {
		opts.Note = func(message string) { note(in.Name + ": " + message) }
	}
	if reject := t.opts.Reject; reject != nil {
		opts.Text.Reject = func(row formats.Rejected) error { return reject(in.Name, row) }
	}
	if !in.format.Text {
		if err := in.object.Complete(); err != nil {
			return err
		}
	}
	file, err := in.format.Open(ctx, in.object, opts)
	if err == nil {
		in.file = file
	} else if errors.Is(err, formats.ErrEmpty) { // as a job's idle tasks leave them
		return nil
	}
	return err
}

// each works on the inputs in parallel.
func (t *Table) each(ctx context.Context, work func(*input) error) error {
	return parallel.Each(ctx, len(t.inputs), t.opts.Read.Threads, func(i int) error {
		return t.inputs[i].fail(work(t.inputs[i]))
	})
}

// files returns the inputs that are open.
func (t *Table) files() []*input {
	return slices.DeleteFunc(slices.Clone(t.inputs), func(in *input) bool { return in.file == nil })
}

// unify has the text files that infer types alike agree on them.
func (t *Table) unify() error {
	families := map[formats.Unifier][]formats.File{}
	for _, in := range t.files() {
		if unifier := in.format.Unifier; unifier != nil {
			families[unifier] = append(families[unifier], in.file)
		}
	}
	for unifier, files := range families {
		if len(files) > 1 {
			if err := unifier.Unify(files); err != nil {
				return err
			}
		}
	}
	return nil
}

// Bytes is the size of all the files, or formats.Unknown while a pipe has not ended.
func (t *Table) Bytes() (total int64) {
	for _, in := range t.files() {
		if in.object.Size() == storage.Unbounded {
			return formats.Unknown
		}
		total += in.object.Size()
	}
	return total
}

// Rows is the number of rows, or formats.Unknown if only reading them would tell.
func (t *Table) Rows() (total int64) {
	for _, in := range t.files() {
		if in.file.Rows() == formats.Unknown {
			return formats.Unknown
		}
		total += in.file.Rows()
	}
	return total
}

// Reads says whether a file is one of the table's.
func (t *Table) Reads(name string) bool {
	return slices.ContainsFunc(t.inputs, func(in *input) bool { return storage.SameFile(in.Name, name) })
}

// Close frees the copies of piped input.
func (t *Table) Close() {
	for _, in := range t.inputs {
		if in.object != nil {
			_ = in.object.Close() // nothing of it is wanted any more
		}
	}
}
