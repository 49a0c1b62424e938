//go:build !amd64 || purego

package frame

var hasKernels = false

func matchKernel(*matcher, int, int)               {}
func encodeKernel(*tables, []byte, []sequence)     {}
func codeKernel(*code, *bitWriter, []byte, []byte) {}
