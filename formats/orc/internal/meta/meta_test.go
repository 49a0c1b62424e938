package meta

import (
	"bytes"
	"reflect"
	"testing"
)

// The bytes are worked out by hand from orc_proto.proto.
const postscript = "\x08\x96\x01" + "\x10\x05" + "\x18\x80\x80\x04" + "\x22\x02\x00\x0c" + "\x28\x07" + "\x30\x09" + "\x82\xf4\x03\x03ORC"

func TestBytesOfTheSpecification(t *testing.T) {
	want := PostScript{
		FooterLength: 150, Compression: 5, BlockSize: Some[int64](1 << 16), Version: []int64{0, 12},
		MetadataLength: 7, WriterVersion: 9, Magic: "ORC",
	}
	if got := Encode(&want); string(got) != postscript {
		t.Errorf("encoded %x", got)
	}
	const unknownField = "\xf2\x01\x02hi"
	var got PostScript
	if err := Parse([]byte(unknownField+postscript), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("parsed %+v, %v", got, err)
	}
}

func TestAListNeedNotBePacked(t *testing.T) {
	var got PostScript
	if err := Parse([]byte("\x20\x00\x20\x0b"), &got); err != nil || !reflect.DeepEqual(got.Version, []int64{0, 11}) {
		t.Errorf("parsed %v, %v", got.Version, err)
	}
}

func TestAbsentIsNotZero(t *testing.T) {
	var got Statistics
	if err := Parse([]byte("\x08\x00\x12\x02\x08\x03"), &got); err != nil {
		t.Fatal(err)
	}
	want := Statistics{Values: Some[int64](0), Integers: &Integers{Range[int64]{Min: Some[int64](-2)}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("parsed %+v with %+v", got, got.Integers)
	}
}

func TestMalformedMessages(t *testing.T) {
	for _, src := range []string{"\x08", "\x00", "\x22\x05\x00", "\x22\x01\x80", "\x0a\x00"} {
		if Parse([]byte(src), new(PostScript)) == nil {
			t.Errorf("%x was parsed", src)
		}
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add([]byte(postscript))
	f.Add(Encode(&Footer{Stripes: make([]Stripe, 1), Types: []Type{{Subtypes: []int64{1}, FieldNames: []string{"a"}}}}))
	f.Add(Encode(&Statistics{Doubles: &Doubles{Range[float64]{Sum: Some(1.5)}}, Strings: &Strings{Min: Some("a")}}))
	f.Fuzz(func(t *testing.T, src []byte) {
		for _, m := range []Message{new(PostScript), new(Footer), new(StripeFooter), new(RowIndex), new(Statistics), new(BloomFilter)} {
			if Parse(src, m) != nil {
				continue
			}
			again := reflect.New(reflect.TypeOf(m).Elem()).Interface().(Message)
			if err := Parse(Encode(m), again); err != nil || !bytes.Equal(Encode(again), Encode(m)) {
				t.Errorf("%+v came back as %+v: %v", m, again, err)
			}
		}
	})
}
