// Package text reads records of text on all cores, whatever their syntax.
//
// The text is cut into ranges of equal length, and a range owns the records that start in it.
// Where the first of them starts cannot be known without reading all that comes before, since a
// line end may lie inside quotes. So each range guesses, parses, and only then compares its guess
// with where its predecessor really ended. A wrong guess costs a second parse, never a wrong row.
//
//	|------- range 0 -------|------- range 1 -------|------- range 2 --
//	 a,b \n 1,x \n 2,"one \n two" \n 3,y \n 4,z \n 5,w \n 6,v \n
//	                                ^ range 0 ends here, and range 1 must have begun here
package text

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/internal/codec"
)

// An Input is a source seen as UTF-8, whatever its compression and encoding.
type Input struct {
	src         formats.Source
	compression codec.Kind
	encoding    encoding.Encoding // nil for UTF-8
	bom         int64             // bytes to pass over in UTF-8
}

// NewInput recognises compression and a byte order mark. An empty name means UTF-8.
func NewInput(src formats.Source, encodingName string) (*Input, error) {
	in := &Input{src: src}
	magic, _, err := in.Head(10)
	if err != nil {
		return nil, err
	}
	if in.compression = codec.Sniff(magic); in.compression != codec.None {
		if magic, _, err = in.Head(3); err != nil {
			return nil, err
		}
	}
	switch name := strings.ToLower(encodingName); {
	case bytes.HasPrefix(magic, []byte("\ufeff")):
		in.bom = 3
	case bytes.HasPrefix(magic, []byte{0xff, 0xfe}):
		in.encoding, in.bom = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), 3
	case bytes.HasPrefix(magic, []byte{0xfe, 0xff}):
		in.encoding, in.bom = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), 3
	case name != "" && name != "utf-8" && name != "utf8" && name != "utf-8-sig":
		if in.encoding, err = htmlindex.Get(strings.Replace(name, "latin-", "latin", 1)); err != nil {
			return nil, formats.Usage("--encoding %q is not known; examples are latin1, windows-1252, utf-16le and shift_jis", encodingName)
		}
	}
	return in, nil
}

// seekable says whether an offset in the text can be read without reading what precedes it.
func (in *Input) seekable() bool { return in.compression == codec.None && in.encoding == nil }

// Reader reads the text from its start.
func (in *Input) Reader() (io.Reader, error) {
	r, err := in.compression.NewReader(io.NewSectionReader(in.src, 0, in.src.Size()))
	if err != nil {
		return nil, in.explain(err)
	}
	if in.encoding != nil {
		r = transform.NewReader(r, newStrictDecoder(in.encoding))
	}
	r = explained{r, in}
	_, err = io.CopyN(io.Discard, r, in.bom)
	return r, err
}

// explained words a decompressor's errors, and keeps a cut-off stream from passing for a short read.
type explained struct {
	io.Reader
	in *Input
}

func (e explained) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // only the bare value means a clean end
		err = e.in.explain(err)
	}
	return n, err
}

func (in *Input) explain(err error) error {
	switch {
	case in.compression == codec.None:
		return err
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return formats.Corrupt("the %v data is cut off at byte %d", in.compression, in.src.Size())
	}
	return formats.Corrupt("bad %v data: %w", in.compression, err)
}

// Head returns up to n bytes from the start of the text, and whether they are all of it.
func (in *Input) Head(n int64) (head []byte, whole bool, err error) {
	r, err := in.Reader()
	if err != nil {
		return nil, false, err
	}
	buf := bytes.NewBuffer(make([]byte, 0, min(n, in.src.Size())+bytes.MinRead))
	got, err := buf.ReadFrom(io.LimitReader(r, n))
	return buf.Bytes(), got < n, err
}

// ErrEncoding is the cause given for bytes that are not UTF-8.
var ErrEncoding = errors.New("the text is not UTF-8; name its encoding with --encoding, such as --encoding windows-1252")

// Reword puts ErrEncoding in terms of the encoding that the input is read in.
func (in *Input) Reword(err error) error {
	if in.encoding == nil || !errors.Is(err, ErrEncoding) {
		return err
	}
	name, _ := htmlindex.Name(in.encoding) // it knows every encoding that NewInput chooses
	return fmt.Errorf("the text is not valid %s; check --encoding", name)
}

// AtLine places an error.
func AtLine(line int64, err error) error { return fmt.Errorf("line %d: %w", line, err) }
