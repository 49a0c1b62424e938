package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageRoom is how far the heap may exceed the budget. With none, a job that uses all of a small
// budget would collect without pause.
const garbageRoom = 40 << 20

// paceCollector lets garbage grow by what a collection has to scan, rather than by all that is live:
// most of that is buffers, which cost nothing to mark. A short job never collects at all.
// The memory limit still holds.
//
// No fixed percentage does as well. At 100, a partitioned write peaks a third higher. At 25 it still
// peaks a fifth higher, and a selective filter takes twice the CPU time.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		const first = 2400 // per cent of the runtime's least heap of 4 MB
		collectAfter(first)
	}
}

func collectAfter(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new(*byte), func(struct{}) {
		const leastGarbage = 16 << 20
		heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
		metrics.Read(heap)
		live, scanned := max(heap[0].Value.Uint64(), 4<<20), heap[1].Value.Uint64()
		collectAfter(int(100 * max(leastGarbage, scanned, live/8) / live))
	}, struct{}{})
}
