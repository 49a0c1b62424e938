package orc

import (
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

var uncompressed = formats.WriteOptions{Compression: "none"}

func TestContract(t *testing.T) {
	formattest.Contract(t, Format, formattest.Spec{RepeatedNames: true}, uncompressed,
		formats.WriteOptions{Compat: true},
		formats.WriteOptions{Compression: "snappy", PageSize: 50},
		formats.WriteOptions{Compression: "lz4", PageSize: 1000})
}

func TestDamage(t *testing.T) {
	formattest.Damage(t, Format, formattest.Sample(t, Format))
	formattest.Damage(t, Format, formattest.Sample(t, Format, uncompressed))
}
