// Package seeded makes property tests repeatable. A test file imports it for that effect:
//
//	import _ "github.com/strata/strata/internal/seeded"
//
// RAPID_SEED or -rapid.seed picks another seed, and zero a random one.
package seeded

import (
	"flag"
	"os"

	_ "pgregory.net/rapid" // which defines the flags
)

func init() {
	setDefault("RAPID_SEED", "rapid.seed", "1")
	setDefault("RAPID_NOFAILFILE", "rapid.nofailfile", "true") // the seed reproduces a failure
	setDefault("RAPID_SHRINKTIME", "rapid.shrinktime", "3s")
}

func setDefault(variable, name, value string) {
	if _, set := os.LookupEnv(variable); !set {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
}
