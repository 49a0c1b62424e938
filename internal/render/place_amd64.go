//go:build !purego

package render

import "golang.org/x/sys/cpu"

var placesFours = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// placeFloatFours prints as Float64 does. It stops before any four that are not all short and plain,
// and returns how many it placed.
//
//go:noescape
func placeFloatFours(text []byte, ends []int, values []float64) int
