// Package early has a second core fault memory in while the first runs the libraries' initialisers,
// which saves a sixth of a short job. It imports next to nothing, so that its own comes before theirs.
package early

import "github.com/strata/strata/internal/pool"

func init() { go pool.FaultIn() }
