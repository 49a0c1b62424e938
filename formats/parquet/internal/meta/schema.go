package meta

// An Element is a node of the schema, which is stored depth first.
type Element struct {
	Type       *Type          `thrift:"1"`
	Length     *int32         `thrift:"2"`
	Repetition *Repetition    `thrift:"3"`
	Name       string         `thrift:"4,required"`
	Children   *int32         `thrift:"5"`
	Converted  *ConvertedType `thrift:"6"`
	Scale      *int32         `thrift:"7"`
	Precision  *int32         `thrift:"8"`
	FieldID    *int32         `thrift:"9"`
	Logical    *LogicalType   `thrift:"10"`
}

// A LogicalType is a union that says what values mean. One from a later specification has no member.
type LogicalType struct {
	String    *Empty       `thrift:"1"`
	Map       *Empty       `thrift:"2"`
	List      *Empty       `thrift:"3"`
	Enum      *Empty       `thrift:"4"`
	Decimal   *DecimalType `thrift:"5"`
	Date      *Empty       `thrift:"6"`
	Time      *TimeType    `thrift:"7"`
	Timestamp *TimeType    `thrift:"8"`
	Integer   *IntegerType `thrift:"10"`
	Null      *Empty       `thrift:"11"`
	JSON      *Empty       `thrift:"12"`
	BSON      *Empty       `thrift:"13"`
	UUID      *Empty       `thrift:"14"`
	Float16   *Empty       `thrift:"15"`
	Variant   *VariantType `thrift:"16"`
	Geometry  *SpatialType `thrift:"17"`
	Geography *SpatialType `thrift:"18"`
	File      *Empty       `thrift:"19"`
}

// A DecimalType scales an integer.
type DecimalType struct {
	Scale     int32 `thrift:"1,required"`
	Precision int32 `thrift:"2,required"`
}

// A TimeType is a time of day or a timestamp.
type TimeType struct {
	UTC  bool     `thrift:"1,required"`
	Unit TimeUnit `thrift:"2,required"`
}

// A TimeUnit is a union.
type TimeUnit struct {
	Millis *Empty `thrift:"1"`
	Micros *Empty `thrift:"2"`
	Nanos  *Empty `thrift:"3"`
}

// An IntegerType narrows a physical integer or takes away its sign.
type IntegerType struct {
	Bits   int8 `thrift:"1,required"`
	Signed bool `thrift:"2,required"`
}

// A VariantType marks a group that holds semi-structured values.
type VariantType struct {
	Version *int8 `thrift:"1"`
}

// A SpatialType marks well-known binary. Only a geography has edges.
type SpatialType struct {
	CRS   *string `thrift:"1"`
	Edges *int32  `thrift:"2"`
}

// legacy pairs each converted type with its logical type. DECIMAL has parameters, and INTERVAL
// and MAP_KEY_VALUE have no logical type.
var legacy = [...]LogicalType{
	ConvertedUTF8:            {String: &Empty{}},
	ConvertedMap:             {Map: &Empty{}},
	ConvertedList:            {List: &Empty{}},
	ConvertedEnum:            {Enum: &Empty{}},
	ConvertedDate:            {Date: &Empty{}},
	ConvertedTimeMillis:      {Time: &TimeType{true, TimeUnit{Millis: &Empty{}}}},
	ConvertedTimeMicros:      {Time: &TimeType{true, TimeUnit{Micros: &Empty{}}}},
	ConvertedTimestampMillis: {Timestamp: &TimeType{true, TimeUnit{Millis: &Empty{}}}},
	ConvertedTimestampMicros: {Timestamp: &TimeType{true, TimeUnit{Micros: &Empty{}}}},
	ConvertedUint8:           {Integer: &IntegerType{8, false}},
	ConvertedUint16:          {Integer: &IntegerType{16, false}},
	ConvertedUint32:          {Integer: &IntegerType{32, false}},
	ConvertedUint64:          {Integer: &IntegerType{64, false}},
	ConvertedInt8:            {Integer: &IntegerType{8, true}},
	ConvertedInt16:           {Integer: &IntegerType{16, true}},
	ConvertedInt32:           {Integer: &IntegerType{32, true}},
	ConvertedInt64:           {Integer: &IntegerType{64, true}},
	ConvertedJSON:            {JSON: &Empty{}},
	ConvertedBSON:            {BSON: &Empty{}},
}

// Is says whether the element has a converted type.
func (e *Element) Is(t ConvertedType) bool { return e.Converted != nil && *e.Converted == t }

// Meaning is the element's logical type, or failing that the one its converted type stands for.
func (e *Element) Meaning() LogicalType {
	switch {
	case e.Logical != nil && *e.Logical != LogicalType{}:
		return *e.Logical
	case e.Is(ConvertedDecimal):
		return LogicalType{Decimal: &DecimalType{Or(e.Scale, 0), Or(e.Precision, 0)}}
	case e.Converted != nil && uint(*e.Converted) < uint(len(legacy)):
		return legacy[*e.Converted]
	}
	return LogicalType{}
}

// Annotate sets the logical type and, for old readers, the converted type closest to it.
func (e *Element) Annotate(t LogicalType) {
	e.Logical, e.Converted = &t, nil
	if d := t.Decimal; d != nil {
		e.Converted, e.Scale, e.Precision = new(ConvertedDecimal), &d.Scale, &d.Precision
	}
	// The specification has local times carry the converted type of instants.
	for converted := range legacy {
		if t.sameButForZone(&legacy[converted]) {
			e.Converted = new(ConvertedType(converted))
		}
	}
}

// sameButForZone compares a type with one of the legacy ones.
func (t *LogicalType) sameButForZone(old *LogicalType) bool {
	both := func(a, b *Empty) bool { return a != nil && b != nil }
	sameUnit := func(a, b *TimeType) bool {
		return a != nil && b != nil && (both(a.Unit.Millis, b.Unit.Millis) || both(a.Unit.Micros, b.Unit.Micros))
	}
	return both(t.String, old.String) || both(t.Map, old.Map) || both(t.List, old.List) || both(t.Enum, old.Enum) ||
		both(t.Date, old.Date) || both(t.JSON, old.JSON) || both(t.BSON, old.BSON) ||
		sameUnit(t.Time, old.Time) || sameUnit(t.Timestamp, old.Timestamp) ||
		t.Integer != nil && old.Integer != nil && *t.Integer == *old.Integer
}

// Or is the value of an optional field, or a default.
func Or[T any](optional *T, absent T) T {
	if optional == nil {
		return absent
	}
	return *optional
}
