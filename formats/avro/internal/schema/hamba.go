package schema

import (
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hamba/avro/v2"
)

// Parse reads a schema.
//
// hamba/avro checks its structure and links its named types. It is shown only an outline, because
// it refuses much that files hold and other readers take (a record without a name, odd names and
// aliases, a default of a union's second branch), and rounds long defaults. All else is then read
// from the JSON itself.
func Parse(text []byte) (*Node, error) {
	declared, err := ParseLoosely(text)
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	o := outliner{defined: map[string]bool{}}
	outline := AppendJSON(nil, o.outline(declared, ""))
	if o.err != nil {
		return nil, fmt.Errorf("the schema is invalid: %w", o.err)
	}
	// The default cache would let one file's named types into the next.
	parsed, err := avro.ParseBytesWithCache(outline, "", &avro.SchemaCache{})
	if err != nil {
		return nil, errors.New("the schema is invalid: " + explain(err))
	}
	return linker{}.link(parsed, declared), nil
}

type outliner struct {
	defined map[string]bool
	err     error
}

func (o *outliner) outline(declared any, namespace string) any {
	switch declared := unwrap(declared).(type) {
	case string:
		return o.reference(declared, namespace)
	case []any:
		branches := make([]any, len(declared))
		for i, branch := range declared {
			branches[i] = o.outline(branch, namespace)
		}
		return branches
	case Object:
		return o.definition(declared, namespace)
	default:
		o.err = fmt.Errorf("a type is expected, not %s", AppendJSON(nil, declared))
		return nil
	}
}

// unwrap takes a type out of objects that only point to it.
func unwrap(declared any) any {
	for {
		object, ok := declared.(Object)
		if !ok || object.text("type") != "" {
			return declared
		}
		declared = object.Get("type")
	}
}

func (o *outliner) reference(name, namespace string) string {
	if slices.Contains(kindNames[:String+1], name) {
		return name
	}
	// A name cannot say that it has no namespace, so Java looks there second.
	if full := joinName(namespace, name); o.defined[full] {
		name = full
	}
	return escape(name)
}

func (o *outliner) definition(declared Object, namespace string) any {
	kind := declared.text("type")
	outline := Object{{"type", kind}}
	switch kind {
	case "array":
		return outline.With("items", o.outline(declared.Get("items"), namespace))
	case "map":
		return outline.With("values", o.outline(declared.Get("values"), namespace))
	case "fixed", "enum", "record", "error":
	default:
		// A union may have a type twice, under two logical types.
		return Object{{"type", o.reference(kind, namespace)}, {"logicalType", declared.text("logicalType")}}
	}

	if own, ok := declared.Get("namespace").(string); ok {
		namespace = own
	}
	name := joinName(namespace, declared.text("name"))
	o.defined[name] = true
	outline = outline.With("name", escape(name))
	switch kind {
	case "fixed":
		size, ok := declared.integer("size")
		if !ok {
			o.err = fmt.Errorf("fixed %q has no usable size", name)
		}
		return outline.With("size", number(size))
	case "enum":
		symbols := []any{"none"} // an enum may be empty
		for _, symbol := range o.parts(declared, "symbols") {
			symbols = append(symbols, o.name(symbol, "a symbol"))
		}
		return outline.With("symbols", symbols)
	}
	namespace, _ = splitName(name)
	fields := []any{}
	for _, field := range o.parts(declared, "fields") {
		field, _ := field.(Object)
		fields = append(fields, Object{{"type", o.outline(field.Get("type"), namespace)}, {"name", o.name(field.Get("name"), "a field")}})
	}
	return outline.With("fields", fields)
}

func (o *outliner) parts(declared Object, key string) []any {
	list := declared.list(key)
	if list == nil {
		o.err = fmt.Errorf("%q has no list of %s", declared.text("name"), key)
	}
	return list
}

func (o *outliner) name(value any, of string) string {
	name, ok := value.(string)
	if !ok {
		o.err = fmt.Errorf("%s has no name", of)
	}
	return escape(name)
}

// escape spells any name as a legal one without a namespace.
func escape(name string) string { return fmt.Sprintf("x%x_", name) }

func unescape(escaped string) string {
	name, _ := hex.DecodeString(strings.Trim(escaped, "x_"))
	return string(name)
}

// explain restates an error from hamba with the names as they were.
func explain(err error) string {
	message := strings.ReplaceAll(strings.TrimPrefix(err.Error(), "avro: "), `"`, "")
	return regexp.MustCompile(`x[0-9a-f]*_`).ReplaceAllStringFunc(message, func(escaped string) string {
		return strconv.Quote(unescape(escaped))
	})
}

// A linker holds the named types met so far.
type linker map[string]*Node

// link makes the node for a type, given both as hamba parsed it and as it was declared.
func (l linker) link(parsed avro.Schema, declared any) *Node {
	if reference, ok := parsed.(*avro.RefSchema); ok {
		return l[reference.Schema().FullName()]
	}
	declared = unwrap(declared)
	object, _ := declared.(Object)
	n := &Node{Kind: Kind(slices.Index(kindNames, string(parsed.Type())))}
	parts := []string{"type"}
	if named, ok := parsed.(avro.NamedSchema); ok {
		n.Name, l[named.FullName()] = unescape(named.FullName()), n
		parts = append(parts, "name", "namespace")
	}
	switch parsed := parsed.(type) {
	case *avro.ArraySchema:
		n.Items, parts = l.link(parsed.Items(), object.Get("items")), append(parts, "items")
	case *avro.MapSchema:
		n.Items, parts = l.link(parsed.Values(), object.Get("values")), append(parts, "values")
	case *avro.UnionSchema:
		for i, branch := range parsed.Types() {
			n.Branches = append(n.Branches, l.link(branch, declared.([]any)[i]))
		}
	case *avro.FixedSchema:
		n.Size, n.Empty, parts = parsed.Size(), parsed.Size() == 0, append(parts, "size")
	case *avro.EnumSchema:
		for _, symbol := range object.list("symbols") {
			n.Symbols = append(n.Symbols, symbol.(string))
		}
		parts = append(parts, "symbols")
	case *avro.RecordSchema:
		for i, field := range object.list("fields") {
			field := field.(Object)
			fieldType := l.link(parsed.Fields()[i].Type(), field.Get("type"))
			n.Fields = append(n.Fields, Field{field.text("name"), fieldType, field.Without("name", "type")})
		}
		n.Empty, parts = !slices.ContainsFunc(n.Fields, func(f Field) bool { return !f.Type.Empty }), append(parts, "fields")
	case *avro.NullSchema:
		n.Empty = true
	}
	n.Attributes = object.Without(parts...)
	n.readLogical()
	return n
}
