package infer

import (
	"encoding/json"
	"fmt"
)

// Pack writes the values behind some pointers as a JSON array, for another process to Unpack.
func Pack(fields ...any) ([]byte, error) { return json.Marshal(fields) }

// Unpack reads what Pack made of the same fields.
func Unpack(text []byte, fields ...any) error {
	var values []json.RawMessage
	if err := json.Unmarshal(text, &values); err != nil {
		return err
	}
	if len(values) != len(fields) {
		return fmt.Errorf("a summary has %d parts, not %d", len(values), len(fields))
	}
	for i, value := range values {
		if err := json.Unmarshal(value, fields[i]); err != nil {
			return err
		}
	}
	return nil
}

// Fields points at all that the summary holds, for Pack and Unpack.
func (s *Numbers) Fields() []any {
	return []any{&s.notInt, &s.notDouble, &s.special, &s.whole, &s.scale}
}

// Fields points at all that the summary holds, for Pack and Unpack.
func (s *Moments) Fields() []any { return []any{&s.zones, &s.hasTime, &s.notMicros, &s.notNanos} }

func (c *Cells) fields() []any {
	fields := append(c.moments.Fields(), &c.ruledOut, &c.hasValue, &c.hasGap, &c.orderOpen)
	for i := range c.numbers {
		n := &c.numbers[i]
		fields = append(append(fields, n.Fields()...), &n.hasMark, &n.groupings)
	}
	return fields
}

// MarshalJSON writes the summary for another process.
func (c *Cells) MarshalJSON() ([]byte, error) { return Pack(c.fields()...) }

// UnmarshalJSON reads what MarshalJSON gives.
func (c *Cells) UnmarshalJSON(text []byte) error { return Unpack(text, c.fields()...) }
