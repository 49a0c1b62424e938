package avro

import "github.com/apache/arrow-go/v18/arrow"

// TypeNamesKey is the key of field metadata that names a record, enum or fixed. It holds a JSON array:
// the type's name and then its aliases, all without namespaces, as resolution compares them.
const TypeNamesKey = "strata:type-names"

// Declared says whether a schema came from an Avro one, where a field has only the default that it states.
func Declared(schema *arrow.Schema) bool { return schema.Metadata().FindKey(originalKey) >= 0 }
