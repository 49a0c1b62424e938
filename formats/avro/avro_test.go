package avro

import (
	"testing"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/formattest"
)

func TestContract(t *testing.T) {
	formattest.Contract(t, Format, formattest.Spec{NearTimes: true, RepeatedNames: true},
		formats.WriteOptions{Compression: "none", PageSize: 100},
		formats.WriteOptions{Compression: "deflate"},
		formats.WriteOptions{Compression: "zstd:3"},
		formats.WriteOptions{PageSize: 1},
	)
}
