package pool

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"
)

// These are only hints, which change no byte, so a wrong guess about the heap costs only time.
const madviseHuge, madvisePopulate = 14, 23

const (
	heapStep    = 4 << 20   // Go's heap grows in aligned steps of two huge pages
	coreStretch = 512 << 10 // each core takes small objects from a stretch of its own
	probe       = 128 << 10 // and one this large comes from beyond those
)

// What a short job uses, for small objects and for large buffers.
const youngHeap, reserveSize = 2 << 20, 2560 << 10

// The reserve is mapped memory that no buffer has had yet. It lies outside the heap, where it would
// bring on a collection, and is never unmapped.
var reserve struct {
	sync.Mutex
	rest []byte
}

func address(buf []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(buf))) }

func pageOf(at uintptr) uintptr { return at &^ uintptr(syscall.Getpagesize()-1) }

// preferHuge skips whatever part of the range is not mapped.
func preferHuge(from, to uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, from, to-from, madviseHuge)
}

// Having a value, this lies in the program's data, which follows its code and constants.
var pastTheCode = 1

// GatherProgram lets the kernel gather the program into huge pages for later runs. One that was read
// from disk is cached in small pages, which every run maps and unmaps one by one.
func GatherProgram() {
	const largestProgram = 64 << 20
	end := pageOf(uintptr(unsafe.Pointer(&pastTheCode)))
	preferHuge(end-min(end, largestProgram), end)
}

// fresh makes a large buffer. Once the reserve is spent it asks for pages of 2 MiB, since the faults
// of small ones can take a fifth of a job. They do not pay sooner: a virtual machine may need two
// milliseconds to find one.
func fresh(size int) []byte {
	if buf := fromReserve(size); buf != nil {
		return buf
	}
	buf := make([]byte, size)
	preferHuge(address(buf)&^(heapStep-1), (address(buf)+uintptr(size)+heapStep-1)&^(heapStep-1))
	return buf
}

func fromReserve(size int) (buf []byte) {
	reserve.Lock()
	defer reserve.Unlock()
	if size <= len(reserve.rest) {
		buf, reserve.rest = reserve.rest[:size:size], reserve.rest[size:]
	}
	return buf
}

// FaultIn maps the memory that a short job will use. It is for a spare core, as the process starts.
func FaultIn() {
	if runtime.GOMAXPROCS(0) == 1 {
		return
	}
	faultInHeap()
	if poisons { // the race detector does not watch memory outside the heap
		return
	}
	mapped, err := syscall.Mmap(-1, 0, reserveSize, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return
	}
	reserve.Lock()
	reserve.rest = mapped
	reserve.Unlock()
	populate(address(mapped), reserveSize)
}

func faultInHeap() {
	frontier := claim(probe)
	populate(frontier-probe-coreStretch, coreStretch)
	if left := -frontier % heapStep; left < youngHeap/3 { // the next step is not mapped until this one is full
		frontier = claim(int(left) + probe)
	}
	populate(frontier, min(youngHeap, -frontier%heapStep))
}

// claim takes pages from the heap without touching them, and returns their end.
func claim(size int) uintptr {
	return pageOf(address(make([]byte, size)) + uintptr(size))
}

// populate goes a little at a time, since no other thread can map memory meanwhile.
func populate(from, size uintptr) {
	const piece = 128 << 10
	for at := from; at < from+size; at += piece {
		_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, at, min(piece, from+size-at), madvisePopulate)
	}
}
