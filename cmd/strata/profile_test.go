package main

import (
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkWorkloads runs the kinds of job that bench/peers races, on the tables that it has put in
// the folder STRATA_WORKLOADS. Its profile is default.pgo.
func BenchmarkWorkloads(b *testing.B) {
	folder := os.Getenv("STRATA_WORKLOADS")
	if folder == "" {
		b.Skip("STRATA_WORKLOADS is not set")
	}
	filter := []string{"--select", "order_id,sku,unit_price", "--where", "country = 'NZ' AND quantity > 10"}
	daily := []string{"--derive", "day=date(to_timestamp(timestamp))", "--group-by", "user_id,day,state", "--agg", "n=count(*)", "--partition", "day,state"}
	for _, job := range []struct {
		in, out string
		flags   []string
	}{
		{"orders.csv", "out.parquet", nil},
		{"events.tsv", "out.parquet", nil},
		{"requests.jsonl", "out.parquet", nil},
		{"orders.orc", "out.parquet", nil},
		{"orders.avro", "out.parquet", nil},
		{"orders.parquet", "out.csv", nil},
		{"orders.parquet", "out.jsonl", nil},
		{"orders.parquet", "out.orc", nil},
		{"orders.parquet", "out.avro", nil},
		{"orders.parquet", "filtered.csv", filter},
		{"events.tsv", "daily", daily},
		{"orders.parquet", "out.parquet", nil},
		{"orders.parquet", "sorted.parquet", []string{"--sort-by", "sku"}},
		{"orders.parquet", "parts", []string{"--partition", "country,status"}},
		{"orders.parquet", "groups.csv", []string{"--group-by", "sku", "--agg", "total=sum(quantity * unit_price)"}},
		{"orders.parquet", "derived.parquet", []string{"--derive", "k=upper(note) || substr(token, 1, 8)", "--select", "k"}},
		{"orders.parquet", "found.csv", []string{"--where", "note LIKE '%fragile%'", "--select", "order_id,note"}},
		{"orders.parquet", "masked.parquet", []string{"--derive", `k=regexp_replace(note, '(\w)\w+', '\1')`, "--select", "k"}},
		{"small", "out.parquet", nil},
		{"requests.parquet", "out.jsonl", nil},
		{"requests.parquet", "flat.parquet", []string{"--unnest", "spans", "--flatten"}},
		{"flights.parquet", "out.parquet", []string{"--distinct", "--cluster-by", "origin,destination"}},
	} {
		b.Run(job.in+"-"+job.out, func(b *testing.B) {
			quiet, err := os.Create(filepath.Join(b.TempDir(), "messages"))
			if err != nil {
				b.Fatal(err)
			}
			args := append([]string{"convert", filepath.Join(folder, job.in), filepath.Join(b.TempDir(), job.out), "--overwrite"}, job.flags...)
			for b.Loop() {
				root := (&app{console: newConsole(quiet)}).rootCommand()
				if root.SetArgs(args); root.ExecuteContext(b.Context()) != nil {
					b.Fatalf("strata %q failed", args)
				}
			}
		})
	}
}
