package early

import (
	"syscall"
	"unsafe"
)

// Having a value, this lies in the program's data, which follows its code and constants.
var pastTheCode = 1

// A program that was read from disk is cached in small pages, which every run maps and unmaps one by one.
// This lets the kernel gather them into huge ones for later runs. It is a hint, and skips what is not mapped.
func init() {
	const madviseHuge, largestProgram = 14, 64 << 20
	end := uintptr(unsafe.Pointer(&pastTheCode)) &^ uintptr(syscall.Getpagesize()-1)
	size := min(end, largestProgram)
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, end-size, size, madviseHuge)
}
