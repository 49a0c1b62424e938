// Package version says which strata this is.
package version

import (
	"runtime/debug"
	"strings"
	"sync"
)

const module = "github.com/strata/strata"

// release is set by the linker in a release build.
var release string

// Writer is how a file names this program.
func Writer() string { return "strata " + Number() }

// Number is the module's version without its "v", or 0.0.0-dev if the build did not record one.
func Number() string { return number() }

// It is looked up once, since every file that is written asks.
var number = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if number, ok := strings.CutPrefix(m.Version, "v"); ok && m.Path == module {
				return number
			}
		}
	}
	return "0.0.0-dev"
})
