package bench

import (
	"math"
	"slices"
	"strings"
	"testing"
)

// madeUp is a result in which every job takes a second, give or take 1%, and reads and writes 1000 bytes.
func madeUp(name string, bytes int64, changes ...func(*Result)) Result {
	r := Result{Format: name, Compression: "none", Bytes: bytes, SortedBytes: bytes, Workloads: map[Job]Figure{}}
	for _, job := range []Job{Write, Scan, Aggregate, Filter, FilterSorted, Fetch, Append, Update} {
		r.Workloads[job] = Figure{Seconds: 1, Fastest: 0.99, Slowest: 1.01, BytesRead: 1000, BytesWritten: 1000}
	}
	for _, change := range changes {
		change(&r)
	}
	return r
}

func takes(job Job, fastest, median, slowest float64) func(*Result) {
	return func(r *Result) {
		r.Workloads[job] = Figure{Seconds: median, Fastest: fastest, Slowest: slowest, BytesRead: 1000, BytesWritten: 1000}
	}
}

func reads(job Job, bytes int64) func(*Result) {
	return func(r *Result) { r.Workloads[job] = Figure{Seconds: 1, Fastest: 1, Slowest: 1, BytesRead: bytes} }
}

func adviseOn(t *testing.T, name string, results ...Result) Advice {
	t.Helper()
	w, err := workloadNamed(name)
	if err != nil {
		t.Fatal(err)
	}
	return w.advise(results, []string{"key"})
}

func TestEachWorkloadFollowsItsOwnMeasures(t *testing.T) {
	results := []Result{
		madeUp("skips", 1000, reads(Aggregate, 10)),
		madeUp("appends", 1000, takes(Append, 0.1, 0.1, 0.1)),
		madeUp("small", 500),
		madeUp("writes", 1000, takes(Write, 0.1, 0.1, 0.1)),
	}
	for workload, want := range map[string]string{"olap": "skips", "oltp": "appends", "archive": "small", "exchange": "writes"} {
		for range results { // in whatever place it comes
			results = append(results[1:], results[0])
			if a := adviseOn(t, workload, results...); a.Format != want || a.Ranking[0].Tied {
				t.Errorf("%s: got %s, tied %v; want %s alone", workload, a.Format, a.Ranking[0].Tied, want)
			}
		}
	}
}

func TestCostIsTheGeometricMean(t *testing.T) {
	a := adviseOn(t, "exchange", madeUp("a", 2000, takes(Write, 4, 4, 4)), madeUp("b", 1000))
	if got := a.Ranking[1].Cost; math.Abs(got-2) > 1e-9 { // the cube root of 2 × 4 × 1
		t.Errorf("cost %v, want 2", got)
	}
	if want := "size 1.0 kB: the best, ahead of a (2.0 kB)"; !slices.Contains(a.Reasons, want) {
		t.Errorf("reasons %q lack %q", a.Reasons, want)
	}
}

func TestTiesGoToTheSmaller(t *testing.T) {
	for name, c := range map[string]struct {
		smaller Result
		tied    bool
	}{
		"steadily slower":  {madeUp("smaller", 900, takes(Write, 1.9, 2, 2.1)), false},
		"slower but noisy": {madeUp("smaller", 900, takes(Write, 1, 2, 2.1)), true},
		"barely slower":    {madeUp("smaller", 900, takes(Write, 1.25, 1.25, 1.25)), true},
	} {
		a := adviseOn(t, "exchange", madeUp("faster", 1000), c.smaller)
		said := strings.Contains(strings.Join(a.Reasons, "\n"), "overall a tie with faster")
		if a.Ranking[0].Format != "faster" || a.Ranking[1].Tied != c.tied || (a.Format == "smaller") != c.tied || said != c.tied {
			t.Errorf("%s: want tied %v, got %+v", name, c.tied, a)
		}
	}
}

func TestWhatLosesDataOrFailsIsNeverAdvised(t *testing.T) {
	out := []Result{
		{Format: "refuses", Error: "no"},
		madeUp("flattens", 1, func(r *Result) { r.Caveat = "nesting" }),
		madeUp("errs", 1, func(r *Result) { r.Workloads[Scan] = Figure{Error: "wrong answer"} }),
	}
	if a := adviseOn(t, "olap", append(out, madeUp("sound", 1e9))...); a.Format != "sound" || len(a.Ranking) != 1 {
		t.Errorf("got %+v", a)
	}
	if a := adviseOn(t, "olap", out...); a.Format != "" {
		t.Errorf("got %+v", a)
	}
}

func TestSortingMustPay(t *testing.T) {
	shrinksTo := func(bytes int64) func(*Result) { return func(r *Result) { r.SortedBytes = bytes } }
	for i, c := range []struct {
		workload string
		change   func(*Result)
		sorts    bool
	}{
		{"olap", reads(FilterSorted, 500), true},
		{"olap", reads(FilterSorted, 501), false},
		{"oltp", reads(FilterSorted, 1), false},
		{"archive", shrinksTo(900), true},
		{"archive", shrinksTo(901), false},
	} {
		if a := adviseOn(t, c.workload, madeUp("a", 1000, c.change)); (a.SortBy != nil) != c.sorts {
			t.Errorf("case %d: sorted by %v", i, a.SortBy)
		}
	}
}

func TestTheUsersQueryCounts(t *testing.T) {
	if a := adviseOn(t, "olap", madeUp("a", 900, reads(Query, 1000)), madeUp("b", 1000, reads(Query, 10))); a.Format != "b" {
		t.Errorf("got %+v", a)
	}
}
