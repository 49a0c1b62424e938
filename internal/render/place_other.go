//go:build !amd64 || purego

package render

const placesFours = false

func placeFloatFours([]byte, []int, []float64) int { return 0 }
