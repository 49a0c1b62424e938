package formats

import "context"

// A Value is one value of a column, held in the Go type that orders it:
//
//	bool            boolean
//	int64           signed integers; dates, times, timestamps and durations, in the column's unit
//	uint64          unsigned integers
//	float64         floats
//	decimal256.Num  decimals, unscaled, at the column's scale
//	string          text and bytes, which compare as unsigned bytes
type Value any

// Statistics are what a file can vouch for about a column in some rows. The format leaves out
// whatever its writer is known to get wrong. The zero value claims nothing.
type Statistics struct {
	// Min and Max enclose every value that is neither null nor NaN. Nil is unknown.
	// They need not occur in the data unless marked exact.
	Min, Max           Value
	MinExact, MaxExact bool

	// Nulls counts rows where the column or a struct above it is null. It holds if NullsKnown.
	Nulls      int64
	NullsKnown bool

	NoNaN bool // no value is NaN
}

// A Page is a run of a split's rows with statistics of its own.
type Page struct {
	Rows Range
	Statistics
}

// A Probe is the answer to whether a split may hold some values. The zero value rules out nothing.
type Probe struct {
	Rows Selection // the rows that may
	By   string    // what ruled out the others: "bloom filter" or "dictionary"
}

// Unindexed is embedded by files and splits that have no statistics to offer.
type Unindexed struct{}

// Statistics claims nothing.
func (Unindexed) Statistics(Path) Statistics { return Statistics{} }

// Pages returns none.
func (Unindexed) Pages(context.Context, Path) ([]Page, error) { return nil, nil }

// Probe rules out nothing.
func (Unindexed) Probe(context.Context, Path, []Value) (Probe, error) { return Probe{}, nil }
