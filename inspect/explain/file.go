package explain

import (
	"context"
	"fmt"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/pushdown"
)

// add sums up the history of a file.
func (r *Report) add(ctx context.Context, scan *pushdown.Scan, in *pushdown.File, h history) error {
	f := &File{Name: in.Name, Format: in.Format.Name, Fate: fateOf(h.decision), Touched: h.touched()}
	for _, read := range h.reads {
		f.Requests, f.BytesRead, f.BytesTotal = f.Requests+1, f.BytesRead+read.Length, max(f.BytesTotal, read.end())
	}
	f.BytesTotal = max(f.BytesTotal, in.Size()) // of a pipe that the limit cut short, only what came is known
	unread := f.BytesTotal - covered(f.Touched, Range{0, f.BytesTotal})
	for _, d := range h.splits {
		f.RowsMatched += d.Matched
	}

	f.SavedBySkipping = unread
	if file, survey := surveyOf(in, h); survey.Columnar {
		spared, err := r.addGroups(f, file, h)
		if err == nil && f.Outcome != Skipped {
			f.SavedByProjection = unread // where no row was spared, this includes indexes
		}
		if err == nil && spared && f.Outcome != Skipped {
			f.SavedByProjection, err = unwantedBytes(ctx, survey, scan.Projection(in), f.Touched)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		f.SavedBySkipping -= f.SavedByProjection
	}
	r.Files.count(f.Outcome == Skipped)
	r.Figures.add(f.Figures)
	r.Inputs = append(r.Inputs, f)
	return nil
}

// surveyOf describes a file, unless the scan had no need to open it.
func surveyOf(in *pushdown.File, h history) (formats.File, formats.Survey) {
	if len(h.reads) > 0 {
		file, _, _ := in.Open() // it is open already
		if surveyor, ok := file.(formats.Surveyor); ok {
			return file, surveyor.Survey()
		}
	}
	return nil, formats.Survey{}
}

func fateOf(d *pushdown.Decision) Fate {
	if d == nil {
		return Fate{Outcome: NotReached}
	}
	fate := Fate{Read, d.By, d.Verdict.Reason()}
	switch {
	case d.Skipped():
		fate.Outcome = Skipped
	case d.Rows != nil:
		fate.Outcome = PartlyRead
	case d.Verdict.All():
		fate.Reason = "every row matches: " + fate.Reason
	}
	return fate
}

// addGroups lists a file's groups, and says whether any of their rows went unread.
func (r *Report) addGroups(f *File, file formats.File, h history) (spared bool, _ error) {
	decisions := map[int]*pushdown.Decision{}
	for i, d := range h.splits {
		decisions[d.Group.Index] = &h.splits[i]
	}
	for split, err := range file.Splits() {
		if err != nil {
			return false, err
		}
		e := split.Extent()
		d := decisions[e.Index]
		g := Group{Kind: e.Kind, Index: e.Index, Range: Range{e.Offset, e.Length}, Fate: fateOf(d), Rows: e.Rows}
		if f.Outcome == Skipped {
			g.Fate = f.Fate
		}
		if d != nil {
			g.RowsMatched, spared = d.Matched, spared || d.Spared > 0
			for _, rows := range d.Rows.Within(e.Rows) {
				g.RowsRead += rows.To - rows.From
			}
			for _, page := range d.Pages {
				g.Pages.count(page.Skipped)
				r.Pages.count(page.Skipped)
			}
		}
		r.Groups.count(g.Outcome == Skipped)
		f.Groups, spared = append(f.Groups, g), spared || g.Outcome != Read
	}
	return spared, nil
}

// unwantedBytes counts what was never read of the columns that a projection leaves out.
func unwantedBytes(ctx context.Context, survey formats.Survey, kept formats.Projection, touched []Range) (bytes int64, _ error) {
	if kept == nil {
		return 0, nil
	}
	for group, err := range survey.Groups(ctx, formats.Effort{}) {
		if err != nil {
			return 0, err
		}
		for _, span := range group.Spans {
			if !keeps(kept, survey.Columns[span.Column].Path) {
				bytes += span.Length - covered(touched, Range{span.Offset, span.Length})
			}
		}
	}
	return bytes, nil
}

func keeps(p formats.Projection, path formats.Path) bool {
	kept := true
	for i := 0; kept && i < len(path); i++ {
		p, kept = p.Field(path[i])
	}
	return kept
}
