package layout

import (
	"cmp"
	"context"
	"math"

	"github.com/strata/strata/convert"
	"github.com/strata/strata/convert/partition"
	"github.com/strata/strata/formats"
	"github.com/strata/strata/inspect/explain"
	"github.com/strata/strata/pushdown"
)

// A sample is written as a scale model, with files, groups and pages that are smaller by its fraction. It then has as
// many of each as the whole would, over the same ranges of values, and a scan makes the same decisions and requests.
// But the bytes do not all grow alike:
//
//	values                             with the rows
//	footers, indexes, page headers     with the number of groups and pages, so as a rule not at all
//	dictionaries                       with the number of distinct values
type model struct {
	fraction float64

	// pageScale is more than the fraction where pages would be too small for a writer to judge their encoding by.
	pageScale float64

	variety map[string]float64
}

const (
	leastModelRows  = 320     // in a page
	leastModelPage  = 1 << 10 // bytes in a block of compression
	leastModelGroup = 64 << 10
)

// scale shrinks the sizes of an output, and returns the model that it is then.
func (sp *space) scale(out *convert.Output, fraction float64) model {
	t := targets[out.Format]
	size, rows := float64(cmp.Or(out.PageSize, t.PageSize)), float64(t.PageRows)
	if t.sizeEndsPage {
		rows = min(rows, size/sp.widest)
	}
	m := model{fraction, min(max(fraction, leastModelRows/rows), 1), sp.variety}
	out.PageSize, out.PageRows = int64(max(size*m.pageScale, leastModelPage)), int(float64(t.PageRows)*m.pageScale)
	out.GroupSize = int64(math.Ceil(float64(cmp.Or(out.GroupSize, formats.DefaultGroupSize)) * fraction))
	if out.Partition.Template != "" {
		out.Partition.TargetSize = int64(math.Ceil(partition.DefaultTargetSize * fraction))
	}
	return m
}

// A part is some bytes of a model's file, and how many times as many the whole would have.
type part struct {
	explain.Range
	growth float64

	holdsValues bool
	chunk       *formats.Node // of a page of values
	isProbed    bool          // a query reads a few bytes of it, however large it is

	dictionary float64 // of a column chunk: the bytes of one that only the whole would have
}

// partsOf maps the files of a model, by name. It leaves out what does not grow.
func (m model) partsOf(ctx context.Context, in convert.Input) (map[string][]part, error) {
	const depth = 3 // of pages and streams
	table, err := pushdown.Open(ctx, in.Paths, in.TableOptions())
	if err != nil {
		return nil, err
	}
	defer table.Close()
	parts := map[string][]part{}
	for _, listed := range table.Files() {
		file, _, err := listed.Open()
		if err != nil {
			return nil, err
		}
		root, err := file.Layout(ctx, depth)
		if err != nil {
			return nil, err
		}
		parts[listed.Name] = m.appendParts(nil, root, nil, 0)
	}
	return parts, nil
}

func (m model) appendParts(parts []part, n, parent *formats.Node, groupRows float64) []part {
	p := part{Range: explain.Range{Offset: n.Offset, Length: n.Length}, growth: 1 / m.fraction}
	switch stream := n.Detail("stream"); {
	case isDictionaryPage(n):
		p.growth = m.dictionaryGrowth(number(n, "values"), groupRows)
	case stream == "DICTIONARY_DATA", stream == "LENGTH" && number(n, "dictionary_size") > 0:
		p.growth = m.dictionaryGrowth(number(n, "dictionary_size"), groupRows)
	case n.Kind == "page-index", stream == "ROW_INDEX":
		p.growth *= m.pageScale
	case n.Kind == "bloom-filter":
		p.isProbed = true
	case n.Kind == "stream":
		p.holdsValues = true
	case n.Kind == "page":
		p.holdsValues, p.chunk = true, parent
		p.growth *= 1 - (1-m.pageScale)*number(n, "header")/float64(n.Length)
	default:
		first := len(parts)
		for _, child := range n.Children {
			parts = m.appendParts(parts, child, n, cmp.Or(number(n, "rows"), groupRows))
		}
		dictionary, shrinkage := m.missingDictionary(n, groupRows)
		if dictionary == 0 {
			return parts
		}
		for i := first; i < len(parts); i++ {
			parts[i].growth *= shrinkage
		}
		p.growth, p.dictionary = 1, dictionary
	}
	return append(parts, p)
}

func number(n *formats.Node, detail string) float64 {
	switch value := n.Detail(detail).(type) {
	case int:
		return float64(value)
	case int64:
		return float64(value)
	}
	return 0
}

// size forecasts the bytes of the whole. Rare matches have added some rows to the sample.
func (m model) size(bytes int64, parts map[string][]part, ordinaryShare float64) int64 {
	grown := bytes
	for _, file := range parts {
		var more float64
		for _, p := range file {
			more += p.dictionary + float64(p.Length)*(max(p.growth*ordinaryShare, 1)-1)
		}
		grown += int64(more)
	}
	return grown
}

// bytesRead forecasts what a scan of the model would read of the whole, where it matches so many rows.
func (m model) bytesRead(scan *explain.Report, parts map[string][]part, matches int64) int64 {
	var rows float64
	for _, file := range scan.Inputs {
		for _, group := range file.Groups {
			rows += float64(group.RowsRead)
		}
	}
	// The matches in the model stand for the real ones, whatever their number. Any other row stands for 1/fraction.
	correction := 1 + (float64(matches)*m.fraction-float64(scan.RowsMatched))/max(rows, float64(scan.RowsMatched), 1)
	bytes := float64(scan.BytesRead)
	for _, file := range scan.Inputs {
		for i, p := range parts[file.Name] {
			if p.holdsValues {
				p.growth *= correction * m.trim(file, parts[file.Name], i)
			}
			if p.dictionary > 0 && file.Covered(p.Range) > 0 {
				bytes += p.dictionary
			}
			if !p.isProbed {
				bytes += float64(file.Covered(p.Range)) * (p.growth - 1)
			}
		}
	}
	return int64(bytes)
}

// trim is the share of a page that smaller pages would have read. At each end of a run of
// pages, half of one is read for nothing, and that waste shrinks with the pages.
func (m model) trim(file *explain.File, parts []part, i int) float64 {
	share := 1.0
	for _, beside := range []int{i - 1, i + 1} {
		if beside >= 0 && beside < len(parts) && parts[i].chunk != nil && parts[beside].chunk == parts[i].chunk &&
			file.Covered(parts[beside].Range) < parts[beside].Length {
			share -= (1 - m.fraction/m.pageScale) / 2
		}
	}
	return share
}
