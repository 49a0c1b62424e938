package storage

import "path/filepath"

// Within says whether a local name is an input, or lies below it.
func Within(input, name string) bool {
	below, err := filepath.Rel(Resolve(input), Resolve(name))
	return IsLocal(input) && IsLocal(name) && err == nil && filepath.IsLocal(below)
}

// Outside returns the working folder, or the nearest above it that is not within any of some inputs.
// A new file there does not become a part of the table that it was made from.
func Outside(inputs ...string) string {
	folder := "."
	for _, input := range inputs {
		for Within(input, folder) && !SameFile(folder, filepath.Join(folder, "..")) {
			folder = filepath.Join(folder, "..")
		}
	}
	return folder
}
