package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/strata/strata/convert"
	"github.com/strata/strata/convert/compare"
)

func ExampleRun() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // only an example's litter

	report, err := convert.Run(context.Background(),
		convert.Input{Paths: []string{"../testdata/orders.csv"}},
		convert.Output{Path: filepath.Join(folder, "orders.parquet")})
	fmt.Println(report.Rows, err)
	// Output: 5 <nil>
}

func ExampleRun_standardOutput() {
	in := convert.Input{
		Paths:  []string{"../testdata/requests.jsonl"},
		Select: []string{"path", "client.agent"},
		Limit:  new(int64(2)),
	}
	if _, err := convert.Run(context.Background(), in, convert.Output{Path: "-", Format: "csv"}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// path,client.agent
	// /items/7,curl
	// /carts/2,firefox
}

func ExampleRun_grouping() {
	in := convert.Input{
		Paths:      []string{"../testdata/orders.csv"},
		GroupBy:    []string{"is_gift"},
		Aggregates: []string{"orders=count(*)", "items=sum(quantity)"},
		SortBy:     []string{"orders:desc"},
	}
	if _, err := convert.Run(context.Background(), in, convert.Output{Path: "-", Format: "csv"}); err != nil {
		log.Fatal(err)
	}
	// Output:
	// is_gift,orders,items
	// false,3,4
	// true,2,5
}

func ExampleDiff() {
	all := convert.Input{Paths: []string{"../testdata/orders.csv"}}
	some := convert.Input{Paths: all.Paths, Where: "order_id <> 1002"}
	result, err := convert.Diff(context.Background(), all, some, compare.Options{Unordered: true, Examples: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Same, result.OnlyA, "in row", result.Examples[0].RowA)
	// Output: false 1 in row 2
}

func ExampleSchema() {
	schema, err := convert.Schema(context.Background(), convert.Input{Paths: []string{"../testdata/orders.csv"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range schema.Fields()[:3] {
		fmt.Println(field.Name, field.Type)
	}
	// Output:
	// order_id int64
	// ordered_at timestamp[us]
	// zip utf8
}
