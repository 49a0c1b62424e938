package storage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A staged file is written under a hidden name beside its destination and then renamed.
// The hidden name follows from the destination's and is locked while in use,
// so a second writer is turned away and what a killed one left is found and removed.
type staged struct {
	sink
	destination string
	overwrite   bool
	finished    bool
}

var errBusy = errors.New("another process is writing it")

func stagingName(destination string) string {
	folder, base := filepath.Split(destination)
	if len(base) > 200 {
		base = fmt.Sprintf("%x", sha256.Sum256([]byte(base)))
	}
	return folder + "." + base + ".strata-tmp"
}

// stage starts a file that will be no more readable than the one it replaces.
func stage(destination string, old fs.FileInfo, overwrite bool) (*staged, error) {
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	file, err := claim(destination, mode)
	if errors.Is(err, fs.ErrNotExist) {
		folder := filepath.Dir(destination)
		if _, err := os.Stat(folder); err == nil { // as /proc answers
			return nil, fmt.Errorf("no file can be made in %s", folder)
		}
		return nil, fmt.Errorf("the folder %s does not exist", folder)
	}
	if err != nil {
		return nil, Cause(err)
	}
	if old != nil {
		inheritAccess(file, old)
	}
	return &staged{sink: sink{file: file}, destination: destination, overwrite: overwrite}, nil
}

// claim creates a destination's staging file and locks it, first undoing what a killed writer left.
func claim(destination string, mode fs.FileMode) (*os.File, error) {
	name := stagingName(destination)
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		if err := removeAbandoned(name, func() error { return rollBack(destination) }); err != nil {
			return nil, err
		}
		file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil, errBusy
	case err != nil:
		return nil, err
	case !lock(file):
		_ = file.Close()
		return nil, errBusy
	}
	return file, nil
}

func (s *staged) Staged() bool { return true }

func (s *staged) KeepCopy() error {
	s.cached = true
	return nil
}

func (s *staged) Reread() (*io.SectionReader, error) {
	return io.NewSectionReader(s.file, 0, s.written), s.settle()
}

func (s *staged) Commit() error {
	if err := s.settle(); err != nil {
		return err
	}
	if err := s.file.Sync(); err != nil {
		return Cause(err)
	}
	if err := finish(s.file, s.publish); err != nil {
		return Cause(err)
	}
	s.finished = true
	syncFolder(filepath.Dir(s.destination))
	return nil
}

func (s *staged) publish() error {
	if !s.overwrite {
		// Unlike a rename, a link fails if the destination has appeared meanwhile.
		if err := os.Link(s.file.Name(), s.destination); err == nil {
			return os.Remove(s.file.Name())
		}
		if _, err := os.Lstat(s.destination); err == nil {
			return ErrExists
		}
	}
	return os.Rename(s.file.Name(), s.destination)
}

func (s *staged) Abort() {
	if !s.finished {
		s.finished = true
		_ = s.settle()
		_ = finish(s.file, func() error { return os.Remove(s.file.Name()) }) // the next run tries again
	}
}
