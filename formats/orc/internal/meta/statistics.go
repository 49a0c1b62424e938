package meta

// Statistics describe a column in a file, a stripe or a group of rows.
// Of the pointers, the one that suits the column's type is set.
type Statistics struct {
	Values      Optional[int64] // that are not null
	HasNull     Optional[bool]
	BytesOnDisk Optional[int64]

	Integers   *Integers
	Doubles    *Doubles
	Strings    *Strings
	Booleans   *Booleans
	Decimals   *Decimals
	Dates      *Integers // with no sum
	Binaries   *Binaries
	Timestamps *Timestamps
}

func (m *Statistics) fields(w *wire) {
	integer.optional(w, 1, &m.Values)
	nested(w, 2, &m.Integers)
	nested(w, 3, &m.Doubles)
	nested(w, 4, &m.Strings)
	nested(w, 5, &m.Booleans)
	nested(w, 6, &m.Decimals)
	nested(w, 7, &m.Dates)
	nested(w, 8, &m.Binaries)
	nested(w, 9, &m.Timestamps)
	boolean.optional(w, 10, &m.HasNull)
	integer.optional(w, 11, &m.BytesOnDisk)
}

// A Range is the three figures that most types keep.
type Range[T any] struct{ Min, Max, Sum Optional[T] }

func (r *Range[T]) spelled(w *wire, as scalar[T]) {
	as.optional(w, 1, &r.Min)
	as.optional(w, 2, &r.Max)
	as.optional(w, 3, &r.Sum)
}

// Integers have no sum if it overflowed.
type Integers struct{ Range[int64] }

func (m *Integers) fields(w *wire) { m.spelled(w, zigzag) }

// Doubles describe floats of both widths.
type Doubles struct{ Range[float64] }

func (m *Doubles) fields(w *wire) { m.spelled(w, double) }

// Decimals are spelled as text.
type Decimals struct{ Range[string] }

func (m *Decimals) fields(w *wire) { m.spelled(w, text) }

// Strings have a shortened bound in place of a minimum or maximum that is too long.
type Strings struct {
	Min, Max, LowerBound, UpperBound Optional[string]
	Bytes                            Optional[int64]
}

func (m *Strings) fields(w *wire) {
	text.optional(w, 1, &m.Min)
	text.optional(w, 2, &m.Max)
	zigzag.optional(w, 3, &m.Bytes)
	text.optional(w, 4, &m.LowerBound)
	text.optional(w, 5, &m.UpperBound)
}

// Booleans count the values that are true, in a list of one.
type Booleans struct{ Trues []int64 }

func (m *Booleans) fields(w *wire) { packed(w, 1, &m.Trues) }

// Binaries have no bounds.
type Binaries struct{ Bytes Optional[int64] }

func (m *Binaries) fields(w *wire) { zigzag.optional(w, 1, &m.Bytes) }

// Timestamps are bounded in milliseconds since 1970, and nanoseconds beyond those, plus one.
// The older bounds that depend on the writer's zone are left out.
type Timestamps struct {
	MinMillis, MaxMillis, MinNanos, MaxNanos Optional[int64]
}

func (m *Timestamps) fields(w *wire) {
	zigzag.optional(w, 3, &m.MinMillis)
	zigzag.optional(w, 4, &m.MaxMillis)
	integer.optional(w, 5, &m.MinNanos)
	integer.optional(w, 6, &m.MaxNanos)
}
