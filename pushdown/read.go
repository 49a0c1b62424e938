package pushdown

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/option"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/pushdown/expr"
)

// A fileReader is a scan as it applies to one open file.
type fileReader struct {
	scan     *Scan
	in       *File
	decision Decision

	transience *transience // or nil

	all, wanted *conformer
	early, late *conformer // nil unless reading in two steps can save work

	indexed bool // its splits have statistics that the filter may use
	sources map[*expr.Column]source
	gap     int64 // the most rows between survivors that are quicker to decode than to pass over
}

func (s *Scan) newFileReader(in *File) (_ *fileReader, err error) {
	file, _, err := in.Open()
	if err != nil {
		return nil, err
	}
	r := &fileReader{scan: s, in: in, decision: s.judgeFile(in)}
	r.all, err = s.all.of(in)
	if r.wanted = r.all; err != nil || s.filter == nil {
		return r, in.fail(err)
	}
	var survey formats.Survey
	if !s.query.NoPushdown {
		survey = file.Survey()
	}
	r.indexed, r.sources = survey.HasStatistics, s.sourcesIn(in, s.schemaOf(in, file.Schema()))
	if r.wanted, err = s.wanted.of(in); err != nil || !survey.Columnar {
		return r, in.fail(err)
	}
	if !survey.PicksRows {
		r.gap = leastGap
	}
	if r.early, err = s.early.of(in); err == nil {
		r.late, err = s.late.of(in)
	}
	if err == nil && r.early != nil && r.early.convert == nil && r.early.renamed == nil {
		r.early.predicates = r.predicates()
	}
	return r, in.fail(err)
}

// predicates returns the filter's predicates about columns that nothing else needs, unless a row may have to be blamed.
func (r *fileReader) predicates() map[int]formats.Predicate {
	predicates := map[int]formats.Predicate{}
	for c, predicate := range r.scan.filter.Predicates {
		if path := r.sources[c].path; len(path) == 1 && r.wanted.picks[r.scan.inputs[c]] == nil && !predicate.MayFail {
			predicates[path[0]] = func(answers, text []byte, offsets []int32) { predicate.Answer(answers, text, offsets) }
		}
	}
	return predicates
}

// splits yields those of the file's splits that are the table's. Earlier ones still count rows.
func (r *fileReader) splits() iter.Seq2[*splitReader, error] {
	return func(yield func(*splitReader, error) bool) {
		var index, rowsBefore int64
		own := cmp.Or(r.in.splits, &everyRow[0])
		for split, err := range r.in.file.Splits() {
			if err != nil {
				yield(nil, r.in.fail(err))
				return
			}
			if index >= own.To || index >= own.From && !yield(&splitReader{fileReader: r, Split: split, rowsBefore: rowsBefore}, nil) {
				return
			}
			index, rowsBefore = index+1, plus(rowsBefore, split.Extent().Rows)
		}
	}
}

// A splitReader is one reading of one split.
type splitReader struct {
	*fileReader
	formats.Split
	rowsBefore int64
	pruned     *Decision // nil unless that was done ahead

	yield      func(arrow.RecordBatch) error
	downstream error // what yield returned
	matched    int64

	verdicts    map[*expr.Column]verdicts
	codedSchema *arrow.Schema // of the last batch that had a coded column
}

func (r *splitReader) run(ctx context.Context, yield func(arrow.RecordBatch) error) error {
	r.yield = yield
	var d Decision
	var err error
	if r.pruned != nil {
		d = *r.pruned
	} else {
		d, err = r.prune(ctx, r.Split, nil)
	}
	switch {
	case err != nil, d.Skipped():
	case d.Outcome == Taken:
		err = r.read(ctx, r.wanted, nil, r.emit)
	case r.late == nil || d.Group.Rows == formats.Unknown:
		err = r.read(ctx, r.all, d.Rows, r.filterAndEmit)
	case len(r.late.picks) == 0:
		err = r.read(ctx, r.early, d.Rows, r.filterAndEmit)
	default:
		d.Spared, err = r.readInTwoSteps(ctx, d.Rows.Within(d.Group.Rows))
	}
	d.Matched = r.matched
	r.scan.observe(d)
	return r.blame(err)
}

// blame names the file, unless the error came from whoever takes the rows.
func (r *splitReader) blame(err error) error {
	if r.downstream != nil {
		return r.downstream
	}
	return r.in.fail(err)
}

// read decodes some columns of the selected rows.
func (r *splitReader) read(ctx context.Context, c *conformer, rows formats.Selection, use func(rowset) error) error {
	ahead := slices.Clone(rows)
	if rows == nil {
		ahead = slices.Clone(everyRow)
	} else if len(rows) == 0 {
		return nil
	}
	constants := repeats{}
	defer constants.release()
	return r.Read(ctx, r.request(c, rows), func(batch arrow.RecordBatch) error {
		set := rowset{rows: int(batch.NumRows()), first: r.rowsBefore, columns: make([]arrow.ArrayData, len(r.scan.paths))}
		set.runs, ahead = cutFirst(ahead, batch.NumRows())
		set.inFile = func(row int) int64 { return plus(r.rowsBefore, numbersAt(set.runs, []int32{int32(row)})[0]) }
		err := c.fill(&set, batch, constants)
		if batch.Release(); err != nil || set.rows == 0 {
			return err
		}
		if r.scan.view.rounds != nil {
			return r.scan.unnest(set, use)
		}
		return use(set)
	})
}

// match returns a pooled slice of the indexes of the rows that pass the filter.
func (r *splitReader) match(set rowset) (indexes []int32, err error) {
	set = r.withAnswers(set)
	defer set.release()
	err = r.scan.evaluate(set, r.scan.filter.Columns, option.Text("{Where}"), func(rows expr.Rows) (err error) {
		indexes, err = r.scan.filter.Match(nil, rows)
		return err
	})
	return indexes, err
}

func (r *splitReader) filterAndEmit(set rowset) error {
	if r.scan.filter == nil {
		return r.emit(set)
	}
	defer set.release()
	indexes, err := r.match(set)
	defer pool.Put(indexes)
	if err != nil || len(indexes) == 0 {
		return err
	}
	set.keepOnly(r.scan.wanted)
	return r.emit(set.gather(indexes))
}

// emit turns rows that passed the filter into a batch of the result.
func (r *splitReader) emit(set rowset) error {
	defer set.release()
	r.expandTested(set)
	columns := make([]arrow.ArrayData, len(r.scan.outputs))
	for i, o := range r.scan.outputs {
		data, err := r.scan.compute(o, set)
		if err == nil && o.choice.Keep != nil {
			data = o.choice.prune(data)
		}
		if err == nil && o.inMicros {
			data, err = toMicros(data, r.scan.schema.Field(i).Type)
		}
		if columns[i] = data; err != nil {
			column.Release(columns)
			return err
		}
	}
	r.matched += int64(set.rows)
	r.downstream = r.yield(column.NewBatch(r.schemaFor(columns), columns, set.rows))
	return r.downstream
}

// compute returns a new reference to an output's values.
func (s *Scan) compute(o output, set rowset) (values arrow.ArrayData, err error) {
	if o.derived == nil {
		return retainField(set.columns[o.slot], nil), nil
	}
	err = s.evaluate(set, o.derived.Columns, o.derived.Origin, func(rows expr.Rows) error {
		data, err := o.derived.Eval(rows)
		if err == nil {
			values = retainField(data, o.fields)
			data.Release()
		}
		return err
	})
	return values, err
}

// evaluate gives an expression its columns, and says where in the file it fails.
func (s *Scan) evaluate(set rowset, columns []*expr.Column, flag string, use func(expr.Rows) error) (err error) {
	given := make(map[*expr.Column]arrow.ArrayData, len(columns))
	for _, c := range columns {
		data := set.columns[s.inputs[c]]
		if c.Type.ID() == arrow.TIMESTAMP && data.DataType().ID() == arrow.STRING {
			if data, err = s.table.readInstants(data, c.Type); err != nil {
				break
			}
			defer data.Release()
		}
		given[c] = data
	}
	if err == nil {
		err = use(expr.Rows{Len: set.rows, Column: func(c *expr.Column) arrow.ArrayData { return given[c] }})
	}
	switch failure, ok := errors.AsType[*expr.RowError](err); {
	case !ok:
		return err
	case s.guessed:
		return formats.ErrWiden // with the final types it may not fail
	case set.inFile(failure.Row) == formats.Unknown:
		return inFlag(flag, err)
	default:
		return fmt.Errorf("row %d: %w", set.inFile(failure.Row)+1, inFlag(flag, err))
	}
}
