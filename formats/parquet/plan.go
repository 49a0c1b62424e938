package parquet

import (
	"cmp"
	"slices"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/meta"
)

// The columns of a scan share these allowances, each getting between the least and the most.
const (
	readAheadTotal, leastReadAhead, mostReadAhead = 8 << 20, 4 << 10, 1 << 20 // bytes
	windowTotal, leastWindow, mostWindow          = 1 << 19, 256, 4096        // levels

	mergedRead = 4 << 20 // the most that one read for several columns takes
	mergedGap  = 256     // the most unwanted bytes that it passes over at a time

	// Beyond its allowance, a run that is not worth a request of its own is also read whole.
	smallRun, smallRunsTotal = 256 << 10, 32 << 20
)

// A run is consecutive pages that a scan needs. It starts and ends between rows.
type run struct {
	span
	firstRow int64
	loaded   []byte // its bytes, if they were read with its neighbours'
}

// plan tells each cursor which pages hold the rows.
func (s *scan) plan(rows formats.Selection) error {
	columns := max(len(s.cursors), 1)
	readAhead := min(max(readAheadTotal/columns, leastReadAhead), mostReadAhead)
	chunks := make([]*chunk, len(s.cursors))
	for i, c := range s.cursors {
		chunks[i] = c.chunk
	}
	runs, wanted, err := s.group.locate(chunks, rows)
	if err != nil {
		return err
	}
	formats.Prefetch(s.group.file.src, wanted)
	var small []*run
	spare := min(smallRunsTotal, s.group.file.memory/32)
	for column, c := range s.cursors {
		c.pages = pageStream{file: s.group.file, readAhead: readAhead}
		c.window = min(max(windowTotal/columns, leastWindow), mostWindow)
		c.stepLimit = min(s.group.file.limits.RecordSize, 1<<30) + 2*s.budget
		c.runs, c.pageAt, c.unseen = runs[column], c.start, c.Column.Values
		for i := range c.runs {
			if size := c.runs[i].size(); len(c.runs) == 1 && size <= int64(readAhead) || size <= min(smallRun, spare) {
				small, spare = append(small, &c.runs[i]), spare-size
			}
		}
	}
	return s.loadTogether(small)
}

// announce is Read for a request that only announces.
func (g *rowGroup) announce(req formats.Request) error {
	rows := req.Rows.Within(g.Rows)
	if len(rows) == 0 {
		return nil
	}
	var chunks []*chunk
	g.file.root.eachLeaf(req.Columns, func(l *leaf) {
		if c, err := g.chunk(l); err == nil { // reading reports the others
			chunks = append(chunks, c)
		}
	})
	_, wanted, err := g.locate(chunks, rows)
	req.Announce(wanted)
	return err
}

// locate returns the runs of each chunk that hold some rows, and all the bytes that reading those takes.
func (g *rowGroup) locate(chunks []*chunk, rows formats.Selection) (runs [][]run, wanted [][2]int64, _ error) {
	everyRow := rows[0] == formats.Range{To: g.Rows}
	if !everyRow {
		if err := g.preloadOffsetIndexes(chunks); err != nil {
			return nil, nil, err
		}
	}
	runs = make([][]run, len(chunks))
	for i, c := range chunks {
		runs[i] = []run{{span: c.span}}
		if !everyRow {
			locations, err := c.offsetIndex()
			if err != nil {
				return nil, nil, err
			}
			if locations != nil {
				runs[i] = runsOf(locations, rows, g.Rows)
			}
			if locations != nil && needsDictionary(c.Column, locations, runs[i]) {
				wanted = append(wanted, [2]int64{c.start, locations[0].Offset})
			}
		}
		for _, r := range runs[i] {
			wanted = append(wanted, [2]int64{r.start, r.end})
		}
	}
	return runs, wanted, nil
}

// needsDictionary says whether some runs are known to. A writer that gives up on a dictionary does so for good.
func needsDictionary(c *meta.Column, pages []meta.PageLocation, runs []run) bool {
	coded := 0
	for _, stats := range c.EncodingStats {
		if stats.PageType != meta.DictionaryPage && stats.Encoding.UsesDictionary() {
			coded += int(stats.Count)
		}
	}
	return onlyUsesDictionary(c) || len(runs) > 0 && coded > 0 && runs[0].start <= pages[min(coded, len(pages))-1].Offset
}

// preloadOffsetIndexes reads those of some chunks at one go, if they lie close together.
func (g *rowGroup) preloadOffsetIndexes(chunks []*chunk) error {
	var whole span
	var wanted int64
	var places [][2]int64
	for _, c := range chunks {
		if offset, length := meta.Or(c.OffsetIndexOffset, 0), int64(meta.Or(c.OffsetIndexLength, 0)); g.file.holds(offset, length) {
			whole, wanted = whole.including(span{offset, offset + length}), wanted+length
			places = append(places, [2]int64{offset, offset + length})
		}
	}
	if wanted == 0 || whole.size() > min(2*wanted+leastReadAhead, mergedRead) {
		formats.Prefetch(g.file.src, places)
		return nil
	}
	formats.Prefetch(g.file.src, [][2]int64{{whole.start, whole.end}})
	indexes, err := columnar.Preload(g.file.src, whole.start, whole.size())
	for _, c := range chunks {
		c.indexes = indexes
	}
	return err
}

// runsOf returns the pages that hold any of the rows.
func runsOf(pages []meta.PageLocation, rows formats.Selection, groupRows int64) (runs []run) {
	adjacent := false
	for i, p := range pages {
		for len(rows) > 0 && rows[0].To <= p.FirstRow {
			rows = rows[1:]
		}
		wanted := len(rows) > 0 && rows[0].From < rowsOf(pages, i, groupRows).To
		if wanted && !adjacent {
			runs = append(runs, run{span: span{start: p.Offset}, firstRow: p.FirstRow})
		}
		adjacent = wanted
		if wanted {
			runs[len(runs)-1].end = p.Offset + int64(p.Size)
		}
	}
	return runs
}

// loadTogether reads small runs that are neighbours in the file at one go.
func (s *scan) loadTogether(runs []*run) error {
	slices.SortFunc(runs, func(a, b *run) int { return cmp.Compare(a.start, b.start) })
	for len(runs) > 0 {
		whole, n := runs[0].span, 1
		for ; n < len(runs) && runs[n].start <= whole.end+mergedGap && runs[n].end <= whole.start+mergedRead; n++ {
			whole.end = max(whole.end, runs[n].end)
		}
		block, err := formats.ReadRange(s.group.file.src, whole.start, whole.size())
		if err != nil {
			return err
		}
		s.blocks = append(s.blocks, block)
		for _, r := range runs[:n] {
			r.loaded = block[r.start-whole.start : r.end-whole.start]
		}
		runs = runs[n:]
	}
	return nil
}
