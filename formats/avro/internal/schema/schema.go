// Package schema reads and prints Avro schemas, and lays their types out as Arrow columns.
//
// A [Node] is a type as Avro sees it, in a graph where named types are shared and may recur.
// A [Column] is one use of a type, in the tree that Arrow needs.
package schema

import (
	"slices"
	"strings"
)

// A Kind is what decides how a value is encoded.
type Kind uint8

// The kinds. Those up to String are primitive, and those from Fixed on have names.
const (
	Null Kind = iota
	Boolean
	Int
	Long
	Float
	Double
	Bytes
	String
	Array
	Map
	Union
	Fixed
	Enum
	Record
)

var kindNames = []string{
	"null", "boolean", "int", "long", "float", "double", "bytes", "string",
	"array", "map", "union", "fixed", "enum", "record",
}

func (k Kind) String() string { return kindNames[k] }

// The logical types whose values need converting. The others are numbers that Arrow holds alike.
const (
	Decimal    = "decimal"
	BigDecimal = "big-decimal"
	Duration   = "duration"
	UUID       = "uuid"
)

// A Node is a type.
type Node struct {
	Kind     Kind
	Name     string   // the full name of a fixed, enum or record
	Size     int      // of a fixed
	Symbols  []string // of an enum
	Fields   []Field  // of a record
	Items    *Node    // of an array or map
	Branches []*Node  // of a union

	// Logical is the logical type, unless that is unknown or invalid.
	Logical          string
	Precision, Scale int

	// Attributes are all that the schema says of the type beyond its kind, name and parts.
	Attributes Object

	// Empty says that a value takes no bytes, so that a count of them proves nothing.
	Empty bool
}

// A Field is a part of a record.
type Field struct {
	Name       string
	Type       *Node
	Attributes Object // all but the name and the type
}

// OriginalName is the attribute of a field that holds a name that Avro forbids.
const OriginalName = "strata.name"

// Shown is the field's name as a column.
func (f *Field) Shown() string {
	if name, ok := f.Attributes.Get(OriginalName).(string); ok {
		return name
	}
	return f.Name
}

// Label tells a branch of a union from the others.
func (n *Node) Label() string {
	if n.Kind >= Fixed {
		return n.Name
	}
	return n.Kind.String()
}

// ShortNames returns a type's name and then its aliases, without their namespaces.
func (n *Node) ShortNames() []string {
	names := append([]string{n.Name}, n.Attributes.Aliases()...)
	for i, full := range names {
		_, names[i] = splitName(full)
	}
	return names
}

// Labels returns a distinct label for each branch of a union.
func (n *Node) Labels() []string {
	labels, taken := make([]string, len(n.Branches)), Names{}
	for i, branch := range n.Branches {
		labels[i] = taken.Unique(branch.Label())
	}
	return labels
}

// NullBranch is the index of a union's null, or -1.
func (n *Node) NullBranch() int {
	return slices.IndexFunc(n.Branches, func(branch *Node) bool { return branch.Kind == Null })
}

// Choices counts the branches of a union that are not null.
func (n *Node) Choices() int {
	if n.NullBranch() >= 0 {
		return len(n.Branches) - 1
	}
	return len(n.Branches)
}

func splitName(full string) (namespace, name string) {
	dot := strings.LastIndexByte(full, '.')
	return full[:max(dot, 0)], full[dot+1:]
}

func joinName(namespace, name string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}
