package pool

import (
	"syscall"
	"unsafe"
)

// preferHugePages asks for the memory around a fresh buffer in pages of 2 MiB, since the faults of
// small ones can take a fifth of a short job. Go's heap grows in aligned steps of twice that size.
func preferHugePages(buf []byte) {
	const step, madviseHuge = 4 << 20, 14
	first := uintptr(unsafe.Pointer(unsafe.SliceData(buf)))
	from, to := first&^(step-1), (first+uintptr(cap(buf))+step-1)&^(step-1)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, from, to-from, madviseHuge) // only a hint
}
