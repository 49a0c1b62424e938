package text

import (
	"bytes"
	"errors"
	"io"
)

// An Ending is what text that follows an input's must go by.
type Ending struct {
	Compression string
	Newline     string // as the first line has it
	Lead        string // a line end, if the last line lacks its own
}

// Ending looks at an input in order to continue it.
func (in *Input) Ending(newline byte) (Ending, error) {
	if in.encoding != nil {
		return Ending{}, errors.New("only UTF-8 can be appended to; convert the file first")
	}
	head, _, err := in.Head(1 << 20)
	if err != nil {
		return Ending{}, err
	}
	e := Ending{Compression: in.compression.String(), Newline: string(newline)}
	if end := bytes.IndexByte(head, '\n'); end > 0 && head[end-1] == '\r' {
		e.Newline = "\r\n"
	}

	last := lastByte(newline)
	if in.seekable() {
		_, err = io.Copy(&last, io.NewSectionReader(in.src, max(in.src.Size()-1, in.bom), 1))
	} else if r, openErr := in.Reader(); openErr != nil {
		err = openErr
	} else {
		_, err = io.Copy(&last, r)
	}
	if last != lastByte(newline) && last != '\n' {
		e.Lead = e.Newline
	}
	return e, err
}

type lastByte byte

func (b *lastByte) Write(p []byte) (int, error) {
	if len(p) > 0 {
		*b = lastByte(p[len(p)-1])
	}
	return len(p), nil
}
