//go:build !purego

package csv

import "golang.org/x/sys/cpu"

//go:noescape
func classifyAVX2(dst []classes, data []byte, delimiter byte)

func classify(dst []classes, data []byte, delimiter byte) {
	if !cpu.X86.HasAVX2 {
		classifyWords(dst, data, delimiter)
		return
	}
	classifyAVX2(dst, data[:64*len(dst)], delimiter)
}

//go:noescape
func positionsBMI(dst []uint32, blocks []classes) int

func positions(dst []uint32, blocks []classes) int {
	if !cpu.X86.HasBMI1 {
		return positionsByBits(dst, blocks)
	}
	return positionsBMI(dst, blocks)
}
