//go:build !amd64 || purego

package render

const (
	vectorSize = 0
	hasVectors = false
)

func skipVectors(*[16]byte, []byte) int { panic("unreachable") }
