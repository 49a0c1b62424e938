package orc

import (
	"bytes"
	"strings"
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/rle"
)

// A handmade is a file of one uncompressed stripe, for what strata's writer would never write.
type handmade struct {
	meta.PostScript
	meta.Footer
	stripe meta.StripeFooter
	data   []byte
}

// withColumn starts a file of so many rows whose one column is named c.
func withColumn(rows int64, column ...meta.Type) *handmade {
	h := &handmade{PostScript: meta.PostScript{Version: []int64{0, 12}, WriterVersion: 9, Magic: magic}}
	h.Types = append([]meta.Type{{Kind: meta.Struct, Subtypes: []int64{1}, FieldNames: []string{"c"}}}, column...)
	h.Stripes = []meta.Stripe{{Offset: int64(len(magic)), Rows: rows}}
	for range h.Types {
		h.stripe.Encodings = append(h.stripe.Encodings, meta.Encoding{Kind: meta.DirectV2})
	}
	return h
}

func (h *handmade) add(column int64, kind meta.StreamKind, bytes []byte) *handmade {
	h.stripe.Streams = append(h.stripe.Streams, meta.Stream{Kind: kind, Column: column, Length: int64(len(bytes))})
	h.data = append(h.data, bytes...)
	return h
}

func signed(values ...int64) []byte   { return rle.AppendIntegers(nil, values, rle.Signed) }
func unsigned(values ...int64) []byte { return rle.AppendIntegers(nil, values, rle.Unsigned) }

func (h *handmade) bytes() []byte {
	stripeFooter := meta.Encode(&h.stripe)
	h.Stripes[0].DataLength, h.Stripes[0].FooterLength = int64(len(h.data)), int64(len(stripeFooter))
	footer := meta.Encode(&h.Footer)
	h.FooterLength = int64(len(footer))
	postscript := meta.Encode(&h.PostScript)
	return bytes.Join([][]byte{[]byte(magic), h.data, stripeFooter, footer, postscript, {byte(len(postscript))}}, nil)
}

// openBytes opens a file without settling it.
func openBytes(t testing.TB, data []byte) formats.File {
	t.Helper()
	f, err := open(t.Context(), bytes.NewReader(data), formats.ReadOptions{})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func firstSplit(t testing.TB, f formats.File) formats.Split {
	t.Helper()
	for split := range f.Splits() {
		return split
	}
	t.Fatal("the file has no split")
	return nil
}

func expectTable(t *testing.T, data []byte, columns, rows string) {
	t.Helper()
	formattest.Equal(t, formattest.FromJSON(t, columns, rows), formattest.CheckFile(t, Format, data))
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %q, want one with %q", err, part)
		}
	}
}

func readError(data []byte) error {
	_, err := formattest.TryRead(Format, data, formats.ReadOptions{})
	return err
}
