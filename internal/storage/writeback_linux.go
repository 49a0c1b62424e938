package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

func startWriteBack(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE) // a hint; Sync reports failures
}

// bypassCache turns direct writes on or off, and says whether the file system allowed it.
func bypassCache(file *os.File, on bool) bool {
	flags, err := unix.FcntlInt(file.Fd(), unix.F_GETFL, 0)
	if flags &^= unix.O_DIRECT; on {
		flags |= unix.O_DIRECT
	}
	if err == nil {
		_, err = unix.FcntlInt(file.Fd(), unix.F_SETFL, flags)
	}
	return err == nil
}
