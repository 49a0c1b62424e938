// Package version says which strata this is.
package version

import (
	"runtime/debug"
	"strings"
)

const module = "github.com/strata/strata"

// Number is the module's version without its "v", or 0.0.0-dev if the build did not record one.
func Number() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if number, ok := strings.CutPrefix(m.Version, "v"); ok && m.Path == module {
				return number
			}
		}
	}
	return "0.0.0-dev"
}
