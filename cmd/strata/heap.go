package main

import (
	"runtime"
	"runtime/debug"
)

// putOffCollection lets the heap reach about 64 MB before the collector first runs, where it would
// at 4 MB, so that a short job never pays for it. The memory limit still holds.
func putOffCollection() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
