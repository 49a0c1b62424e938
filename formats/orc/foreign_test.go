package orc

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

func fixture(t testing.TB, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// fixtureRow is a row of the table in testdata/make.py.
func fixtureRow(i int64) []any {
	row := []any{
		i*i*2 - 5000, fmt.Sprint("the value é", i/10*2), float64(i) / 4, decimal256.FromI64(i*10 - 1000),
		i*2 - 100, (i - 50) * 86_400_250_000_001, slices.Repeat([]any{i%2 == 0}, int(i%3)),
	}
	if i%7 == 0 {
		row[0] = nil
	}
	return row
}

func TestFilesOfTheCppLibrary(t *testing.T) {
	for _, name := range []string{"v11-none.orc", "v12-zstd.orc"} {
		rows := formattest.CheckFile(t, Format, fixture(t, name)).Rows()
		if len(rows) != 300 {
			t.Fatalf("%s has %d rows", name, len(rows))
		}
		for i, row := range rows {
			if want := fixtureRow(int64(i)); !formattest.Same(row, want) {
				t.Fatalf("%s: row %d is %v, want %v", name, i, row, want)
			}
		}
	}
}

func TestBloomFiltersOfTheCppLibrary(t *testing.T) {
	split := firstSplit(t, openBytes(t, fixture(t, "v12-zstd.orc")))
	want := formats.Probe{Rows: formats.Selection{{From: 100, To: 200}}, By: "bloom filter"}
	for column, value := range fixtureRow(150)[:6] {
		got, err := split.Probe(t.Context(), formats.Path{column}, []formats.Value{value})
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("column %d: %v is in %+v, %v; want %+v", column, value, got, err, want)
		}
	}
}

func TestPagesOfTheCppLibrary(t *testing.T) {
	split := firstSplit(t, openBytes(t, fixture(t, "v12-zstd.orc")))
	for column := range 6 {
		pages, err := split.Pages(t.Context(), formats.Path{column})
		if err != nil || len(pages) != 3 {
			t.Fatalf("column %d has pages %v, %v", column, pages, err)
		}
		last, least, most := pages[2], fixtureRow(200)[column], fixtureRow(299)[column]
		if last.Rows != (formats.Range{From: 200, To: 300}) || last.Min != least || last.Max != most || !last.NullsKnown {
			t.Errorf("column %d: the last page is %+v, want %v to %v", column, last, least, most)
		}
	}
}
