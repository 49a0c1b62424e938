package storage

import (
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Resolve spells a local name from the top and without links, as far as it exists.
func Resolve(name string) string {
	if !IsLocal(name) {
		return name
	}
	name = withoutLinks(name)
	if here, err := os.Getwd(); err == nil && !filepath.IsAbs(name) {
		return filepath.Join(withoutLinks(here), name)
	}
	return filepath.Clean(name)
}

func withoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	above, base := filepath.Split(strings.TrimRight(filepath.FromSlash(name), string(filepath.Separator)))
	if above == "" || base == "" {
		return name
	}
	return filepath.Join(withoutLinks(above), base)
}

// SameFile says whether two names lead to one file, or would.
func SameFile(a, b string) bool {
	switch x, y := locate(Shown(a)), locate(Shown(b)); {
	case x.scheme == "hdfs" && y.scheme == "hdfs": // a cluster has many names, and to mistake two for one is the safe error
		return path.Clean("/"+x.path) == path.Clean("/"+y.path) && (x.host == "" || y.host == "" || withPort(x.host) == withPort(y.host))
	case x.scheme != "" || y.scheme != "":
		return x.scheme == y.scheme && x.host == y.host && strings.TrimSuffix(x.path, "/") == strings.TrimSuffix(y.path, "/")
	}
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(first, second)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// Inside says whether a name lies somewhere below a folder, or would.
func Inside(name, folder string) bool {
	spelled := func(name string) string { return strings.TrimRight(filepath.ToSlash(Resolve(name)), "/") }
	return strings.HasPrefix(spelled(name), spelled(folder)+"/")
}

// Outside returns the working folder, or the nearest above it that is not within any of some inputs.
// A new file there does not become a part of the table that it was made from.
func Outside(inputs ...string) string {
	folder := "."
	for _, input := range inputs {
		for (SameFile(folder, input) || Inside(folder, input)) && !SameFile(folder, filepath.Join(folder, "..")) {
			folder = filepath.Join(folder, "..")
		}
	}
	return folder
}
