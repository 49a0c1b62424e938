package pushdown

import (
	"context"
	"errors"
	"iter"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/parallel"
	"github.com/strata/strata/pushdown/expr"
)

// A Scan is a query planned against a table's schema as it stands.
type Scan struct {
	table          *Table
	query          Query
	merged, schema *arrow.Schema   // the table's, and the result's
	fields         []arrow.Field   // of merged
	target         *formats.Format // or nil
	filter         *expr.Filter    // nil keeps every row
	view           *view
	outputs        []output
	chosen         int // how many of them Select and Drop chose

	// Each column of the table that is read has a slot.
	paths  []formats.Path
	slots  map[string]int
	inputs map[*expr.Column]int

	carriers map[int]int          // the slots of the table's columns that are unnested
	within   map[int]formats.Path // by slot, where in those its values are afterwards

	// The columns are read all at once; only those wanted, where every row is known to match;
	// or the filter's early and the rest late. The last two may be nil.
	all, wanted, early, late *columnSet

	coded []int // the slots that Query.Coded lets be so

	guessed      bool // a row of text may yet change the types
	final        bool // no row can
	seesInstants bool // an expression reads text that was kept for its offsets

	mappedDecisions func() map[*File]Decision // judgeMapped, once

	respelled sync.Map // the files' schemas with the table's names, by their own
	observing sync.Mutex
}

// An output is a column of the result: a slot, or a derived column or some field within it.
type output struct {
	slot    int
	derived *expr.Expr
	fields  formats.Path
	choice  Choice

	inMicros bool // it is computed in nanoseconds, and then converted
}

// Schema describes the batches that the scan yields.
func (s *Scan) Schema() *arrow.Schema { return s.schema }

// Chosen is how many of the schema's columns the query chose. The rest are there only as its Keys.
func (s *Scan) Chosen() int { return s.chosen }

// Projection is the columns that the scan may read of one of the table's files.
func (s *Scan) Projection(in *File) formats.Projection {
	return s.all.projection(s.schemaOf(in, in.schema()))
}

// Rows is the number of rows that the scan yields, or formats.Unknown if only reading them would tell.
func (s *Scan) Rows() int64 {
	if s.view.rounds != nil {
		return formats.Unknown
	}
	return s.table.sum(func(in *File) int64 {
		if rows := s.judgeFile(in).count(in.Rows()); rows != formats.Unknown || s.filter == nil || in.promised != nil {
			return rows
		}
		r, err := s.newFileReader(in)
		if err != nil || !r.indexed {
			return formats.Unknown
		}
		var rows int64
		for split, err := range in.file.Splits() {
			if err != nil || rows == formats.Unknown {
				return formats.Unknown
			}
			rows = plus(rows, r.judgeSplit(split).count(split.Extent().Rows))
		}
		return rows
	})
}

// A Task decodes one split into batches of the scan's schema, and hands them to yield.
type Task = formats.Task

// Tasks yields the scan's work in row order. Tasks may run at once, but must be started in that order.
func (s *Scan) Tasks() iter.Seq2[Task, error] { return s.tasks(nil) }

func (s *Scan) tasks(t *transience) iter.Seq2[Task, error] {
	splits := s.splitReaders(t)
	if s.table.looksAhead() {
		splits = ahead(splits)
	}
	return func(yield func(Task, error) bool) {
		for split, err := range splits {
			if err != nil {
				yield(nil, err)
				return
			}
			for _, task := range split.tasks() {
				if !yield(task, nil) {
					return
				}
			}
		}
	}
}

// splitReaders yields the splits of the files that are not skipped.
func (s *Scan) splitReaders(t *transience) iter.Seq2[*splitReader, error] {
	return func(yield func(*splitReader, error) bool) {
		for r, err := range s.fileReaders() {
			if err != nil {
				yield(nil, err)
				return
			}
			if s.observe(r.decision); r.decision.Skipped() {
				continue
			}
			r.transience = t
			for split, err := range r.splits() {
				if !yield(split, err) || err != nil {
					return
				}
			}
		}
	}
}

// fileReaders judges the files in order, and opens a few ahead those that are needed and not yet open.
func (s *Scan) fileReaders() iter.Seq2[*fileReader, error] {
	files := func(context.Context) iter.Seq2[*File, error] {
		return func(yield func(*File, error) bool) {
			for _, in := range s.table.files {
				if !yield(in, nil) {
					return
				}
			}
		}
	}
	// Files open under the table's context.
	return parallel.Map(context.Background(), s.table.openers(), files, func(_ context.Context, in *File) (*fileReader, error) {
		if d := s.judgeFile(in); d.Skipped() {
			return &fileReader{decision: d}, nil
		}
		r, err := s.newFileReader(in)
		if err == nil {
			in.announceIfSmall()
		}
		return r, err
	})
}

var errEnough = errors.New("the range has been read")

// ReadRange yields those of the table's rows from one number up to another, counted from zero, that pass
// the filter. It decodes no earlier row of a file or split whose number of rows is known.
func (s *Scan) ReadRange(ctx context.Context, rows formats.Range, yield func(arrow.RecordBatch) error) error {
	for _, in := range s.table.files {
		if rows.To <= max(rows.From, 0) {
			break
		}
		passed := in.Rows()
		if passed == formats.Unknown || passed > rows.From {
			var err error
			if passed, err = s.readRangeOf(ctx, in, rows, yield); err != nil {
				return err
			}
		}
		rows = formats.Range{From: rows.From - passed, To: rows.To - passed}
	}
	return nil
}

// readRangeOf returns how many of the file's rows it went past.
func (s *Scan) readRangeOf(ctx context.Context, in *File, rows formats.Range, yield func(arrow.RecordBatch) error) (passed int64, _ error) {
	r, err := s.newFileReader(in)
	if err != nil {
		return 0, err
	}
	for split, err := range r.splits() {
		if err != nil || passed >= rows.To {
			return passed, err
		}
		split.rowsBefore, split.yield = passed, yield
		within := formats.Range{From: max(rows.From-passed, 0), To: rows.To - passed}
		if count := split.Extent().Rows; count != formats.Unknown {
			passed += count
			err = split.read(ctx, r.all, formats.Selection{within}.Within(count), split.filterAndEmit)
		} else {
			err = split.read(ctx, r.all, nil, func(set rowset) error {
				defer set.release()
				first := passed
				passed += int64(set.rows)
				if from, to := max(rows.From, first), min(rows.To, passed); from < to {
					if err := split.filterAndEmit(set.slice(int(from-first), int(to-first))); err != nil {
						return err
					}
				}
				if passed >= rows.To {
					return errEnough
				}
				return nil
			})
		}
		if err != nil && !errors.Is(err, errEnough) {
			return passed, split.blame(err)
		}
	}
	return passed, nil
}

// everyRow is the rows of a split of any length.
var everyRow = formats.Selection{{To: math.MaxInt64}}
