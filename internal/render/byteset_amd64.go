//go:build !purego

package render

import "golang.org/x/sys/cpu"

const vectorSize = 32

var hasVectors = cpu.X86.HasAVX2

// skipVectors is Skip for text of at least vectorSize bytes.
//
//go:noescape
func skipVectors(columns *[16]byte, text []byte) int
