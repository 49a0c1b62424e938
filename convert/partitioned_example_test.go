package convert_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/strata/strata/convert"
	"github.com/strata/strata/convert/partition"
)

func ExampleRun_partitioned() {
	folder, err := os.MkdirTemp("", "visits")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // it is temporary

	visits := "user,day,state\n1,2024-03-01,6\n2,2024-03-01,48\n3,2024-03-01,48\n"
	report, err := convert.Run(context.Background(),
		convert.Input{Paths: []string{"-"}, Stdin: strings.NewReader(visits)},
		convert.Output{Path: folder, Format: "tsv", Partition: partition.Options{
			Template: "{day:%Y/%m/%d}/{state:%02d}", Salt: []string{"user"}, Buckets: "state=48:2",
		}})
	if err != nil {
		log.Print(err)
		return
	}
	for _, f := range report.Partition.Folders {
		fmt.Println(f.Folder, "has", f.Rows, "in", len(f.Files))
	}
	// Output:
	// 2024/03/01/48 has 2 in 2
	// 2024/03/01/06 has 1 in 1
}
