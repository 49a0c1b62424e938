package storage

import "strconv"

// Version tells one content of an open file from another, also between processes.
// It is empty where the store has no such mark.
func Version(object Object) string {
	switch o := object.(type) {
	case counted:
		return Version(o.Object)
	case *ranged:
		return o.tag
	case *file:
		return strconv.FormatInt(o.info.ModTime().Unix(), 10) // machines that share a disk may not agree on less
	}
	return ""
}
