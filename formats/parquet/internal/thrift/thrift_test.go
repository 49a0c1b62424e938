package thrift

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"
)

type inner struct {
	N int16 `thrift:"1,required"`
}

type outer struct {
	Small int8     `thrift:"1"`
	Flag  *bool    `thrift:"2"`
	Name  string   `thrift:"4"`
	Flags []bool   `thrift:"5"`
	Inner *inner   `thrift:"6"`
	Blobs [][]byte `thrift:"7"`
	Far   int64    `thrift:"40"`
}

// The bytes are worked out by hand from the specification of the compact protocol.
const encoded = "\x13\xff" + "\x12" + "\x28\x02hi" + "\x19\x21\x01\x02" + "\x1c\x14\x03\x00" + "\x19\x18\x01x" + "\x06\x50\xd8\x04" + "\x00"

var decoded = outer{-1, new(false), "hi", []bool{true, false}, &inner{-2}, [][]byte{[]byte("x")}, 300}

func TestBytesOfTheSpecification(t *testing.T) {
	if got := Append(nil, &decoded); string(got) != encoded {
		t.Errorf("encoded %x, not %x", got, encoded)
	}
	var got outer
	if n, err := Decode([]byte(encoded+"more"), &got); n != len(encoded) || err != nil || !reflect.DeepEqual(got, decoded) {
		t.Errorf("decoded %+v from %d bytes: %v", got, n, err)
	}
}

func TestEveryPrefixIsShort(t *testing.T) {
	for size := range len(encoded) {
		if _, err := Decode([]byte(encoded[:size]), new(outer)); !errors.Is(err, ErrShort) {
			t.Errorf("%d bytes gave %v", size, err)
		}
	}
}

func TestUnknownFieldsArePassedOver(t *testing.T) {
	unknown := "\x21" + "\x17" + "8 bytes." + "\x1b\x01\x85\x01k\x02" + "\x1a\x1c\x15\x02\x00" + "\x1d" + "sixteen bytes..."
	var got inner
	if _, err := Decode([]byte(unknown+"\x04\x02\x0e\x00"), &got); err != nil || got.N != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for want, src := range map[string]string{
		"inner.N is missing": "\x6c\x00\x00",
		"too large":          "\x6c\x14\x80\x80\x04\x00\x00",
		"more than 64 bits":  "\x06\x50" + strings.Repeat("\xff", 11),
		"the wrong type":     "\x79\x15\x02\x00",
		"unknown type 15":    "\x3f",
		"nested too deep":    "\x3c" + strings.Repeat("\x1c", 100),
		"cut short":          "\x79\xf8\xff\xff\xff\xff\x0f",
	} {
		if _, err := Decode([]byte(src), new(outer)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%x gave %v, not %q", src, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(encoded))
	f.Fuzz(func(t *testing.T, src []byte) {
		var first, second outer
		if _, err := Decode(src, &first); err != nil {
			return
		}
		again := Append(nil, &first)
		if _, err := Decode(again, &second); err != nil || !bytes.Equal(Append(nil, &second), again) {
			t.Errorf("%+v came back as %+v: %v", first, second, err)
		}
	})
}
