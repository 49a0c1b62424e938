package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const secondsInDay = 24 * 60 * 60

func event(line []byte, r dice, i, rows int64) []byte {
	const firstOfMarch2014 = 1393632000
	user := 1_000_000 + r.Int64N(max(rows/25, 1))
	return fmt.Appendf(line, "%d\t%d\t%d\t%d", user, firstOfMarch2014+i*7*secondsInDay/rows, stateOf(user), 1+r.low(40, 4))
}

// stateOf gives a FIPS code: mostly that of Texas, California or North Carolina.
func stateOf(user int64) int {
	switch f := fraction(user); {
	case f < 0.35:
		return 48
	case f < 0.60:
		return 6
	case f < 0.75:
		return 37
	}
	unusedOrHeavy := []int{3, 7, 14, 43, 52, 6, 37, 48}
	for key := user; ; key++ {
		if state := 1 + int(fraction(key*key)*56); !slices.Contains(unusedOrHeavy, state) {
			return state
		}
	}
}

const orderHeader = "order_id,customer_id,ordered_at,shipped_on,status,country,sku,quantity,unit_price,discount," +
	"latitude,longitude,is_gift,token,note\n"

func order(line []byte, r dice, i, rows int64) []byte {
	at := time.Date(2023, 1, 1, 0, 0, int(i*730*secondsInDay/rows), 0, time.UTC)
	var shipped, discount, note string
	if r.Float64() > 0.07 {
		shipped = at.AddDate(0, 0, r.IntN(9)).Format(time.DateOnly)
	}
	if r.Float64() < 0.3 {
		discount = strconv.FormatFloat(r.Float64()/2, 'f', 2, 64)
	}
	if r.Float64() < 0.6 {
		var words [5]string
		for k := range words {
			words[k] = r.skewed("parcel", "left", "at", "door", "call", "first", "fragile,", "gift", "wrap", "invoice", "to", "follow",
				"café", "Zürich", `""urgent""`, "back", "gate", "after", "noon", "neighbour", "signature", "needed", "replace", "item")
		}
		note = `"` + strings.Join(words[:], " ") + `"`
	}
	sku := r.low(50_000, 2)
	return fmt.Appendf(line, "%d,%d,%s,%s,%s,%s,SKU-%06d,%d,%.2f,%s,%.6f,%.6f,%t,%016x%016x,%s",
		i+1, r.Int64N(max(rows/10, 1)), at.Format(time.DateTime), shipped,
		r.skewed("delivered", "shipped", "paid", "returned", "cancelled"),
		r.skewed("US", "DE", "GB", "FR", "JP", "BR", "IN", "CA", "AU", "MX", "ES", "IT", "KR", "SE", "NZ"),
		sku, 1+r.IntN(12), float64(99+int(fraction(int64(sku))*40_000))/100, discount,
		r.Float64()*140-70, r.Float64()*360-180, r.Float64() < 0.1, r.Uint64(), r.Uint64(), note)
}

func request(line []byte, r dice, i, _ int64) []byte {
	at := time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(i) * 86 * time.Millisecond)
	tags, spans := make([]string, r.IntN(4)), make([]string, r.IntN(3))
	for k := range tags {
		tags[k] = strconv.Quote(r.pick("beta", "cached", "mobile", "retry", "slow"))
	}
	for k := range spans {
		spans[k] = fmt.Sprintf(`{"name":%q,"ms":%.2f}`, r.pick("db", "cache", "auth"), r.Float64()*20)
	}
	return fmt.Appendf(line, `{"at":%q,"id":"%016x%016x","method":%q,"path":"/v1/%s/%d","status":%s,"latency_ms":%.3f,`+
		`"client":{"id":%d,"agent":%q,"geo":{"country":%q,"zone":%d}},"tags":[%s],"spans":[%s]}`,
		at.Format("2006-01-02T15:04:05.000Z"), r.Uint64(), r.Uint64(), r.skewed("GET", "POST", "PUT", "DELETE"),
		r.skewed("items", "carts", "users", "search", "orders"), r.IntN(100_000),
		r.skewed("200", "304", "404", "201", "500", "429"), r.ExpFloat64()*35,
		r.IntN(50_000), r.skewed("chrome", "safari", "firefox", "curl", "bot"), r.skewed("US", "DE", "IN", "BR", "JP"), r.IntN(24),
		strings.Join(tags, ","), strings.Join(spans, ","))
}
