package parquet

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/types"
)

// Spark and parquet-avro keep their own schema in a file's metadata, and believe it before the
// file's. Left there after columns have changed, it would hide the new ones from those readers.
const (
	sparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"
	avroSchemaKey  = "parquet.avro.schema"
)

// isStale says whether an entry of metadata is such a schema, for other columns than these.
func isStale(key, value string, schema *arrow.Schema) bool {
	var declared foreignType
	if key != sparkSchemaKey && key != avroSchemaKey || json.Unmarshal([]byte(value), &declared) != nil {
		return false
	}
	if key == avroSchemaKey {
		return !slices.EqualFunc(declared.Fields, schema.Fields(), func(a foreignField, b arrow.Field) bool { return a.Name == b.Name })
	}
	return !declared.describesFields(schema.Fields())
}

// A foreignType is a name, or an object whose members say what is inside it.
type foreignType struct {
	name string
	foreignMembers
}

type foreignMembers struct {
	Fields                                   []foreignField
	ElementType, KeyType, ValueType, SQLType *foreignType
}

type foreignField struct {
	Name string
	Type foreignType
}

func (t *foreignType) UnmarshalJSON(text []byte) error {
	switch text[0] {
	case '"':
		return json.Unmarshal(text, &t.name)
	case '{':
		return json.Unmarshal(text, &t.foreignMembers)
	}
	return nil
}

func (t *foreignType) describesFields(fields []arrow.Field) bool {
	return slices.EqualFunc(t.Fields, fields, func(a foreignField, b arrow.Field) bool {
		return a.Name == b.Name && a.Type.describes(b.Type)
	})
}

var sparkTypes = map[string]arrow.Type{
	"boolean": arrow.BOOL, "byte": arrow.INT8, "short": arrow.INT16, "integer": arrow.INT32, "long": arrow.INT64,
	"float": arrow.FLOAT32, "double": arrow.FLOAT64, "string": arrow.STRING, "binary": arrow.BINARY,
	"date": arrow.DATE32, "timestamp": arrow.TIMESTAMP, "timestamp_ntz": arrow.TIMESTAMP,
}

// describes gives a type of Spark's that it does not know the benefit of the doubt.
func (t *foreignType) describes(stored arrow.DataType) bool {
	var precision, scale int32
	children := types.Children(stored)
	switch id, known := sparkTypes[t.name]; {
	case known:
		return id == types.Storage(stored).ID()
	case t.SQLType != nil:
		return t.SQLType.describes(stored)
	case t.ElementType != nil:
		return stored.ID() == arrow.LIST && t.ElementType.describes(children[0].Type)
	case t.KeyType != nil && t.ValueType != nil:
		pair, isMap := stored.(*arrow.MapType)
		return isMap && t.KeyType.describes(pair.KeyType()) && t.ValueType.describes(pair.ItemType())
	case t.name == "":
		return stored.ID() == arrow.STRUCT && t.describesFields(children)
	}
	if _, err := fmt.Sscanf(t.name, "decimal(%d,%d)", &precision, &scale); err == nil {
		return arrow.TypeEqual(stored, types.Decimal(precision, scale))
	}
	return true
}
