package orc

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal256"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
	"github.com/strata/strata/formats/orc/internal/meta"
)

func between[T any](least, most T) meta.Range[T] {
	return meta.Range[T]{Min: meta.Some(least), Max: meta.Some(most)}
}

func (h *handmade) by(o origin) *handmade {
	h.Writer, h.WriterVersion, h.SoftwareVersion = o.id, o.version, o.software
	return h
}

var (
	java, cpp, trino = origin{javaWriter, 9, ""}, origin{cppWriter, 6, "2.1.0"}, origin{4, 6, ""}
	shortDecimal     = meta.Type{Kind: meta.Decimal, Precision: meta.Some[int64](9), Scale: meta.Some[int64](2)}
)

func TestWhichBoundsAreBelieved(t *testing.T) {
	some := meta.Some[int64]
	doubles := func(least, most float64, sum ...float64) meta.Statistics {
		m := &meta.Doubles{Range: between(least, most)}
		for _, sum := range sum {
			m.Sum = meta.Some(sum)
		}
		return meta.Statistics{Doubles: m}
	}
	integers := meta.Statistics{Integers: &meta.Integers{Range: between[int64](1, 2)}}
	decimals := meta.Statistics{Decimals: &meta.Decimals{Range: between("-0.5", "10")}}
	texts := meta.Statistics{Strings: &meta.Strings{Min: meta.Some("a"), Max: meta.Some("b")}}
	times := meta.Statistics{Timestamps: &meta.Timestamps{MinMillis: some(1e12), MaxMillis: some(1e12)}}
	long, double, timestamp, text := meta.Type{Kind: meta.Long}, meta.Type{Kind: meta.Double}, meta.Type{Kind: meta.Timestamp}, meta.Type{Kind: meta.String}
	for name, test := range map[string]struct {
		by          origin
		column      meta.Type
		stated      meta.Statistics
		least, most formats.Value
		exact       bool
	}{
		"integers":             {java, long, integers, int64(1), int64(2), true},
		"before HIVE-8732":     {origin{}, long, integers, nil, nil, false},
		"of another type":      {java, text, integers, nil, nil, false},
		"an infinite sum":      {java, double, doubles(1, 2, math.Inf(1)), 1.0, 2.0, true},
		"a sum that is NaN":    {java, double, doubles(1, 2, math.NaN()), nil, nil, false},
		"no sum":               {trino, double, doubles(1, 2), nil, nil, false},
		"zeros":                {java, double, doubles(0, 0, 0), math.Copysign(0, -1), 0.0, false},
		"floats not rounded":   {cpp, meta.Type{Kind: meta.Float}, doubles(0.1, 0.1, 1), float64(float32(0.1)), float64(float32(0.1)), true},
		"decimals":             {cpp, shortDecimal, decimals, decimal256.FromI64(-50), decimal256.FromI64(1000), true},
		"before ORC-517":       {origin{javaWriter, 6, ""}, shortDecimal, decimals, nil, nil, false},
		"strings":              {java, text, texts, "a", "b", true},
		"strings from Trino":   {trino, text, texts, "a", "b", false},
		"shortened strings":    {java, text, meta.Statistics{Strings: &meta.Strings{LowerBound: meta.Some("a"), UpperBound: meta.Some("b")}}, "a", "b", false},
		"milliseconds":         {java, timestamp, times, int64(1e18), int64(1e18 + 999_999), false},
		"before ORC-135":       {origin{javaWriter, 5, ""}, timestamp, times, nil, nil, false},
		"nanoseconds":          {java, timestamp, meta.Statistics{Timestamps: &meta.Timestamps{MinMillis: some(1e12), MaxMillis: some(1e12), MinNanos: some(2), MaxNanos: some(8)}}, int64(1e18 + 1), int64(1e18 + 7), true},
		"the last half second": {cpp, timestamp, meta.Statistics{Timestamps: &meta.Timestamps{MinMillis: some(-500), MaxMillis: some(-500), MinNanos: some(1), MaxNanos: some(1)}}, int64(-86_400_500e6), int64(86_399_500e6), false},
	} {
		h := withColumn(2, test.column).by(test.by)
		test.stated.Values = some(2)
		h.Statistics = [][]byte{nil, meta.Encode(&test.stated)}
		got := openBytes(t, h.bytes()).Statistics(formats.Path{0})
		if !formattest.Same(got.Min, test.least) || !formattest.Same(got.Max, test.most) || got.MinExact != test.exact || got.MaxExact != test.exact {
			t.Errorf("%s: got %+v, want %v to %v, exact %v", name, got, test.least, test.most, test.exact)
		}
		if isFloat := test.stated.Doubles != nil; isFloat && got.NoNaN != (test.least != nil) {
			t.Errorf("%s: NoNaN is %v", name, got.NoNaN)
		}
	}
}

func TestWhichNullCountsAreBelieved(t *testing.T) {
	yes, no, unstated := meta.Some(true), meta.Some(false), meta.Optional[bool]{}
	for name, test := range map[string]struct {
		parent, child meta.Optional[bool]
		values, want  int64
	}{
		"none":                 {no, no, 5, 0},
		"its own":              {no, yes, 3, 2},
		"its parent's":         {yes, no, 3, 2},
		"no flag":              {no, unstated, 5, formats.Unknown},
		"a flag without nulls": {no, yes, 5, formats.Unknown},
		"Hive's streaming":     {no, no, 0, formats.Unknown},
	} {
		h := withColumn(5, meta.Type{Kind: meta.Struct, Subtypes: []int64{2}, FieldNames: []string{"x"}}, meta.Type{Kind: meta.Int})
		h.Statistics = [][]byte{nil, meta.Encode(&meta.Statistics{HasNull: test.parent}), meta.Encode(&meta.Statistics{HasNull: test.child, Values: meta.Some(test.values)})}
		got := openBytes(t, h.bytes()).Statistics(formats.Path{0, 0})
		if got.NullsKnown != (test.want != formats.Unknown) || got.NullsKnown && got.Nulls != test.want {
			t.Errorf("%s: got %+v, want %d", name, got, test.want)
		}
	}
}

func TestWhichBloomFiltersAreBelieved(t *testing.T) {
	empty := meta.Encode(&meta.Table{Entries: [][]byte{meta.Encode(&meta.BloomFilter{Hashes: 3, Bits: make([]byte, 8)})}})
	long, timestamp, text := meta.Type{Kind: meta.Long}, meta.Type{Kind: meta.Timestamp}, meta.Type{Kind: meta.String}
	one, recent := int64(1), int64(1e18)
	for name, test := range map[string]struct {
		by       origin
		column   meta.Type
		kind     meta.StreamKind
		encoding int64
		value    formats.Value
		believed bool
	}{
		"integers":             {java, long, meta.BloomUTF8, 1, one, true},
		"an unknown encoding":  {java, long, meta.BloomUTF8, 2, one, false},
		"old integers":         {origin{javaWriter, 1, ""}, long, meta.Bloom, 0, one, true},
		"old strings":          {origin{javaWriter, 2, ""}, text, meta.Bloom, 0, "a", false},
		"after HIVE-12055":     {origin{javaWriter, 3, ""}, text, meta.Bloom, 0, "a", true},
		"old decimals":         {java, shortDecimal, meta.Bloom, 1, decimal256.FromI64(1), false},
		"old timestamps":       {java, timestamp, meta.Bloom, 1, recent, false},
		"timestamps":           {java, timestamp, meta.BloomUTF8, 1, recent, true},
		"timestamps in a zone": {java, timestamp, meta.BloomUTF8, 0, recent, false},
		"before 1970":          {java, timestamp, meta.BloomUTF8, 1, int64(-1), false},
		"NaN":                  {java, meta.Type{Kind: meta.Double}, meta.BloomUTF8, 1, math.NaN(), false},
		"C++ of no version":    {origin{cppWriter, 6, ""}, long, meta.BloomUTF8, 1, one, false},
		"C++ 1.6.11":           {origin{cppWriter, 6, "1.6.11"}, long, meta.BloomUTF8, 1, one, false},
		"C++ 1.7.0":            {origin{cppWriter, 6, "1.7.0-SNAPSHOT"}, long, meta.BloomUTF8, 1, one, false},
		"C++ 1.6.12":           {origin{cppWriter, 6, "1.6.12"}, long, meta.BloomUTF8, 1, one, true},
		"C++ tinyints":         {cpp, meta.Type{Kind: meta.Byte}, meta.BloomUTF8, 1, one, false},
	} {
		h := withColumn(1, test.column).by(test.by).add(1, test.kind, empty)
		h.RowIndexStride, h.stripe.Encodings[1].BloomEncoding = 1000, meta.Some(test.encoding)
		got, err := firstSplit(t, openBytes(t, h.bytes())).Probe(t.Context(), formats.Path{0}, []formats.Value{test.value})
		if err != nil || (got.Rows != nil) != test.believed {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestProbeRulesOutThroughStandIns(t *testing.T) {
	table := formattest.FromJSON(t, `u: uint64, s: string, z: double`, "["+strings.Repeat(`{"u": 7, "s": "x", "z": -0.0},`, 9)+"{}]")
	split := firstSplit(t, openBytes(t, formattest.Write(t, Format, table, formats.WriteOptions{Bloom: []string{"u", "z"}})))
	none := formats.Selection{}
	for _, test := range []struct {
		column int
		value  formats.Value
		want   formats.Probe
	}{
		{0, uint64(7), formats.Probe{}}, {0, uint64(8), formats.Probe{Rows: none, By: "bloom filter"}},
		{1, "x", formats.Probe{}}, {1, "y", formats.Probe{Rows: none, By: "dictionary"}},
		{2, 0.0, formats.Probe{}}, {2, 1.0, formats.Probe{Rows: none, By: "bloom filter"}},
	} {
		if got, err := split.Probe(t.Context(), formats.Path{test.column}, []formats.Value{test.value}); err != nil || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%v: got %+v, %v; want %+v", test.value, got, err, test.want)
		}
	}
	want := formats.Statistics{Min: uint64(7), Max: uint64(7), MinExact: true, MaxExact: true, Nulls: 1, NullsKnown: true, NoNaN: true}
	if got := split.Statistics(formats.Path{0}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestLongStringsGetShortBounds(t *testing.T) {
	stem := strings.Repeat("a", longestBound-5)
	table := formattest.FromJSON(t, `s: string`, `[{"s": "`+stem+"b\U0010FFFFz"+`"}, {"s": "`+stem+`aaaaé"}]`)
	got := openBytes(t, formattest.Write(t, Format, table, uncompressed)).Statistics(formats.Path{0})
	if got.Min != stem+"aaaa" || got.Max != stem+"c" || got.MinExact || got.MaxExact {
		t.Errorf("got %+v", got)
	}
}
