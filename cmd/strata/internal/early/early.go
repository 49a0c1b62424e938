// Package early spares a short job most of its page faults. It imports next to nothing, so that its
// initialisers come before the libraries'.
package early

import "github.com/strata/strata/internal/pool"

func init() {
	go pool.FaultIn() // on a second core, while the first runs those
	pool.GatherProgram()
}
