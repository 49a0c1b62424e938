package storage

import (
	"errors"
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/strata/strata/internal/pool"
)

// A sink writes a new file so that the flush at its end finds little left to do. Past its first
// megabytes the bytes go straight to the disk while the next are encoded, which also spares the
// kernel a page of cache for each, and other programs their cached files.
type sink struct {
	file             *os.File
	written, started int64
	cached           bool // it will be read again soon, or the file system allows nothing else
	direct           *directWriter
}

const (
	// writeBackEvery is how many bytes gather before the disk is told to start on them.
	writeBackEvery = 4 << 20

	// alignment suits every size of sector and page.
	alignment = 64 << 10

	directSize, directBuffers = 2<<20 - alignment, 4
)

func (s *sink) Write(p []byte) (n int, err error) {
	if head := int(-s.written & (alignment - 1)); s.direct == nil && !s.cached && s.written+int64(len(p)) > writeBackEvery && head < len(p) {
		if n, err = s.writeCached(p[:head]); err != nil {
			return n, err
		}
		if s.cached = !bypassCache(s.file, true); !s.cached {
			startWriteBack(s.file, s.started, s.written-s.started)
			s.direct = newDirectWriter(s.file)
		}
	}
	if s.direct == nil {
		more, err := s.writeCached(p[n:])
		return n + more, err
	}
	s.written += int64(len(p) - n)
	return len(p), Cause(s.direct.write(p[n:]))
}

func (s *sink) writeCached(p []byte) (int, error) {
	n, err := s.file.Write(p)
	if s.written += int64(n); s.written-s.started >= writeBackEvery {
		startWriteBack(s.file, s.started, s.written-s.started)
		s.started = s.written
	}
	return n, Cause(err)
}

// settle waits until the file holds all that was written, and can be used like any other.
func (s *sink) settle() (err error) {
	if s.direct != nil {
		err = s.direct.close()
		s.direct, s.started = nil, s.written
	}
	return Cause(err)
}

// Restart throws away what was written.
func (s *sink) Restart() error {
	_ = s.settle() // those bytes are not wanted
	s.written, s.started = 0, 0
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return Cause(err)
	}
	return Cause(s.file.Truncate(0))
}

// A directWriter gathers bytes in aligned buffers, which a goroutine writes in turn.
type directWriter struct {
	file       *os.File
	memory     []byte
	filling    []byte
	full, idle chan []byte
	failure    atomic.Pointer[error]
}

func newDirectWriter(file *os.File) *directWriter {
	w := &directWriter{
		file: file, memory: pool.Get(directBuffers*directSize + alignment),
		full: make(chan []byte, directBuffers), idle: make(chan []byte, directBuffers),
	}
	aligned := w.memory[-uintptr(unsafe.Pointer(&w.memory[0]))&(alignment-1):]
	for i := range directBuffers {
		w.idle <- aligned[i*directSize:][:0:directSize]
	}
	w.filling = <-w.idle
	go func() {
		defer close(w.idle)
		for buffer := range w.full {
			w.send(buffer)
			w.idle <- buffer[:0]
		}
	}()
	return w
}

func (w *directWriter) send(buffer []byte) {
	if w.err() != nil {
		return
	}
	n, err := w.file.Write(buffer)
	if errors.Is(err, syscall.EINVAL) && bypassCache(w.file, false) { // some file systems refuse only now
		_, err = w.file.Write(buffer[n:])
	}
	if err != nil {
		w.failure.Store(&err)
	}
}

func (w *directWriter) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// write reports the failure of an earlier one.
func (w *directWriter) write(p []byte) error {
	for len(p) > 0 {
		n := min(len(p), cap(w.filling)-len(w.filling))
		if w.filling, p = append(w.filling, p[:n]...), p[n:]; len(w.filling) == cap(w.filling) {
			w.full <- w.filling
			w.filling = <-w.idle
		}
	}
	return w.err()
}

// close writes the last bytes through the cache, since their number is not aligned.
func (w *directWriter) close() error {
	close(w.full)
	for range w.idle { //nolint:revive // it is closed after the last write
	}
	bypassCache(w.file, false)
	w.send(w.filling)
	pool.Put(w.memory)
	return w.err()
}
