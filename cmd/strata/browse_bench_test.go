//go:build unix

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// BenchmarkBrowse times a visit to each of the files that STRATA_BROWSE lists, as PATH would: from the
// start of the process to the first rows, and from G to the last. The peak of memory is that of the
// whole visit, which also scrolls a thousand pages from each end.
//
//	STRATA_BROWSE=/data/orders.csv:/data/orders.parquet go test ./cmd/strata -run '^$' -bench Browse -benchtime 3x
func BenchmarkBrowse(b *testing.B) {
	names := filepath.SplitList(os.Getenv("STRATA_BROWSE"))
	if len(names) == 0 {
		b.Skip("STRATA_BROWSE names no file")
	}
	for _, name := range names {
		b.Run(filepath.Base(name), func(b *testing.B) {
			var first, last time.Duration
			var peak int64
			for b.Loop() {
				began := time.Now()
				term := browseIn(b, "", "strata", name).see(`^│ +17 +\S`)
				first += time.Since(began)
				term.scroll(pageDown)

				began = time.Now()
				term.press("G").until("the last row", func() bool {
					at, total := term.position()
					return at == total && at != ""
				})
				last += time.Since(began)
				term.scroll(pageUp)

				term.press("q").exitCode()
				peak = max(peak, int64(term.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)) //nolint:unconvert // its type varies
			}
			if runtime.GOOS != "darwin" {
				peak <<= 10 // it is in KiB
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()*1000/float64(b.N), "ms-to-first-rows")
			b.ReportMetric(last.Seconds()*1000/float64(b.N), "ms-to-last-row")
			b.ReportMetric(float64(peak)/(1<<20), "MiB-peak")
		})
	}
}

var (
	positionPattern = regexp.MustCompile(`row ([\d,]+) of ([\d,+]+) ·`)
	unreadPattern   = regexp.MustCompile(`(?m)^│ +[\d,]+ +│$`)
)

// position is the cursor's row and the number of rows, or nothing while a row in view has not been read.
func (t *terminal) position() (at, total string) {
	text := t.screen.String()
	if found := positionPattern.FindStringSubmatch(text); found != nil && !unreadPattern.MatchString(text) {
		return found[1], found[2]
	}
	return "", ""
}

// scroll presses a key a thousand times, and now and then waits for the rows, unless they end first.
func (t *terminal) scroll(key string) {
	const bursts, pages = 50, 20
	var at, total string
	t.until("rows", func() bool { at, total = t.position(); return at != "" })
	for range bursts {
		if key == pageDown && at == total || key == pageUp && at == "1" {
			return
		}
		before := at
		// A dialog that opens after the burst shows that every key of it has been dealt with.
		t.press(strings.Repeat(key, pages), ":").see("Go to row").press(escape).see("not Go to row")
		t.until("other rows", func() bool { at, total = t.position(); return at != "" && at != before })
	}
}
