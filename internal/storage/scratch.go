package storage

import (
	"fmt"
	"io"
	"os"
)

// A scratch file holds a copy of something that cannot be read twice, and ends with the process.
type scratch struct {
	file *os.File
	size int64
}

func newScratch() (*scratch, error) {
	file, err := os.CreateTemp("", "strata-copy-*")
	if err != nil {
		return nil, scratchError(err)
	}
	_ = os.Remove(file.Name()) // where an open file cannot be removed, remove does it
	return &scratch{file: file}, nil
}

func scratchError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep a copy of it in %s (TMPDIR names another folder): %w", os.TempDir(), Cause(err))
}

func (s *scratch) Write(p []byte) (int, error) {
	n, err := s.file.WriteAt(p, s.size)
	s.size += int64(n)
	return n, scratchError(err)
}

func (s *scratch) reader() *io.SectionReader { return io.NewSectionReader(s.file, 0, s.size) }

func (s *scratch) truncate(size int64) error {
	s.size = size
	return scratchError(s.file.Truncate(size))
}

func (s *scratch) remove() {
	if s != nil && s.file.Close() == nil {
		_ = os.Remove(s.file.Name()) // most likely gone already
	}
}
