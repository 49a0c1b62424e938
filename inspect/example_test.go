package inspect_test

import (
	"context"
	"fmt"
	"log"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/inspect"
)

func ExampleOpen() {
	ctx := context.Background()
	f, err := inspect.Open(ctx, "testdata/sales.parquet", inspect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer f.Close()
	s, err := f.Summarize(ctx, inspect.Scope{Column: "day"}, formats.Effort{})
	if err != nil {
		log.Panic(err)
	}
	for _, g := range s.Groups {
		fmt.Println(g.Index, g.Rows, *g.Column.Min, *g.Column.Max)
	}
	// Output:
	// 0 30 2024-02-01 2024-02-10
	// 1 30 2024-02-11 2024-02-20
	// 2 30 2024-02-21 2024-03-01
	// 3 30 2024-03-02 2024-03-11
}
