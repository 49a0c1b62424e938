package storage

import "path/filepath"

// Outside returns the working folder, or the nearest above it that is not within any of some inputs.
// A new file there does not become a part of the table that it was made from.
func Outside(inputs ...string) string {
	folder := "."
	for _, input := range inputs {
		for IsLocal(input) && Resolve(folder) != Resolve(filepath.Join(folder, "..")) {
			if below, err := filepath.Rel(Resolve(input), Resolve(folder)); err != nil || !filepath.IsLocal(below) {
				break
			}
			folder = filepath.Join(folder, "..")
		}
	}
	return folder
}
