//go:build !linux

package pool

func fresh(size int) []byte { return make([]byte, size) }

// FaultIn does something only on Linux.
func FaultIn() {}

// GatherProgram does something only on Linux.
func GatherProgram() {}
