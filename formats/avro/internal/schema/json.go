package schema

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/strata/strata/internal/render"
)

// An Object is a JSON object with its members in order. A value in one is nil, a bool,
// a json.Number, a string, a []any or an Object.
type Object []Member

// A Member is a key and its value.
type Member struct {
	Key   string
	Value any
}

// Lookup returns the value of a key, and whether there is one.
func (o Object) Lookup(key string) (any, bool) {
	for _, member := range o {
		if member.Key == key {
			return member.Value, true
		}
	}
	return nil, false
}

// Get returns the value of a key, or nil.
func (o Object) Get(key string) any {
	value, _ := o.Lookup(key)
	return value
}

// With returns a copy in which the key has that value.
func (o Object) With(key string, value any) Object {
	return append(o.Without(key), Member{key, value})
}

// Without returns a copy that lacks the keys.
func (o Object) Without(keys ...string) Object {
	return slices.DeleteFunc(slices.Clone(o), func(m Member) bool { return slices.Contains(keys, m.Key) })
}

func (o Object) text(key string) string {
	text, _ := o.Get(key).(string)
	return text
}

func (o Object) list(key string) []any {
	list, _ := o.Get(key).([]any)
	return list
}

// Aliases returns the earlier names that a field or type states.
func (o Object) Aliases() (names []string) {
	for _, alias := range o.list("aliases") {
		if name, ok := alias.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// integer reads a count. Some writers quote them.
func (o Object) integer(key string) (int, bool) {
	text := o.text(key)
	if number, ok := o.Get(key).(json.Number); ok {
		text = string(number)
	}
	n, err := strconv.ParseInt(text, 10, 32)
	return int(n), err == nil
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

// ParseJSON reads one value, keeping the order of members and the digits of numbers.
func ParseJSON(text []byte) (any, error) {
	// This finds every fault, excessive depth included, so the tokens below need no checks.
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, err
	}
	tokens := json.NewDecoder(bytes.NewReader(text))
	tokens.UseNumber()
	return nextValue(tokens), nil
}

func nextValue(tokens *json.Decoder) any {
	token, _ := tokens.Token()
	switch token {
	case json.Delim('['):
		list := []any{}
		for tokens.More() {
			list = append(list, nextValue(tokens))
		}
		token = list
	case json.Delim('{'):
		object := Object{}
		for tokens.More() {
			object = append(object, Member{nextValue(tokens).(string), nextValue(tokens)})
		}
		token = object
	default:
		return token
	}
	_, _ = tokens.Token()
	return token
}

// ParseLoosely also takes what Avro's own libraries let into schemas: comments, and a bare NaN or Infinity.
func ParseLoosely(text []byte) (any, error) {
	if value, err := ParseJSON(text); err == nil {
		return value, nil
	}
	tokens := regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|/\*.*?\*/|//[^\n]*|NaN|-?Infinity`)
	return ParseJSON(tokens.ReplaceAllFunc(text, func(token []byte) []byte {
		switch token[0] {
		case '"':
			return token
		case '/':
			return []byte(" ")
		}
		return render.String(nil, token)
	}))
}

// AppendJSON prints a value on one line.
func AppendJSON(dst []byte, value any) []byte {
	switch value := value.(type) {
	case bool:
		return strconv.AppendBool(dst, value)
	case json.Number:
		return append(dst, value...)
	case string:
		return render.String(dst, []byte(value))
	case []any:
		dst = append(dst, '[')
		for i, element := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(dst, element)
		}
		return append(dst, ']')
	case Object:
		dst = append(dst, '{')
		for i, member := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = AppendJSON(append(AppendJSON(dst, member.Key), ':'), member.Value)
		}
		return append(dst, '}')
	}
	return append(dst, "null"...)
}

// Strings converts a list for use in an Object.
func Strings(list []string) []any {
	values := make([]any, len(list))
	for i, text := range list {
		values[i] = text
	}
	return values
}
