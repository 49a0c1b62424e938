package parse

import (
	"math"
	"math/big"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	_ "github.com/strata/strata/internal/seeded"
)

// checkNumber holds every reading of text to strconv's and math/big's.
func checkNumber(t interface{ Fatalf(string, ...any) }, text string) {
	var padded [2 * Slack]byte
	copy(padded[:Slack], text)
	if value, n := QuickInt((*[Slack]byte)(padded[:])); n > 0 && strconv.FormatInt(value, 10) != text[:n] {
		t.Fatalf("QuickInt(%q) = %d", text, value)
	}
	if value, n := QuickFloat((*[Slack]byte)(padded[:])); n > 0 {
		if want, err := strconv.ParseFloat(text[:n], 64); err != nil || math.Float64bits(want) != math.Float64bits(value) {
			t.Fatalf("QuickFloat(%q) = %v", text, value)
		}
	}

	var n Number
	if !n.Scan([]byte(text)) || n.Special || max(n.Exponent, -n.Exponent) > 1000 {
		return
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q was taken for a number", text)
	}
	if value, ok := n.Int64(); ok && exact.Cmp(new(big.Rat).SetInt64(value)) != 0 {
		t.Fatalf("Int64(%q) = %d", text, value)
	}
	if value, ok := n.Float(64); ok {
		printed, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', max(n.Digits-1, 0), 64))
		shortest, _ := new(big.Rat).SetString(strconv.FormatFloat(value, 'e', -1, 64))
		if want, _ := strconv.ParseFloat(text, 64); value != want || printed.Cmp(exact) != 0 && shortest.Cmp(exact) != 0 {
			t.Fatalf("Float(%q) = %v", text, value)
		}
	}
	scaled := new(big.Rat).Mul(exact, big.NewRat(1e6, 1))
	fits := scaled.IsInt() && len(new(big.Int).Abs(scaled.Num()).String()) <= 30
	if value, ok := n.Decimal(30, 6); ok != fits || ok && value.BigInt().Cmp(scaled.Num()) != 0 {
		t.Fatalf("Decimal(%q) = %v, %v", text, value.BigInt(), ok)
	}
}

func TestNumbersAgreeWithStrconv(t *testing.T) {
	spelling := rapid.StringMatching(`[-+]?[0-9]{0,22}(\.[0-9]{0,22})?([eE][-+]?[0-9]{1,3})?,?`)
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(spelling, 30, 30).Draw(t, "texts") {
			checkNumber(t, text)
		}
	})
}

func TestEveryPrintedDoubleIsOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.Float64().Draw(t, "f")
		for _, precision := range []int{-1, 16} {
			var n Number
			text := strconv.FormatFloat(want, 'e', precision, 64)
			n.Scan([]byte(text))
			if got, ok := n.Float(64); !ok || got != want {
				t.Fatalf("%s gave %v, %v", text, got, ok)
			}
		}
	})
}

func TestMomentsAgreeWithTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 60*rapid.IntRange(-12*60, 14*60).Draw(t, "offset"))
		want := time.Unix(rapid.Int64Range(-62135000000, 253402000000).Draw(t, "s"), rapid.Int64Range(0, 1e9-1).Draw(t, "ns")).In(zone)
		for layout, read := range map[string]func([]byte) (Moment, bool){
			time.RFC3339Nano:                         ISO,
			"2006-01-02 15:04:05.999999999-0700":     ISO,
			"2 January 2006 15:04:05.999999999Z0700": func(text []byte) (Moment, bool) { return Spelled(text, MonthFirst) },
			"02.01.2006 15:04:05.999999999 -07:00":   func(text []byte) (Moment, bool) { return Spelled(text, DayFirst) },
		} {
			text := want.Format(layout)
			got, ok := read([]byte(text))
			if !ok || got.Seconds != want.Unix() || int(got.Nanos) != want.Nanosecond() {
				t.Fatalf("%s gave %+v, %v", text, got, ok)
			}
			if ticks, ok := got.Ticks(arrow.Nanosecond); ok != time.Unix(0, want.UnixNano()).Equal(want) || ok && ticks != want.UnixNano() {
				t.Fatalf("%s gave %d ns, %v", text, ticks, ok)
			}
		}
	})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"-12.5e+3", "1.234,5", "2024-02-29T23:59:59.5+01:00", "Jan 31, 2024 1:05 PM", "9007199254740993", "-P1DT2.5S"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkNumber(t, text)
		if plain, _, ok := Delocalize(nil, []byte(text), ','); ok {
			checkNumber(t, string(plain))
		}
		Spelled([]byte(text), DayFirst)
		DeclaredISO([]byte(text))
		readPeriod([]byte(text))
		got, ok := ISO([]byte(text))
		if want, err := time.Parse(time.RFC3339, text); ok && err == nil && got.Seconds != want.Unix() {
			t.Fatalf("ISO(%q) = %+v", text, got)
		}
	})
}
