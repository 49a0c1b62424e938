package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/strata/strata/convert"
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
