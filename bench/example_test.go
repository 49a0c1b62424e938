package bench_test

import (
	"context"
	"fmt"
	"log"

	"github.com/strata/strata/bench"
)

func ExampleRun() {
	report, err := bench.Run(context.Background(), bench.Options{
		Dataset: "requests", Rows: 100, Formats: []string{"csv", "parquet"}, Codecs: []string{"zstd"}, Workload: "archive",
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Results[0].Name()+":", report.Results[0].Caveat)
	fmt.Println("use", report.Advice.Format)
	// Output:
	// csv zstd: nested columns come back as JSON text
	// use parquet
}
