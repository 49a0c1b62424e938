package ipc

import (
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

func TestContract(t *testing.T) {
	formattest.Contract(t, Format, formattest.Spec{RepeatedNames: true},
		formats.WriteOptions{Compression: "zstd"}, formats.WriteOptions{Compression: "lz4"})
}

func TestDamage(t *testing.T) { formattest.Damage(t, Format, formattest.Sample(t, Format)) }
