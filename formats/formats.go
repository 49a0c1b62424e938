// Package formats is the contract between file formats and everything that uses them.
//
// A [File] is a schema and a sequence of [Split]s, each of which decodes to Arrow record
// batches on any goroutine. An [Encoder] encodes groups of batches on any goroutine and appends
// them in order. Formats differ in what they can offer, not in how they are called.
//
// # Batches
//
// Unless a [Request] allows codes, readers give batches in one plain form. [AnyBatch] brings any other
// to it, so that no encoder has to handle Arrow's many spellings of the same values:
//
//   - Its types are null, boolean, the integers, the floats, decimal128, decimal256, date32,
//     time32, time64, timestamp, duration, month-day-nano interval, string, binary, fixed-size
//     binary, list, map, struct, dense union with codes 0 to n-1, the JSON and UUID extensions,
//     and the extension strata.variant, whose bytes are the metadata and then the value of a Parquet VARIANT.
//   - No array has an offset, offsets start at zero, and a child holds nothing that its parent
//     does not refer to, in the order that the parent does.
//   - A null is zero or empty, and every field of a null struct is null. A null union is a null
//     in one of its branches.
//   - Strings are valid UTF-8.
//
// Whoever is handed a batch by [Split.Read] releases it, which returns its buffers for reuse.
package formats

import (
	"context"
	"io"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
)

// A Format names a kind of file and knows how to read and write it.
type Format struct {
	Name       string
	Extensions []string // lower case, with the dot
	Magic      []string // what its files begin with; none for text
	Abilities
	Traits Traits

	// Owns says whether a file is in this format, where its magic bytes are a container's. It may be nil.
	Owns func(head []byte, src Source) bool

	// Resembles says whether decoded text looks like this format. It is asked only when neither
	// magic bytes nor the extension decide, and may be nil.
	Resembles func(head []byte) bool

	// Open reads no more than the header or footer; of text, a sample.
	Open func(ctx context.Context, src Source, opts ReadOptions) (File, error)

	// Parts is set where the files of a table can say more together of how to read them than each alone.
	Parts PartReader

	// Unitless says whether the format stores a field of timestamps in a way that has no unit,
	// so that the one in its type is only a choice. It is nil if there is no such way.
	Unitless func(arrow.Field) bool

	// Salvage adds to the root of a layout what can be made out of a file that Open refused. It may be nil.
	Salvage func(ctx context.Context, src Source, root *Node)

	// Recover returns a whole file that has the whole rows of one that is cut off, or nil if it is not cut off.
	// It may fail with ErrCutShort if there are none. It is nil for a format that cannot do without its footer.
	Recover func(ctx context.Context, src Source, opts ReadOptions) (io.Reader, error)

	// Unifier is shared by the formats that infer types alike, and nil where types are declared.
	Unifier Unifier

	NewEncoder EncoderFunc
	NewCopier  CopierFunc // set if the format CopiesGroups

	// Describe writes a schema as the format's own tools would show it. It is nil for text.
	Describe func(schema *arrow.Schema) (string, error)

	// Append continues an existing file, in its own schema, dialect and codec, writing to dst.
	// It is nil for a format whose files end in a footer or a closing bracket.
	Append func(ctx context.Context, existing Source, dst io.Writer, opts ReadOptions) (Appending, error)
}

// Abilities are the ways in which formats differ that their callers must allow for.
type Abilities struct {
	InfersTypes     bool // a file records no types, so they are guessed from its values
	FixedColumns    bool // though it infers types, no later row can add a column
	CompressedWhole bool // a codec applies to a file as a whole, and shows in its name
	Streams         bool // reading can begin before a file's end has arrived
	Printable       bool // its bytes are text
	HasGroups       bool // rows are written in groups of WriteOptions.GroupSize
	SyncMarkers     bool // a marker ends each group, so that a file keeps to any Segment
	HasFooter       bool // its footer says where each column lies, so its splits heed Request.Announce
	CopiesGroups    bool // a group can go from one file to another without being decoded
	TakesCodes      bool // its encoder takes the coded columns that a Request may allow
	OmitsNulls      bool // a run of nulls takes next to no room, in the file or while it is encoded
	KeepsCategories bool // it stores a column's Categories
	KeepsMetadata   bool // it stores the keys and values of a schema's metadata
}

// A PartReader opens files as the parts of one table.
type PartReader interface {
	// Sniff finds what some of the parts agree on. It passes over those that it cannot read.
	// ByJob says that they are named as the tasks of a job name them, which all write alike.
	Sniff(ctx context.Context, parts []Source, byJob bool, opts ReadOptions) (*Consensus, error)

	// OpenPart is Format.Open for any part of the table, whether it was sniffed or not.
	OpenPart(ctx context.Context, src Source, opts ReadOptions, table *Consensus) (File, error)
}

// A Unifier makes open files choose their types as if they were one file.
// It is called after Open, and again after Settle.
type Unifier interface {
	Unify(files []File) error
}

// A Source is the bytes of a file. ReadAt may be called from several goroutines.
type Source interface {
	io.ReaderAt
	Size() int64
}

// A File is an open source. It holds no resource of its own, so there is nothing to close.
type File interface {
	// Schema describes the rows. Until Settle is called it may be a guess that a later row disproves.
	Schema() *arrow.Schema

	// Settle makes the types of the given columns final, reading as much as that takes.
	// It must not run beside a Read.
	Settle(ctx context.Context, columns Projection) error

	// Rows is the exact number of rows, or Unknown if only reading them would tell.
	Rows() int64

	// Splits yields the file's splits in row order.
	Splits() iter.Seq2[Split, error]

	// Statistics describes a column over the whole file.
	Statistics(column Path) Statistics

	// Survey says how the file was written, from what Open has read.
	Survey() Survey

	// Layout maps the file's bytes, depth levels below the root; a negative depth means all.
	// Beside an error it returns as much as could be mapped.
	Layout(ctx context.Context, depth int) (*Node, error)
}

// A Split is a part of a file that decodes by itself: a row group, a stripe, a range of text.
//
// Splits whose number of rows is Unknown begin at a guessed boundary and confirm it with their
// predecessor. They cannot be skipped, and each is read once, no later than its successor.
type Split interface {
	Extent() Extent

	// Statistics describes a column over the whole split.
	Statistics(column Path) Statistics

	// Pages divides the split's rows into the smallest runs that have statistics for a column
	// and can be skipped. It returns none where the file has no such index.
	Pages(ctx context.Context, column Path) ([]Page, error)

	// Probe asks bloom filters and dictionaries where a column may equal one of the values.
	Probe(ctx context.Context, column Path, values []Value) (Probe, error)

	// Read decodes the split into batches of about BatchSize bytes, however large the split is.
	// It stops at the first error from yield and returns it. It returns ErrWiden on meeting a
	// value that a guessed schema cannot hold.
	Read(ctx context.Context, req Request, yield func(arrow.RecordBatch) error) error
}

// BatchSize is the decoded size in bytes that readers aim at: enough to hide the cost of a batch,
// and little enough to stay in cache. A batch holds at least one row, so it may be larger.
const BatchSize = column.BatchSize

// Unknown stands for a count that a file does not state.
const Unknown = -1

// An Extent says where a split lies.
type Extent struct {
	Kind           string // as in a layout: "row-group", "stripe", "block"
	Index          int
	Offset, Length int64
	Rows           int64 // or Unknown
}

// A Request narrows what a split decodes. The zero value asks for everything.
type Request struct {
	Columns Projection
	Rows    Selection // only for splits that know their number of rows

	// Predicates names top-level string columns of which only one thing is wanted. In place of such a column
	// a split may yield booleans, the answers, and so ask once for each entry of a dictionary. Nulls stay null.
	Predicates map[int]Predicate

	// Coded lists top-level string columns that a batch may hold as Arrow dictionary arrays with int32 indices,
	// outside the plain form. Its schema then says so. Batches that have the same dictionary share that array.
	Coded []int

	// BatchSize, if set, is a smaller size than usual to aim at, for a caller that uses each batch at once.
	BatchSize int64

	// Announce, if set, is told the ranges of bytes that the split would read, and nothing is yielded. The format must have a footer.
	Announce func(ranges [][2]int64)
}

// A Predicate writes a 1 or a 0 for each of some strings, which lie in text between neighbouring offsets.
type Predicate func(answers, text []byte, offsets []int32)

// An Encoder turns batches into a file.
type Encoder interface {
	// GroupSize is how many decoded bytes make a good Group. Zero means one batch.
	GroupSize() int64

	// Encode encodes and compresses a group. Calls may overlap each other and Append.
	// The unit keeps no reference to the batches.
	Encode(ctx context.Context, group Group) (Unit, error)

	// Append writes a unit and frees it. Units are appended one at a time, in row order.
	Append(unit Unit) error

	// Close writes whatever follows the last unit. It does not close the destination.
	Close() error
}

// A PartEncoder can begin on a group before all its rows have arrived, so that they need not all be held.
type PartEncoder interface {
	Encoder

	// EncodeParts is Encode for a group that comes as consecutive parts, at least one.
	// Each is released once the next is asked for.
	EncodeParts(ctx context.Context, parts iter.Seq[Group]) (Unit, error)
}

// A Group is consecutive rows, at least one, that become one unit of the output.
type Group struct {
	Batches  []arrow.RecordBatch
	FirstRow int64 // how many rows precede it in the file
}

// Rows counts the group's rows.
func (g Group) Rows() (rows int64) {
	for _, batch := range g.Batches {
		rows += batch.NumRows()
	}
	return rows
}

// A Unit is an encoded group. Only the writer that made it knows what is inside.
type Unit interface {
	// Size is the number of bytes that appending it adds to the file.
	Size() int64
}
