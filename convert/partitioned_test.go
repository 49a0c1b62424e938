package convert_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/strata/strata/convert"
	"github.com/strata/strata/convert/partition"
)

func BenchmarkManyPartitions(b *testing.B) {
	const rows, partitions = 1_000_000, 20_000
	text := []byte("id,shop,token\n")
	for i := range uint64(rows) {
		text = fmt.Appendf(text, "%d,%d,t%x\n", i, i*7919%partitions, i*0x9e3779b97f4a7c15)
	}
	in := convert.Input{Paths: []string{filepath.Join(b.TempDir(), "in.csv")}}
	if err := os.WriteFile(in.Paths[0], text, 0o600); err != nil {
		b.Fatal(err)
	}
	b.ReportAllocs()
	for b.Loop() {
		out := convert.Output{Path: filepath.Join(b.TempDir(), "out"), Partition: partition.Options{Template: "shop"}}
		if _, err := convert.Run(b.Context(), in, out); err != nil {
			b.Fatal(err)
		}
	}
}
