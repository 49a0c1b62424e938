package formats

import (
	"errors"
	"io"

	"github.com/strata/strata/internal/pool"
)

// ReadRange reads bytes whose position a file claims, checking the claim before it sizes a buffer.
func ReadRange(src Source, offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > src.Size()-offset {
		return nil, Corrupt("%d bytes at offset %d lie outside the file's %d", length, offset, src.Size())
	}
	buf := pool.Get(int(length))
	if n, err := src.ReadAt(buf, offset); n < len(buf) {
		if errors.Is(err, io.EOF) {
			err = errors.New("the file became shorter while it was read")
		}
		return nil, err
	}
	return buf, nil
}
