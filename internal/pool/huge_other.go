//go:build !linux

package pool

func preferHugePages([]byte) {}
