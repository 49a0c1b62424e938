package text

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

var replacement = []byte("\uFFFD")

// A strictDecoder gives bytes that are not UTF-8 where its decoder would quietly put U+FFFD for
// what it cannot read. The parser then refuses or rejects the record, and knows its line.
type strictDecoder struct {
	transform.Transformer
	genuine []byte // U+FFFD itself, if the encoding has it
}

func newStrictDecoder(e encoding.Encoding) strictDecoder {
	genuine, _ := e.NewEncoder().Bytes(replacement) // most have none
	return strictDecoder{e.NewDecoder(), genuine}
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	nDst, nSrc, err = d.Transformer.Transform(dst, src, atEOF)
	made := bytes.Count(dst[:nDst], replacement)
	if made > 0 && (len(d.genuine) == 0 || made > bytes.Count(src[:nSrc], d.genuine)) {
		copy(dst, bytes.ReplaceAll(dst[:nDst], replacement, []byte("\xff\xff\xff")))
	}
	return nDst, nSrc, err
}
