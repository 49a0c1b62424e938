package convert

import (
	"sync"
	"sync/atomic"
	"time"
)

// Progress is how far a job has come with its present step.
type Progress struct {
	Step     string
	Fraction float64 // from 0 to 1, or negative if the total is not known
	Bytes    int64   // read
	Rows     int64   // finished
	Elapsed  time.Duration
}

// A meter counts a job's work, and reports it at intervals.
type meter struct {
	bytes, rows atomic.Int64
	earlier     atomic.Int64 // the bytes of the steps before this one
	step        atomic.Pointer[step]
	done        chan struct{}
	reporting   sync.WaitGroup
}

type step struct {
	name                  string
	began                 time.Time
	totalBytes, totalRows int64 // negative if not known
}

func newMeter(report func(Progress)) *meter {
	m := &meter{done: make(chan struct{})}
	if m.begin("opening", -1, -1); report == nil {
		return m
	}
	m.reporting.Go(func() {
		for ticks := time.Tick(100 * time.Millisecond); ; {
			select {
			case <-ticks:
				report(m.progress())
			case <-m.done:
				return
			}
		}
	})
	return m
}

func (m *meter) begin(name string, totalBytes, totalRows int64) {
	m.earlier.Add(m.bytes.Swap(0))
	m.rows.Store(0)
	m.step.Store(&step{name, time.Now(), totalBytes, totalRows})
}

// rename begins a step of unknown length, and keeps the counts.
func (m *meter) rename(name string) { m.step.Store(&step{name, m.step.Load().began, -1, -1}) }

func (m *meter) addRows(rows int64) { m.rows.Add(rows) }

func (m *meter) progress() Progress {
	s := m.step.Load()
	p := Progress{Step: s.name, Fraction: -1, Bytes: m.bytes.Load(), Rows: m.rows.Load(), Elapsed: time.Since(s.began)}
	// Rows are the truer measure, since a scan may read only some of the bytes.
	if s.totalRows > 0 {
		p.Fraction = float64(p.Rows) / float64(s.totalRows)
	} else if s.totalBytes > 0 {
		p.Fraction = min(float64(p.Bytes)/float64(s.totalBytes), 1)
	}
	return p
}

func (m *meter) stop() {
	close(m.done)
	m.reporting.Wait()
}
