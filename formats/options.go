package formats

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
)

// ReadOptions say how to open a file. The zero value is right for most.
type ReadOptions struct {
	Text    TextOptions
	Limits  Limits
	Threads int // for Settle, and the columns of a few rows; zero means all cores

	// Memory is the job's budget, of which one split may hold a quarter. Zero means DefaultMemory.
	Memory int64

	// Micros says that the timestamps which ORC and INT96 store with no unit are whole microseconds.
	Micros bool

	// KeepShredding reads a shredded variant of Parquet as the marked struct that is stored, for a copy to keep.
	KeepShredding bool

	// Once promises that the rows will be read no more than once, if their types are final.
	Once bool `json:"-"`

	// Pipe is set by whoever opens a pipe for such a reading, if the file is not to wait for the end.
	Pipe Pipe `json:"-"`

	// Note is told what the reader decided that a user might not expect. It may be nil.
	Note func(message string) `json:"-"`
}

// TextOptions override what would be found out about text. Binary formats heed only
// the Encoding and Types, for strings that are not UTF-8.
type TextOptions struct {
	Encoding    string   // a name such as "latin1"; by default UTF-8, or UTF-16 with a BOM
	Delimiter   byte     // zero means find it
	NoQuotes    bool     // a double quote is an ordinary character
	Escape      *byte    // what takes the meaning from the next character; nil means find it, and zero none
	Header      *bool    // whether the first row names the columns
	Columns     []string // names for the columns
	Skip        *int     // lines to pass over before the table
	Nulls       []string // cells that are null in every column, in place of NA and its like
	AllText     bool     // infer no types
	DateFormat  string   // a strftime pattern for dates and times
	DecimalMark byte     // '.' or ','; zero means find it
	Records     string   // the dotted path of the array of rows inside a JSON wrapper
	RowTag      string   // the name of the XML elements that are the rows, at any depth
	Sheet       string   // the name of a workbook's sheet, or its number from 1
	AnySheet    bool     // without a Sheet, the first with data will do

	// Types fixes the types of columns, by name or dotted path.
	Types map[string]arrow.DataType `json:"-"`

	// DateFormats gives columns patterns of their own, by name or dotted path. Each is read as dates or timestamps.
	DateFormats map[string]string

	// SchemaNames are the columns of a declared schema. They name those of a file with no header, by position.
	SchemaNames []string

	// KeepText names the columns, by dotted path, whose text stays text whatever it looks like.
	KeepText map[string]bool

	// KeepOffsets leaves times with a UTC offset as text, since an instant would forget the offset.
	KeepOffsets bool

	// MaxRows, if positive, ends the file after that many rows. Later ones are never examined.
	MaxRows int64

	// Reject, if set, is handed each malformed row that Read passes over, in file order.
	// Without it a malformed row is an error.
	Reject func(Rejected) error `json:"-"`

	// Segment, if set, narrows a divisible file to some of its records.
	Segment *Segment `json:"-"`
}

// Rejected is a malformed row of text.
type Rejected struct {
	Line   int64
	Reason string
	Text   []byte // valid during the call only
}

// Limits bound what a file may ask of the machine. A zero field takes its default.
type Limits struct {
	RecordSize int64 // bytes in one text record
	Depth      int   // levels of nesting
	Columns    int
	Window     int64 // bytes of history that decompressing a stream may keep
	Expanded   int64 // bytes in a workbook once unzipped; by default 200 times its size, or 64 MiB if that is more
}

// OrDefault fills in the limits that are not set.
func (l Limits) OrDefault() Limits {
	return Limits{
		RecordSize: cmp.Or(l.RecordSize, 256<<20),
		Depth:      cmp.Or(l.Depth, 128),
		Columns:    cmp.Or(l.Columns, 100_000),
		Window:     cmp.Or(l.Window, 2<<30),
		Expanded:   l.Expanded,
	}
}

// WriteOptions say how to write a file. The zero value gives each format's defaults.
type WriteOptions struct {
	Compression string   // NAME or NAME:LEVEL
	Compat      bool     // use only what old readers know
	GroupSize   int64    // decoded bytes in a row group or stripe; zero means DefaultGroupSize
	PageSize    int64    // bytes in a page, before compression
	PageRows    int      // the most rows in a page of Parquet or a row group of ORC; zero means the format's own
	Bloom       []string // dotted paths of the columns that get bloom filters
	Threads     int      // for the columns of one group; zero means all cores

	// ExpectedRows, if known, is about how many rows the file will have. It helps to choose encodings early.
	ExpectedRows int64 `json:"-"`

	// ParquetVersion is 1, the default, for the pages and encodings that every reader knows,
	// or 2 for version 2 pages and delta encodings.
	ParquetVersion int

	Delimiter   byte // zero means the format's own
	NoHeader    bool
	Spreadsheet bool // a BOM, and no cell that would run as a formula
	Terminal    bool // the text goes to a terminal, so no control character may pass
}

// DefaultGroupSize is the decoded size of a row group or stripe, unless one is asked for.
const DefaultGroupSize = 32 << 20

// LeastUsefulGroupSize is the smallest that may be worth asking for, so that filters skip more.
const LeastUsefulGroupSize = 256 << 10
