package parquet

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/parquet/internal/meta"
)

// asMessage writes the schema that a file of these columns gets, in the notation of parquet-java.
func asMessage(schema *arrow.Schema) (string, error) {
	var text strings.Builder
	elements := elementsOf(store(schema).Stored)
	fmt.Fprintf(&text, "message %s {\n", elements[0].Name)
	writeMembers(&text, elements, "  ")
	return text.String() + "}\n", nil
}

// writeMembers writes the fields of the group that the list starts with, and returns what follows them.
func writeMembers(text *strings.Builder, list []meta.Element, indent string) (rest []meta.Element) {
	rest = list[1:]
	for range *list[0].Children {
		text.WriteString(indent + declaration(&rest[0]))
		if rest[0].Children == nil {
			text.WriteString(";\n")
			rest = rest[1:]
			continue
		}
		text.WriteString(" {\n")
		rest = writeMembers(text, rest, indent+"  ")
		text.WriteString(indent + "}\n")
	}
	return rest
}

func declaration(e *meta.Element) string {
	var kind string
	switch {
	case e.Type == nil:
		kind = "group"
	case *e.Type == meta.ByteArray:
		kind = "binary"
	case *e.Type == meta.FixedLenByteArray:
		kind = fmt.Sprintf("fixed_len_byte_array(%d)", *e.Length)
	default:
		kind = strings.ToLower(e.Type.String())
	}
	repetitions := [...]string{meta.Required: "required", meta.Optional: "optional", meta.Repeated: "repeated"}
	line := repetitions[*e.Repetition] + " " + kind + " " + e.Name
	if meaning := spellMeaning(e); meaning != "" {
		line += " (" + meaning + ")"
	}
	if e.FieldID != nil {
		line += fmt.Sprintf(" = %d", *e.FieldID)
	}
	return line
}

func spellMeaning(e *meta.Element) string {
	m := e.Meaning()
	switch {
	case m.Decimal != nil:
		return fmt.Sprintf("DECIMAL(%d,%d)", m.Decimal.Precision, m.Decimal.Scale)
	case m.Integer != nil:
		return fmt.Sprintf("INTEGER(%d,%t)", m.Integer.Bits, m.Integer.Signed)
	case m.Time != nil:
		return "TIME" + spellClock(m.Time)
	case m.Timestamp != nil:
		return "TIMESTAMP" + spellClock(m.Timestamp)
	}
	for name, is := range map[string]bool{
		"STRING": m.String != nil, "MAP": m.Map != nil, "LIST": m.List != nil, "DATE": m.Date != nil,
		"UNKNOWN": m.Null != nil, "JSON": m.JSON != nil, "BSON": m.BSON != nil, "UUID": m.UUID != nil,
		"FLOAT16": m.Float16 != nil, "VARIANT": m.Variant != nil, "GEOMETRY": m.Geometry != nil,
		"GEOGRAPHY": m.Geography != nil, "FILE": m.File != nil, "INTERVAL": e.Is(meta.ConvertedInterval),
	} {
		if is {
			return name
		}
	}
	return ""
}

func spellClock(t *meta.TimeType) string {
	unit := "NANOS"
	if t.Unit.Millis != nil {
		unit = "MILLIS"
	} else if t.Unit.Micros != nil {
		unit = "MICROS"
	}
	return fmt.Sprintf("(%s,%t)", unit, t.UTC)
}
