// Package convert is strata's front door: options in, a finished job out.
//
// A job keeps every row, column and value and their order, or fails with an error that names the
// file, the place and the cause. Its output appears whole or not at all.
package convert

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/strata/strata/convert/internal/sort"
	"github.com/strata/strata/convert/partition"
	"github.com/strata/strata/convert/pipeline"
	"github.com/strata/strata/convert/spark"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/foreign"
	"github.com/strata/strata/internal/storage"
)

// Input says which rows a job reads. Only Paths or Records is needed.
type Input struct {
	Paths  []string  // files, folders and globs, read as one table; "-" is Stdin
	Stdin  io.Reader // by default the process's own
	Format string    // by default each file's is recognised

	// Records, if set, are the rows, in place of Paths. They are read once, and are not released.
	Records array.RecordReader

	// RawFiles reads the folder of a table, such as Delta's, as loose files: deleted and replaced rows too.
	RawFiles bool

	// AsOf reads a table with a log at a version, a snapshot's id, or a time in ISO 8601.
	AsOf string

	// ExternalFiles lets a table's metadata name files on other hosts, buckets and stores.
	ExternalFiles bool

	Text   formats.TextOptions // its Types apply to every format
	Limits formats.Limits

	// Schema, if set, is what the rows are read as, by Avro's rules of resolution.
	Schema *arrow.Schema

	// FilenameColumn adds a column of that name, which says what file each row is from.
	FilenameColumn string

	// PartitionedAs is a template, as in [partition.Options], that reads columns out of the files' folders.
	PartitionedAs string

	// The steps, in the order that they run.
	Unnest     []string // lists, which give a row for each element
	Flatten    bool     // structs give way to columns named a.b
	Rename     []string // each as old=new
	Derive     []string // new columns, each as name=EXPR
	Where      string   // a condition in SQL
	Sample     string   // rows to take at random: a number, or a share such as 2.5%
	Seed       uint64   // which decides the sample
	GroupBy    []string
	Aggregates []string // each such as n=count(*) or mid=median(x)
	SortBy     []string // each as name or name:desc
	ClusterBy  []string // rows that tie in SortBy follow a Hilbert curve through these columns' ranks
	Distinct   bool     // keep the first of the rows that are alike in the columns of the result
	DistinctOn []string // or of those that are alike in these
	Offset     int64    // rows to pass over
	Limit      *int64   // the most rows to take
	Tail       *int64   // the most rows to take from the end
	Select     []string // columns, fields as a.b, and patterns such as user.*; by default all
	Drop       []string // likewise, to leave out

	Timezone   string // of calendar functions; by default UTC
	NoPushdown bool   // skip nothing, which changes no answer

	// Rejects names a file for malformed rows of text, which then do not stop the job.
	Rejects string

	// Salvage reads a file of text, Avro or Arrow that is cut off as far as its last whole row. A note says how many there are.
	Salvage bool

	// Overwrite lets the job replace every file that it writes: the rejects as well as the output.
	Overwrite bool

	pipeline.Budget

	// Note is told what was decided that a user might not expect, and Progress how far the job is,
	// several times a second. Either may be nil, and is called from other goroutines.
	Note     func(message string)
	Progress func(Progress)
}

// Output says where a job writes, and how. Only Path is needed.
type Output struct {
	Path   string    // "-" is Stdout
	Stdout io.Writer // by default the process's own
	Format string    // by default the extension's, or JSON Lines for Stdout; "delta" makes a Delta table

	formats.WriteOptions

	// SetMetadata and DropMetadata change the keys and values that a binary format stores beside the rows.
	SetMetadata  map[string]string
	DropMetadata []string

	// Overwrite replaces the file or folder, if there is one.
	Overwrite bool

	// Append adds the rows to the file, if there is one, in its own schema and dialect.
	Append bool

	// SoleWriter promises that nothing else writes to Path meanwhile. An S3 store without conditional writes needs that.
	SoleWriter bool

	// Copy merges Parquet files, or ORC files, and drops columns, without decoding their row groups or stripes.
	// Those too small to be worth keeping are encoded afresh. It is an error if anything else would have to be.
	Copy bool

	// Verify reads the output back and compares it with the rows sent, before it is published.
	Verify bool

	// Partition, if any of it is set, makes Path a folder of files. So does a Path that is one of
	// strata's folders already, or a Delta table.
	Partition partition.Options

	// Spark, if set, has a cluster do the work, and makes Path a folder.
	Spark *spark.Options

	// NewEncoder, if set, takes the place of a format's.
	NewEncoder func(io.Writer, *arrow.Schema) formats.Encoder
}

func (out Output) edits() foreign.Edits {
	return foreign.Edits{Set: out.SetMetadata, Drop: out.DropMetadata}
}

// A Report says what a job did.
type Report struct {
	Rows     int64 `json:"rows"`
	Bytes    int64 `json:"bytes,omitempty"`
	Rejected int64 `json:"rejected,omitempty"`

	Partition *partition.Report `json:"partition,omitempty"` // of a folder
}

// Write writes records to a file or a partitioned folder. Their batches may have any of Arrow's layouts.
func Write(ctx context.Context, records array.RecordReader, out Output) (Report, error) {
	return Run(ctx, Input{Records: records}, out)
}

// onlyCopiesValues says that no step looks into a column, or gives it another type.
func (in Input) onlyCopiesValues() bool {
	return in.Where == "" && in.Schema == nil && !in.Flatten && !in.steps().Rearranges() &&
		len(in.Derive)+len(in.Text.Types)+len(in.Select)+len(in.Drop) == 0
}

// canBeReadAgain says that the input is files, and no pipe or records.
func (in Input) canBeReadAgain() bool {
	return in.Records == nil && !slices.ContainsFunc(in.Paths, storage.IsStream)
}

// Run converts the input to the output.
func Run(ctx context.Context, in Input, out Output) (Report, error) {
	in.Overwrite = in.Overwrite || out.Overwrite
	if out.SoleWriter {
		ctx = storage.AsSoleWriter(ctx)
	}
	isFolder := out.isFolder(ctx, in)
	if err := out.checkCopy(in, isFolder); err != nil {
		return Report{}, err
	}
	if isFolder {
		return runPartitioned(ctx, in, out)
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	dst, err := startDestination(ctx, out, in, stop)
	if err != nil {
		return Report{}, err
	}
	defer dst.Abort()
	report, err := runToFile(ctx, in, out, dst)
	if refusal := dst.refusal(); refusal != nil {
		return Report{}, refusal
	}
	return report, err
}

// runToFile is Run for one file or stream.
func runToFile(ctx context.Context, in Input, out Output, dst *destination) (Report, error) {
	in.Text.KeepOffsets = in.Text.KeepOffsets || dst.format.InfersTypes && out.NewEncoder == nil
	j := newJob(in)
	defer j.close()
	j.opts.Read.Once = true
	j.opts.Read.KeepShredding = !dst.format.InfersTypes && out.NewEncoder == nil && dst.existing == nil && !out.Verify && in.onlyCopiesValues()
	j.wantsCodes = dst.format.TakesCodes && out.NewEncoder == nil && !out.Verify && !out.Copy
	dst.expect(j)
	if err := j.open(ctx, out.Path); err != nil {
		return Report{}, err
	}

	begun := false
	write := func(r result) error {
		if begun {
			if err := dst.Restart(); err != nil {
				return err
			}
		}
		begun = true
		if out.Copy {
			return dst.copy(ctx, j, r)
		}
		if len(in.ClusterBy) > 0 && out.GroupSize == 0 {
			dst.opts.GroupSize = cmp.Or(sort.ClusteredGroupSize(dst.format, r.Schema, in.Budget), dst.opts.GroupSize)
		}
		dst.opts.ExpectedRows = max(j.rowsWritten(), 0)
		return dst.write(ctx, r.Schema, r.rows, in.Budget, j.meter.addRows)
	}
	// A staged file can start again if a guessed type proves wrong. A stream cannot,
	// and whether rows fit an existing file must not rest on a guess.
	err := j.read(ctx, !dst.Staged() || dst.existing != nil, write)
	if err == nil {
		err = dst.refusal() // before the rejects are published
	}
	if err == nil && out.Verify {
		j.meter.rename("verifying")
		err = dst.verify(ctx, in)
	}
	if err == nil {
		err = j.finish(ctx)
	}
	for uploads := 1; err == nil; uploads++ {
		err = dst.Commit()
		if !dst.canUploadAgain(err) || !in.canBeReadAgain() || uploads == storage.MostUploads {
			break
		}
		err = j.read(ctx, false, write)
	}
	report := j.report()
	report.Bytes = dst.written
	return report, err
}

// Count counts the input's rows, from metadata alone when that is enough.
func Count(ctx context.Context, in Input) (Report, error) {
	j := newJob(in)
	defer j.close()
	if in.Select == nil && !j.steps.Rearranges() {
		j.steps.Select = []string{}
	}
	j.opts.Read.Once = true
	rows := int64(formats.Unknown)
	err := j.open(ctx, "")
	if err == nil {
		err = j.attempt(ctx, false, func(r result) error {
			if r.Grouping == nil && in.Rejects == "" {
				rows = j.steps.Count(r.scan.Rows())
			}
			return nil
		})
	}
	if err != nil || rows != formats.Unknown {
		return Report{Rows: max(rows, 0)}, err
	}
	err = j.drain(ctx)
	return j.report(), err
}

// Schema returns the input's columns, with types that hold for every row.
func Schema(ctx context.Context, in Input) (*arrow.Schema, error) {
	j := newJob(in)
	defer j.close()
	if err := j.open(ctx, ""); err != nil {
		return nil, err
	}
	r, err := j.settle(ctx)
	if err == nil && in.Rejects != "" {
		err = j.drain(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.Schema, nil
}
