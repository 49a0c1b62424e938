package column

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/strata/strata/internal/pool"
)

// Coded is the type of strings that are left as codes into a dictionary. It is no part of the plain
// form, so only a caller that asks for it meets it. A Buffer or View of it holds the codes alone.
// The entries may repeat, and none is null.
var Coded arrow.DataType = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}

// IsCoded says whether an array is of the type Coded.
func IsCoded(data arrow.ArrayData) bool { return data.DataType().ID() == arrow.DICTIONARY }

// SetEntries completes an array that was finished from a buffer of codes. It retains the entries.
func SetEntries(codes, entries arrow.ArrayData) { codes.(*array.Data).SetDictionary(entries) }

// GatherStrings is Gather for a Coded array, and a buffer of strings.
func (b *Buffer) GatherStrings(coded arrow.ArrayData, rows []int32) {
	v, entries := ViewOf(coded), ViewOf(coded.Dictionary())
	codes, wanted, present := Values[int32](&v), pool.Resize[int32](nil, len(rows)), pool.Get(len(rows))
	defer pool.Put(wanted)
	defer pool.Put(present)
	first, found := b.Len, 0
	for i, row := range rows {
		wanted[found], present[i] = codes[row], 0
		if !v.IsNull(int(row)) {
			found, present[i] = found+1, 1
		}
	}
	if found > 0 {
		b.Gather(&entries, wanted[:found])
	}
	if found < len(rows) {
		b.Spread(first, present)
		b.SetNulls(first, present)
	}
}

// Expand returns the strings that a Coded array stands for.
func Expand(coded arrow.ArrayData) arrow.ArrayData {
	b, rows := New(arrow.BinaryTypes.String), pool.Resize[int32](nil, coded.Len())
	defer b.Free()
	defer pool.Put(rows)
	for row := range rows {
		rows[row] = int32(row)
	}
	b.GatherStrings(coded, rows)
	return b.Finish()
}

// ExpandAll takes over a batch, and returns it with no column coded.
func ExpandAll(batch arrow.RecordBatch) arrow.RecordBatch {
	if !hasCodes(batch) {
		return batch
	}
	defer batch.Release()
	fields, columns := batch.Schema().Fields(), make([]arrow.ArrayData, batch.NumCols())
	for i, values := range batch.Columns() {
		if columns[i] = values.Data(); IsCoded(columns[i]) {
			columns[i], fields[i].Type = Expand(columns[i]), arrow.BinaryTypes.String
		} else {
			columns[i].Retain()
		}
	}
	return NewBatch(arrow.NewSchema(fields, nil), columns, int(batch.NumRows()))
}

// WithCodes returns a schema whose columns are coded where those of a batch are.
func WithCodes(schema *arrow.Schema, batch arrow.RecordBatch) *arrow.Schema {
	if !hasCodes(batch) {
		return schema
	}
	fields := schema.Fields()
	for i, values := range batch.Columns() {
		if IsCoded(values.Data()) {
			fields[i].Type = Coded
		}
	}
	return arrow.NewSchema(fields, nil)
}

func hasCodes(batch arrow.RecordBatch) bool {
	return IsPlain(batch) && slices.ContainsFunc(batch.Columns(), func(values arrow.Array) bool { return IsCoded(values.Data()) })
}

// CodedBytes is about how many bytes the strings take that a view's codes stand for, going by a sample.
// It is zero for a view that is not coded. The view remembers it, so the first call must not overlap another.
func (v *View) CodedBytes() int64 {
	const leastSample = 32
	if v.Entries == nil || v.Nulls == v.Len || v.codedBytes > 0 {
		return v.codedBytes
	}
	offsets, codes := ViewOf(v.Entries).Offsets, Values[int32](v)
	var bytes, sampled int64
	for row := 0; row < v.Len; row, sampled = row+(v.Len/leastSample|1), sampled+1 {
		if !v.IsNull(row) {
			bytes += int64(offsets[codes[row]+1] - offsets[codes[row]])
		}
	}
	v.codedBytes = max(bytes*int64(v.Len)/sampled, 1)
	return v.codedBytes
}
