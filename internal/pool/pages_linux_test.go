package pool

import (
	"bytes"
	"runtime"
	"testing"
)

func TestBuffersKeepTheirBytesWhileMemoryIsFaultedIn(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	done := make(chan struct{})
	go func() { FaultIn(); close(done) }()
	var buffers [][]byte
	fill := func(size int) {
		buf := fresh(size)
		copy(buf[:cap(buf)], bytes.Repeat([]byte{byte(len(buffers))}, cap(buf)))
		buffers = append(buffers, buf)
	}
	for range 20 {
		fill(large)
	}
	<-done
	for range 2 * reserveSize / (3 * large) {
		fill(3 * large)
	}
	runtime.GC()
	for i, buf := range buffers {
		if bytes.Count(buf, []byte{byte(i)}) != len(buf) {
			t.Fatalf("buffer %d was overwritten", i)
		}
	}
	if exists := reserve.rest != nil; exists == poisons {
		t.Errorf("the reserve exists: %v; the race detector is on: %v", exists, poisons)
	}
	if left := len(reserve.rest); left >= 3*large {
		t.Errorf("%d bytes of the reserve went unused", left)
	}
}
