package codec

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"

	"github.com/strata/strata/internal/codec/internal/inflate"
)

var extensions = map[string]Kind{
	".gz": Gzip, ".gzip": Gzip, ".zst": Zstd, ".zstd": Zstd, ".bz2": Bzip2, ".xz": XZ, ".lz4": LZ4Frame,
}

// Extension returns the usual extension of a file that is compressed as NAME or NAME:LEVEL says, if there is one.
func Extension(spec string) string {
	name, _, _ := strings.Cut(strings.ToLower(spec), ":")
	for _, extension := range []string{".gz", ".zst", ".bz2", ".xz", ".lz4"} {
		if extensions[extension].String() == name {
			return extension
		}
	}
	return ""
}

// CutExtension splits the extension of a compressed file off its name.
func CutExtension(name string) (rest string, kind Kind) {
	extension := path.Ext(name)
	if kind, ok := extensions[strings.ToLower(extension)]; ok {
		return strings.TrimSuffix(name, extension), kind
	}
	return name, None
}

// Sniff recognises a compressed file by its first ten bytes.
func Sniff(head []byte) Kind {
	at := func(offset int, magic string) bool {
		return len(head) >= offset && bytes.HasPrefix(head[offset:], []byte(magic))
	}
	switch {
	case at(0, "\x1f\x8b"):
		return Gzip
	case at(0, "\x28\xb5\x2f\xfd"), at(0, "\x50\x2a\x4d\x18"): // pzstd opens with a skippable frame
		return Zstd
	case at(0, "\x04\x22\x4d\x18"):
		return LZ4Frame
	case at(0, "\xfd7zXZ\x00"):
		return XZ
	case at(0, "BZh") && (at(4, "1AY&SY") || at(4, "\x17\x72\x45\x38\x50\x90")): // "BZh" alone could be text
		return Bzip2
	}
	return None
}

// NewReader decompresses a stream of one or more members. The reader needs no closing.
func (k Kind) NewReader(src io.Reader) (io.Reader, error) {
	switch k {
	case None:
		return src, nil
	case Gzip:
		r := new(inflate.Reader)
		r.Reset(src, true)
		return r, nil
	case XZ:
		src = &xzEnding{src: src}
	}
	if _, buffered := src.(io.ByteReader); !buffered {
		src = bufio.NewReaderSize(src, 256<<10)
	}
	switch k {
	case Zstd:
		return zstd.NewReader(src, zstd.WithDecoderConcurrency(1))
	case LZ4Frame:
		return lz4.NewReader(src), nil
	case Brotli:
		return brotli.NewReader(src), nil
	case Bzip2:
		return bzip2.NewReader(src), nil
	case XZ:
		return xz.NewReader(src)
	}
	return nil, fmt.Errorf("%v is not a stream format", k)
}

// xzEnding fails unless its source ends as an xz stream does. The decoder alone takes a file that
// was cut off between two blocks for a whole one.
type xzEnding struct {
	src  io.Reader
	last []byte // the last two bytes that are not padding
}

func (x *xzEnding) Read(p []byte) (int, error) {
	n, err := x.src.Read(p)
	data := bytes.TrimRight(p[:n], "\x00")
	x.last = append(x.last, data[max(len(data)-2, 0):]...)
	x.last = x.last[max(len(x.last)-2, 0):]
	if errors.Is(err, io.EOF) && string(x.last) != "YZ" {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
