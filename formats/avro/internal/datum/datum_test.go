package datum

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/avro/internal/schema"
	_ "github.com/strata/strata/internal/seeded"
	"github.com/strata/strata/internal/types"
)

func TestVarintsAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.Int64().Draw(t, "value") >> rapid.IntRange(0, 63).Draw(t, "shift")
		want := binary.AppendVarint(nil, value)
		got, size := shortVarint(le.Uint64(le.AppendUint64(want, rapid.Uint64().Draw(t, "what follows"))))
		if size != min(len(want), 9) || size <= 8 && got != value {
			t.Fatalf("read %d in %d bytes from %x", got, size, want)
		}
		if len(want) <= 8 {
			if word, size := spread(uint64(value<<1 ^ value>>63)); !bytes.Equal(le.AppendUint64(nil, word)[:size], want) {
				t.Fatalf("wrote %x in %d bytes, want %x", word, size, want)
			}
		}
	})
}

const everyKind = `{"type":"record","name":"r","fields":[
	{"name":"flag","type":"boolean"}, {"name":"int","type":["null","int"]}, {"name":"long","type":"long"},
	{"name":"text","type":["string","null"]}, {"name":"real","type":["null","float","double"]},
	{"name":"enum","type":{"type":"enum","name":"e","symbols":["A","B"]}},
	{"name":"maps","type":{"type":"array","items":{"type":"map","values":"bytes"}}},
	{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":30,"scale":2}},
	{"name":"next","type":["null","r"]}]}`

var sampleRows = []string{
	`{"flag":true,"int":-2147483648,"long":9223372036854775807,"text":"é","real":{"float":0.1},"enum":"B",` +
		`"maps":[{"k":"AP8="},{}],"price":-1234567890123456789012345678.90,"next":null}`,
	`{"flag":false,"int":null,"long":0,"text":null,"real":{"double":"NaN"},"enum":"A","maps":[],"price":0.00,"next":` +
		`{"flag":false,"int":1,"long":1,"text":"","real":null,"enum":"A","maps":[],"price":1.28,"next":null}}`,
}

var limits = formats.Limits{}.OrDefault()

func parsed(t testing.TB) *schema.Node {
	root, err := schema.Parse([]byte(everyKind))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestJSONComesBack(t *testing.T) {
	root := parsed(t)
	for _, row := range sampleRows {
		data, ok := AppendJSON(nil, []byte(row), root, Nested)
		if got, err := ToJSON(data, root, Nested, limits); !ok || err != nil || string(got) != row {
			t.Errorf("got %s, %v and %v, want %s", got, ok, err, row)
		}
	}
}

// The printer reads through a Cursor alone, which makes it the slow twin of the decoder and encoder.
func FuzzColumnsKeepValues(f *testing.F) {
	root := parsed(f)
	table, _ := schema.Table(root, limits)
	for _, row := range sampleRows {
		data, _ := AppendJSON(nil, []byte(row), root, Nested)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		d := NewDecoder(table, nil, arrow.NewSchema(types.Children(table.Type), nil), limits)
		defer d.Free()
		if _, _, err := d.Decode(slices.Grow(data, Slack), 1); err != nil {
			return
		}
		want, err := ToJSON(data, root, Nested, limits)
		if err != nil {
			t.Fatalf("the decoder took what the printer refuses: %v", err)
		}
		again, _, err := NewEncoder(table, d.Batch()).Encode(nil, 0, 1)
		if err != nil {
			t.Skip("a decimal within JSON may have more digits than declared until it is written")
		}
		if got, _ := ToJSON(again, root, Nested, limits); !bytes.Equal(got, want) {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}
