package avro

import "github.com/apache/arrow-go/v18/arrow"

// Declared says whether a schema came from an Avro one, where a field has only the default that it states.
func Declared(schema *arrow.Schema) bool { return schema.Metadata().FindKey(originalKey) >= 0 }
