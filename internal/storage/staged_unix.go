//go:build unix

package storage

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// lock says whether this process now holds the file that its name leads to. The lock ends with the process.
func lock(file *os.File) bool {
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return false
	}
	held, err := file.Stat()
	named, nameErr := os.Lstat(file.Name())
	return err == nil && nameErr == nil && os.SameFile(held, named)
}

// removeAbandoned removes a file that nobody holds, after calling undo.
func removeAbandoned(name string, undo func() error) error {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err == nil {
		defer file.Close() //nolint:errcheck // nothing was written
		if !lock(file) {
			return errBusy
		}
		if err := undo(); err != nil {
			return err
		}
	}
	return os.Remove(name)
}

// finish renames or removes a file while its lock still holds, and closes it unless that fails.
func finish(file *os.File, change func() error) error {
	if err := change(); err != nil {
		return err
	}
	return file.Close()
}

// inheritAccess gives a file the owner and mode of the one it replaces, as far as this user may.
func inheritAccess(file *os.File, old fs.FileInfo) {
	mode := old.Mode().Perm()
	if stat, ok := old.Sys().(*syscall.Stat_t); ok {
		if file.Chown(int(stat.Uid), int(stat.Gid)) != nil && file.Chown(-1, int(stat.Gid)) != nil {
			mode &^= 0o070 // they were meant for another group
		}
	}
	_ = file.Chmod(mode) // failing leaves it private
}

// mayWrite says whether the owner of a journal could have written a file. In a shared folder,
// anybody can leave a journal.
func mayWrite(journal, file fs.FileInfo) bool {
	writer, owner := journal.Sys().(*syscall.Stat_t), file.Sys().(*syscall.Stat_t)
	return writer.Uid == owner.Uid || writer.Uid == 0 || file.Mode()&0o002 != 0 || file.Mode()&0o020 != 0 && writer.Gid == owner.Gid
}

// syncFolder makes a rename last, on the file systems that need and allow it.
func syncFolder(name string) {
	if folder, err := os.Open(name); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
