// Package rle reads and writes ORC's run-length encodings of bytes, booleans and integers.
//
// A reader decodes whole runs into a queue, so its caller can look at values before taking them.
// A writer ends its runs with each call, so a row index needs no position inside a run.
package rle

import (
	"github.com/strata/strata/formats/orc/internal/stream"
	"github.com/strata/strata/internal/pool"
)

// A Reader yields the values of a run-length encoded stream.
type Reader[T byte | int64] struct {
	in      *stream.Reader
	decode  func(queue []T) []T // appends a run
	perUnit int64               // values in each unit that a position counts

	queue []T
	used  int
}

// Peek returns the next n values, which stay next. They are valid until the next call.
func (r *Reader[T]) Peek(n int) ([]T, error) {
	if len(r.queue)-r.used < n {
		r.queue, r.used = r.queue[:copy(r.queue, r.queue[r.used:])], 0
		for len(r.queue) < n && r.in.Err() == nil {
			r.queue = r.decode(r.queue)
		}
	}
	if err := r.in.Err(); err != nil {
		return nil, err
	}
	return r.queue[r.used : r.used+n], nil
}

// Next takes n values. They are valid until the next call, and the caller may change them.
func (r *Reader[T]) Next(n int) ([]T, error) {
	values, err := r.Peek(n)
	r.used += len(values)
	return values, err
}

// Some takes at least one value, or none at the end of the stream.
func (r *Reader[T]) Some() ([]T, error) {
	if r.used == len(r.queue) && r.in.AtEnd() {
		return nil, r.in.Err()
	}
	if _, err := r.Peek(1); err != nil {
		return nil, err
	}
	return r.Next(len(r.queue) - r.used)
}

// Skip passes over n values.
func (r *Reader[T]) Skip(n int64) error {
	const step = 4096
	for ; n > 0 && r.in.Err() == nil; n -= step {
		_, _ = r.Next(int(min(n, step))) // the stream keeps the error
	}
	return r.in.Err()
}

// PlaceSize is how many numbers name a value: its run's place, then its own within the run.
// For a boolean that is a byte, and then a bit.
func (r *Reader[T]) PlaceSize() int {
	if r.perUnit > 1 {
		return r.in.PlaceSize() + 2
	}
	return r.in.PlaceSize() + 1
}

// Seek moves to the place that positions begin with, and returns the rest of them.
func (r *Reader[T]) Seek(positions []int64) []int64 {
	r.queue, r.used = r.queue[:0], 0
	rest := r.in.Seek(positions)
	skip, rest := rest[0]*r.perUnit, rest[1:]
	if r.perUnit > 1 {
		skip, rest = skip+rest[0], rest[1:]
	}
	if skip < 0 {
		r.in.Failf("the row index holds a negative position")
	}
	_ = r.Skip(skip) // the stream keeps the error
	return rest
}

// Release gives the reader's queue back.
func (r *Reader[T]) Release() {
	pool.Put(r.queue)
	r.queue, r.used = nil, 0
}

// extend makes a queue longer by n values, and returns it with those.
func extend[T pool.Plain](queue []T, n int) (all, added []T) {
	all = pool.Resize(queue, len(queue)+n)
	return all, all[len(queue):]
}

func fill[T any](values []T, v T) {
	for i := range values {
		values[i] = v
	}
}
