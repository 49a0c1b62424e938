//go:build !linux

package storage

import "os"

func startWriteBack(*os.File, int64, int64) {}
func bypassCache(*os.File, bool) bool       { return false }
