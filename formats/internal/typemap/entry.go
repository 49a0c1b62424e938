package typemap

import (
	"encoding/base64"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/internal/ipcmeta"
)

// Key is where in a file's metadata the original schema goes.
const Key = "ARROW:schema"

// maxDepth is far beyond any schema that is not meant to exhaust the stack.
const maxDepth = 2000

// Remember returns the value for Key: an Arrow schema message in base64, as pyarrow writes it.
func Remember(schema *arrow.Schema) string {
	metadata := ipcmeta.Without(schema.Metadata(), Key)
	return base64.StdEncoding.EncodeToString(ipcmeta.EncodeSchema(arrow.NewSchema(schema.Fields(), &metadata)))
}

// remembered returns the schema under Key, or an empty one if there is none that can be read.
// A writer that copies old metadata puts its own entry after the one it copied.
func remembered(metadata arrow.Metadata) *arrow.Schema {
	for i, key := range slices.Backward(metadata.Keys()) {
		if key == Key {
			if schema := decodeEntry(metadata.Values()[i]); schema != nil {
				return schema
			}
			break
		}
	}
	return arrow.NewSchema(nil, nil)
}

func decodeEntry(entry string) *arrow.Schema {
	framed, err := base64.StdEncoding.DecodeString(entry)
	if err != nil || len(framed) < 8 {
		return nil
	}
	prefix, _ := ipcmeta.Unframe([8]byte(framed))
	message := ipcmeta.Root(framed[prefix:])
	if message.Int(ipcmeta.MessageKind, 1) != ipcmeta.SchemaMessage {
		return nil
	}
	schema, _, _ := ipcmeta.DecodeSchema(message.Table(ipcmeta.MessageHeader), maxDepth)
	return schema
}
