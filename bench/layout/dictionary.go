package layout

import (
	"math"
	"slices"
	"sort"

	"github.com/strata/strata/formats"
)

// seen is how many of some equally common values occur in so many rows.
func seen(variety, rows float64) float64 { return -variety * math.Expm1(-rows/variety) }

// varietyOf is the inverse of seen.
func varietyOf(distinct, rows float64) float64 {
	return float64(1 + sort.Search(math.MaxInt32, func(n int) bool { return seen(float64(n+1), rows) >= distinct-0.5 }))
}

func isDictionaryPage(n *formats.Node) bool { return n.Detail("type") == "DICTIONARY_PAGE" }

// dictionaryGrowth is how many times as many entries a real group has as one of the model.
func (m model) dictionaryGrowth(entries, rows float64) float64 {
	if entries == 0 || entries >= rows {
		return 1 / m.fraction
	}
	return max(seen(varietyOf(entries, rows), rows/m.fraction)/entries, 1)
}

// missingDictionary forecasts a dictionary for a column chunk of Parquet that has none in the model, where values
// hardly repeat. They may in a real group, and a query that reads any page must then read all of the dictionary.
// It returns the bytes of dictionary to expect, and the share of their size that the pages keep.
func (m model) missingDictionary(chunk *formats.Node, rows float64) (bytes, shrinkage float64) {
	name, _ := chunk.Detail("column").(string)
	variety := m.variety[name]
	if chunk.Kind != "column-chunk" || variety == 0 || slices.ContainsFunc(chunk.Children, isDictionaryPage) {
		return 0, 1
	}
	realRows, perValue := rows/m.fraction, float64(chunk.Length)/rows
	entries := seen(variety, realRows)
	perIndex := math.Log2(entries+1) / 8
	if bytes = entries * perValue; bytes > float64(targets["parquet"].DictionarySize) {
		return 0, 1
	}
	// The writer judges by one page, so near a tie it gives some groups a dictionary and not others.
	const surely, never = 0.6, 1.2 // the size with one, to that without
	chance := min(max((never-(bytes/realRows+perIndex)/perValue)/(never-surely), 0), 1)
	return chance * bytes, 1 - chance*(1-perIndex/perValue)
}
