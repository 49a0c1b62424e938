//go:build !amd64 || purego

package frame

var hasKernels = false

func matchKernel(*matcher, int, int)           {}
func encodeKernel(*tables, []byte, []sequence) {}

// Decode declines everything: without assembly, the library is as fast.
func Decode(dst, _ []byte) (_ []byte, ok bool) { return dst, false }
