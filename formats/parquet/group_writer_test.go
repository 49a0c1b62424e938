package parquet

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

// writeInParts writes one row group, with a part for each batch.
func writeInParts(t *rapid.T, schema *arrow.Schema, batches []arrow.RecordBatch, opts formats.WriteOptions) []byte {
	var (
		file  bytes.Buffer
		parts []formats.Group
		rows  int64
	)
	for _, batch := range batches {
		parts, rows = append(parts, formats.Group{Batches: []arrow.RecordBatch{batch}, FirstRow: rows}), rows+batch.NumRows()
	}
	e, err := Format.NewEncoder(&file, schema, opts)
	if err != nil {
		t.Fatal(err)
	}
	unit, err := e.(formats.PartEncoder).EncodeParts(t.Context(), slices.Values(parts))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(e.Append(unit), e.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// One thread encodes each part as it comes, and very many hold them all.
func TestAGroupInPartsIsTheSameAsAWholeOne(t *testing.T) {
	spec := formattest.Spec{NearTimes: true, Allow: formattest.Flat}
	rapid.Check(t, func(t *rapid.T) {
		fields := spec.Schema().Draw(t, "schema").Fields()
		fields[0].Type = rapid.SampledFrom([]arrow.DataType{fields[0].Type, arrow.ListOf(fields[0].Type)}).Draw(t, "first")
		schema := arrow.NewSchema(fields, nil)
		opts := formats.WriteOptions{
			PageRows:       rapid.IntRange(1, 400).Draw(t, "page rows"),
			PageSize:       rapid.Int64Range(64, 8<<10).Draw(t, "page size"),
			ParquetVersion: rapid.IntRange(1, 2).Draw(t, "version"),
		}
		var batches []arrow.RecordBatch
		for i, rows := range rapid.SliceOfN(rapid.IntRange(1, 300), 1, 6).Draw(t, "rows") {
			batches, opts.ExpectedRows = append(batches, spec.Batch(schema, rows, uint64(i))), opts.ExpectedRows+int64(rows)
		}
		want := formattest.WriteGroups(t, Format, schema, [][]arrow.RecordBatch{batches}, opts)
		for _, opts.Threads = range []int{1, 1000} {
			if got := writeInParts(t, schema, batches, opts); !bytes.Equal(got, want) {
				t.Fatalf("%d threads wrote other bytes", opts.Threads)
			}
		}
	})
}
