//go:build !linux

package pool

func preferHugePages([]byte) {}

// FaultIn does something only on Linux.
func FaultIn() {}
