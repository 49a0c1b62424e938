package parquet

import (
	"github.com/strata/strata/formats/parquet/internal/huffman"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/codec"
)

// An effort is how hard a page's values are compressed.
type effort uint8

const (
	asIs      effort = iota
	codeBytes        // a zstd frame that gives each byte a Huffman code, and seeks no repeats
	fully
)

// worth is the share of a page that an effort must save to repay its time, in writing and reading.
var worth = [...]float64{asIs: 0, codeBytes: 0.06, fully: 0.10}

const (
	trialInterval = 32  // pages
	leastTrial    = 512 // bytes in a page that say anything of the next
)

// A compressor tries every effort on one page of a chunk now and then, and gives the pages that
// follow the one that did best. Bit-packed integers and most floats gain nothing from any.
type compressor struct {
	codec      codec.Codec
	effort     effort
	triedOn    meta.Encoding
	untilTrial int
}

// codesBytes says whether codeBytes is among the efforts. Asking for a level asks for all of it.
func (c *compressor) codesBytes() bool { return c.codec == codec.Codec{Kind: codec.Zstd} }

// appendValues appends the values of a version 2 page compressed, or nothing if they are better as is.
func (c *compressor) appendValues(dst, values []byte, how meta.Encoding) (_ []byte, compressed bool, err error) {
	start := len(dst)
	switch {
	case c.codec.Kind == codec.None || len(values) < 32:
	case c.codec.Level != 0 || len(values) < leastTrial:
		dst, err = c.codec.Compress(dst, values)
	case c.untilTrial == 0 || how != c.triedOn:
		c.untilTrial, c.triedOn = trialInterval, how
		dst, err = c.try(dst, values)
	default:
		c.untilTrial--
		dst, err = c.apply(c.effort, dst, values)
	}
	if size := len(dst) - start; size == 0 || size >= len(values) {
		return dst[:start], false, err
	}
	return dst, true, err
}

func (c *compressor) apply(e effort, dst, values []byte) ([]byte, error) {
	switch e {
	case codeBytes:
		return huffman.AppendZstd(dst, values), nil
	case fully:
		return c.codec.Compress(dst, values)
	default:
		return dst, nil
	}
}

// try picks the effort, and appends its result.
func (c *compressor) try(dst, values []byte) (_ []byte, err error) {
	start, least := len(dst), float64(len(values))
	c.effort = asIs
	for _, e := range []effort{codeBytes, fully} {
		if e == codeBytes && !c.codesBytes() {
			continue
		}
		best := len(dst)
		if dst, err = c.apply(e, dst, values); err != nil {
			return dst, err
		}
		if cost := float64(len(dst)-best) + worth[e]*float64(len(values)); cost < least {
			c.effort, least, dst = e, cost, append(dst[:start], dst[best:]...)
		} else {
			dst = dst[:best]
		}
	}
	return dst, nil
}
