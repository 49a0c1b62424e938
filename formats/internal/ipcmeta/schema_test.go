package ipcmeta

import (
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
)

// nested builds a schema of structs in which each level has width fields that are all one table.
func nested(depth, width int) Table {
	const structType = 13
	b := flatbuffers.NewBuilder(0)
	b.StartObject(0)
	emptyTable := b.EndObject()
	fields := b.CreateVectorOfTables(nil)
	for range depth {
		b.StartObject(fieldMetadata + 1)
		b.PrependByteSlot(fieldTypeNumber, structType, 0)
		b.PrependUOffsetTSlot(fieldType, emptyTable, 0)
		b.PrependUOffsetTSlot(fieldChildren, fields, 0)
		field := b.EndObject()
		b.StartVector(4, width, 4)
		for range width {
			b.PrependUOffsetT(field)
		}
		fields = b.EndVector(width)
	}
	b.StartObject(schemaMetadata + 1)
	b.PrependUOffsetTSlot(schemaFields, fields, 0)
	b.Finish(b.EndObject())
	return Root(b.FinishedBytes())
}

func TestSharedTablesAreRead(t *testing.T) {
	schema, _, err := DecodeSchema(nested(3, 2), 10)
	if err != nil || schema.Field(1).Type.(*arrow.StructType).NumFields() != 2 {
		t.Errorf("got %v, %v", schema, err)
	}
}

func TestArrowsComplaintIsOneShortLine(t *testing.T) {
	metadata := arrow.MetadataFrom(map[string]string{
		"ARROW:extension:name": "arrow.json", "ARROW:extension:metadata": strings.Repeat("\n", 5000),
	})
	framed := EncodeSchema(arrow.NewSchema([]arrow.Field{{Name: "a", Type: arrow.BinaryTypes.String, Metadata: metadata}}, nil))
	_, _, err := DecodeSchema(Root(framed[8:]).Table(MessageHeader), 2)
	if err == nil || strings.Contains(err.Error(), "\n") || len(err.Error()) > 500 {
		t.Errorf("got %v", err)
	}
}

func TestSchemasThatWouldExhaustTheMachine(t *testing.T) {
	if _, _, err := DecodeSchema(nested(10_000, 1), 100); !errors.Is(err, ErrTooDeep) {
		t.Errorf("deep: got %v", err)
	}
	if _, _, err := DecodeSchema(nested(60, 2), 100); err == nil || !strings.Contains(err.Error(), "too many times") {
		t.Errorf("doubling at each level: got %v", err)
	}
	table := nested(1, 1)
	copy(table.bytes[table.Table(schemaFields).at:], "\xFF\xFF\xFF\x7F")
	if _, _, err := DecodeSchema(table, 100); !errors.Is(err, errMalformed) {
		t.Errorf("a false count: got %v", err)
	}
}
