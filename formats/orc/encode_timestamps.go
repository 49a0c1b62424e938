package orc

import (
	"fmt"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/orc/internal/meta"
	"github.com/strata/strata/formats/orc/internal/rle"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

const utcEpoch = 1_420_070_400 // 2015-01-01

// A westward is a zone so many hours behind UTC, which a stripe names as its writer's.
//
// Java's reader has no way to yield most of the last second before 1970, but that gap is an instant,
// and a local timestamp is a reading of the clock. So a stripe names the first zone in which none of
// its local timestamps falls in the gap. That is nearly always UTC.
type westward int64

const farthestWest = 12

func (z westward) name() string {
	if z == 0 {
		return "GMT"
	}
	return fmt.Sprintf("Etc/GMT+%d", z) // the database of zones counts westwards
}

func chooseZone(root *node, tables []column.View) westward {
	var taken uint16
	for i := range tables {
		taken |= zonesWithGap(root, &tables[i])
	}
	return westward(bits.TrailingZeros16(^taken)) % (farthestWest + 1)
}

// zonesWithGap sets a bit for each zone in whose gap some local timestamp falls.
func zonesWithGap(n *node, v *column.View) (zones uint16) {
	if n.Kind == meta.Map {
		v = &v.Children[0]
	}
	for i, child := range n.children {
		zones |= zonesWithGap(child, &v.Children[i])
	}
	if n.Kind != meta.Timestamp || n.unit == arrow.Second {
		return zones
	}
	for _, ticks := range column.Values[int64](v) {
		if ticks < 0 {
			m := momentOf(ticks, n.unit)
			if before := -1 - m.seconds; before%3600 == 0 && before/3600 <= farthestWest && m.nanos >= nanosPerMilli {
				zones |= 1 << (before / 3600)
			}
		}
	}
	return zones
}

func (c *columnEncoder) timestampEncoder() valueEncoder {
	data, secondary := c.open(meta.Data, runPlace), c.open(meta.Secondary, runPlace)
	unit, gap := c.unit, int64(-1)
	if c.Kind == meta.Timestamp {
		gap -= 3600 * int64(c.stripe.zone)
	}
	return func(g group, s *summary) error {
		seconds := gather(c.integers[:0], g, loadAs[int64, int64])
		summariseIntegers(s, seconds)
		c.integers, c.bytes = seconds, pool.Resize(c.bytes[:0], 8*len(seconds))
		nanos := pool.As[int64](c.bytes)[:len(seconds)]
		for i, ticks := range seconds {
			m := momentOf(ticks, unit)
			if c.bloom != nil {
				c.bloom.add(hashInteger(m.floor(arrow.Millisecond)))
			}
			if m.seconds <= gap && m.nanos >= nanosPerMilli {
				if m.seconds == gap {
					m.nanos -= nanosPerSecond
				}
				m.seconds++
			}
			seconds[i], nanos[i] = m.seconds-utcEpoch, encodeNanos(m.nanos)
		}
		data.writeIntegers(seconds, rle.Signed)
		secondary.writeIntegers(nanos, rle.Unsigned)
		return nil
	}
}
