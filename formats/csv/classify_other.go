//go:build !amd64 || purego

package csv

func classify(dst []classes, data []byte, delimiter byte) { classifyWords(dst, data, delimiter) }
func positions(dst []uint32, blocks []classes) int        { return positionsByBits(dst, blocks) }
