package formats

// Traits are what matters in choosing a format, and no measurement shows.
type Traits struct {
	Arrangement Arrangement
	Nests       bool   // lists, maps and structs keep their types
	Evolution   string // how the columns of older and newer files are matched
	Pushdown    string // what a query can leave unread, if anything

	// Codecs are the usual ones, the default first.
	Codecs []string

	// PageSize and PageRows are the defaults of those WriteOptions, and DictionarySize the most bytes
	// that a column's dictionary takes in a group. Each is zero where the format has no such limit.
	PageSize, PageRows, DictionarySize int64

	// Variant marks another spelling of a format, which a comparison leaves out unless it is asked for.
	Variant bool
}

// An Arrangement says which values lie together in a file.
type Arrangement string

// The arrangements.
const (
	ByRow    Arrangement = "row"      // those of a row
	ByColumn Arrangement = "columnar" // those of a column, as they are in memory, a batch at a time
	Hybrid   Arrangement = "hybrid"   // those of a column, encoded, within groups of WriteOptions.GroupSize
)
