package columnar

import (
	"cmp"
	"context"
	"io"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/pool"
)

// PreloadTail is Preload for as much of a file's end as is likely to hold its footer.
// A small file is then read in one request.
func PreloadTail(src formats.Source) (formats.Source, error) {
	const least, most = 8 << 10, 64 << 10
	size := min(max(src.Size()/1024, least), most, src.Size())
	return Preload(src, src.Size()-size, size)
}

// Preload reads a range at once, and returns a source that does not read it again.
func Preload(src formats.Source, offset, length int64) (formats.Source, error) {
	bytes, err := formats.ReadMetadata(src, offset, length)
	return &preloaded{src, offset, bytes}, err
}

// ReadKept is [formats.ReadMetadata] for bytes that nobody changes. If they were preloaded, it makes no copy.
func ReadKept(src formats.Source, offset, length int64) ([]byte, error) {
	if p, ok := src.(*preloaded); ok && offset >= p.offset && length >= 0 && length <= int64(len(p.bytes))-(offset-p.offset) {
		return p.bytes[offset-p.offset:][:length:length], nil
	}
	return formats.ReadMetadata(src, offset, length)
}

type preloaded struct {
	formats.Source
	offset int64
	bytes  []byte
}

func (p *preloaded) Prefetch(ranges [][2]int64) { formats.Prefetch(p.Source, ranges) }

func (p *preloaded) ReadAt(dst []byte, offset int64) (int, error) {
	end := offset + int64(len(dst)) - p.offset
	if end <= 0 || end > int64(len(p.bytes)) {
		return p.Source.ReadAt(dst, offset)
	}
	before := int(max(p.offset-offset, 0))
	if before > 0 {
		if n, err := p.Source.ReadAt(dst[:before], offset); n < before {
			return n, err
		}
	}
	return before + copy(dst[before:], p.bytes[max(offset-p.offset, 0):]), nil
}

// An Output gathers small writes and keeps the first error. Unlike a bufio.Writer it holds no memory
// once flushed, for a job may have thousands of files open.
type Output struct {
	To     io.Writer
	Offset int64 // of the next byte

	gathered []byte
	err      error
}

// Write adds bytes.
func (o *Output) Write(bytes []byte) {
	const worthOwnWrite, mostGathered = 64 << 10, 256 << 10
	o.Offset += int64(len(bytes))
	if len(bytes) >= worthOwnWrite || len(o.gathered)+len(bytes) > mostGathered {
		o.send(o.gathered)
		o.gathered = o.gathered[:0]
	}
	if len(bytes) >= worthOwnWrite {
		o.send(bytes)
	} else {
		o.gathered = append(pool.Grow(o.gathered, len(bytes)), bytes...)
	}
}

// Give is Write for a buffer that then goes back to package pool.
func (o *Output) Give(bytes []byte) {
	o.Write(bytes)
	pool.Put(bytes)
}

// Copy is Write for a range of a file, which it holds a part at a time.
func (o *Output) Copy(ctx context.Context, src formats.Source, offset, length int64) error {
	const partSize = 1 << 20
	for end := offset + length; offset < end; offset += partSize {
		part, err := formats.ReadRange(src, offset, min(end-offset, partSize))
		o.Give(part)
		if err := cmp.Or(err, o.err, ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// Err returns the first error so far.
func (o *Output) Err() error { return o.err }

// Flush writes what has been gathered, and returns the first error so far.
func (o *Output) Flush() error {
	o.send(o.gathered)
	pool.Put(o.gathered)
	o.gathered = nil
	return o.err
}

func (o *Output) send(bytes []byte) {
	if o.err == nil && len(bytes) > 0 {
		_, o.err = o.To.Write(bytes)
	}
}
