package pool

import (
	"syscall"
	"unsafe"
)

// Go's heap grows in aligned steps of two huge pages.
const heapStep = 4 << 20

// These are only hints, which change no byte.
const madviseHuge, madvisePopulate = 14, 23

func address(buf []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(buf))) }

// preferHugePages asks for the memory around a fresh buffer in pages of 2 MiB, since the faults of
// small ones can take a fifth of a short job.
func preferHugePages(buf []byte) {
	from, to := address(buf)&^(heapStep-1), (address(buf)+uintptr(cap(buf))+heapStep-1)&^(heapStep-1)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, from, to-from, madviseHuge)
}

// FaultIn maps, at one go, the memory that a young heap will hand out next.
func FaultIn() {
	newest := Get(large + 1) // which has pages to itself
	from := address(newest)
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, from, heapStep-from%heapStep, madvisePopulate)
	Put(newest)
}
