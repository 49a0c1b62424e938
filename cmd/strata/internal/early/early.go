// Package early spares a short job most of its page faults. It imports next to nothing, so that its
// initialisers come before the libraries'.
package early

import "github.com/strata/strata/internal/pool"

// A second core maps memory while the first runs those.
func init() { go pool.FaultIn() }
