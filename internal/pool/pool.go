// Package pool recycles buffers, so that a long conversion touches the same few megabytes again
// and again instead of faulting in fresh ones.
//
// A buffer has one owner at a time. Get makes the caller the owner, and the contents are undefined
// until written. Put ends that: no slice of the buffer, and no string that views it, may be used
// afterwards. Grow and Resize may Put their argument, so only their result is valid. A buffer that
// becomes part of an Arrow array belongs to the array, whose last Release calls Put; to keep the bytes
// longer, retain the array or copy them. A buffer that is never given back is collected like any other
// memory. That is allowed after an error, but is a leak in a job that succeeds.
//
// Tests check these rules: Put overwrites the buffer, a second Put panics, and package leaktest
// reports the buffers that did not come back.
package pool

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

// Sizes go up in quarters of a power of two, so at most a fifth of a buffer is waste.
const (
	smallest = 64
	steps    = 4
)

// A buffer that is free is used before fresh memory is, even if it is a few classes too large.
const standIns, leastStoodIn = 3, 16 << 10

var classes [64 * steps]sync.Pool

// classOf returns the smallest class that holds n bytes, and its size.
func classOf(n int) (class, size int) {
	n = max(n, smallest) - 1
	shift := bits.Len(uint(n)) - 3
	quarters := n>>shift + 1
	return shift*steps + quarters - 5, quarters << shift
}

// Get returns a buffer of length n.
func Get(n int) []byte {
	class, size := classOf(n)
	buf := takeFree(class, size)
	for tried, larger := 0, size; buf == nil && size >= leastStoodIn && tried < standIns; tried++ {
		class, larger = classOf(larger + 1)
		buf = takeFree(class, larger)
	}
	if buf == nil {
		buf = make([]byte, size)
	}
	if checked {
		noteGet(buf)
	}
	return buf[:n]
}

func takeFree(class, size int) []byte {
	if first, ok := classes[class].Get().(*byte); ok {
		return unsafe.Slice(first, size)
	}
	return nil
}

// Put gives a buffer back. One whose capacity is no class's size is left to the collector.
func Put[T Plain](buf []T) {
	raw := Bytes(buf[:cap(buf)])
	if class, size := classOf(len(raw)); size == len(raw) {
		if checked {
			notePut(raw)
		}
		classes[class].Put(&raw[0])
	}
}

// Plain is the element types that hold no pointers.
type Plain interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// Grow returns buf with room for n more elements. If it has to move, the old buffer is given back.
func Grow[T Plain](buf []T, n int) []T {
	if cap(buf)-len(buf) >= n {
		return buf
	}
	return move(buf, max(len(buf)+n, 2*cap(buf)))
}

func move[T Plain](buf []T, capacity int) []T {
	var zero T
	larger := As[T](Get(capacity * int(unsafe.Sizeof(zero))))[:len(buf)]
	copy(larger, buf)
	Put(buf)
	return larger
}

// Resize returns buf with length n, keeping the elements that it had.
func Resize[T Plain](buf []T, n int) []T {
	return Grow(buf, n-len(buf))[:n]
}

// Zeros returns n zeros. It clears a piece at a time, since the collector must wait for each to end.
func Zeros[T Plain](n int) []T {
	const piece = 256 << 10
	zeros := Resize[T](nil, n)
	for bytes := range slices.Chunk(Bytes(zeros), piece) {
		clearPiece(bytes)
	}
	return zeros
}

//go:noinline
func clearPiece(bytes []byte) { clear(bytes) }

// As views bytes as values of a type that holds no pointers.
func As[T any](raw []byte) []T {
	var zero T
	size := int(unsafe.Sizeof(zero))
	if cap(raw) < size {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), cap(raw)/size)[:len(raw)/size]
}

// Bytes views values as their bytes.
func Bytes[T any](values []T) []byte {
	var zero T
	size := int(unsafe.Sizeof(zero))
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), cap(values)*size)[:len(values)*size]
}
