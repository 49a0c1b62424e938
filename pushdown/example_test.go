package pushdown_test

import (
	"context"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/pushdown"
)

func Example() {
	ctx := context.Background()
	table, err := pushdown.Open(ctx, []string{"../testdata/orders.csv"}, pushdown.Options{})
	if err != nil {
		log.Fatal(err)
	}
	scan, err := table.Settle(ctx, pushdown.Query{
		Derive: []string{"total=quantity * unit_price"},
		Where:  "item LIKE 'mug%' AND is_gift",
		Select: []string{"order_id", "total"},
	})
	if err != nil {
		log.Fatal(err)
	}
	show := func(batch arrow.RecordBatch) error {
		defer batch.Release()
		_, err := fmt.Println(batch.Column(0), batch.Column(1))
		return err
	}
	for task, err := range scan.Tasks() {
		if err == nil {
			err = task(ctx, show)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	table.Close()
	// Output: [1002] [29]
}
