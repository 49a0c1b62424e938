package parquet

import (
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

var variants = []formats.WriteOptions{
	{},
	{PageSize: 64},
	{PageSize: 300, Compat: true},
	{Compression: "none", Compat: true},
	{Compression: "snappy", PageSize: 2000},
	{Compression: "gzip"},
	{Compression: "lz4"},
	{Compression: "brotli:1"},
	{Compression: "zstd:3"},
}

func TestContract(t *testing.T) {
	formattest.Contract(t, Format, formattest.Spec{RepeatedNames: true}, variants...)
}

func TestDamage(t *testing.T) { formattest.Damage(t, Format, formattest.Sample(t, Format)) }

func TestFrugal(t *testing.T) { formattest.Frugal(t, Format) }

func BenchmarkSmallFile(b *testing.B) { formattest.BenchmarkSmallFile(b, Format) }
