package parquet

import (
	"fmt"
	"math/bits"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
)

// nextPage opens the run's next data page. Outside lists, where a level is a row, it first passes
// over pages that lie within the next so many unwanted rows.
func (c *cursor) nextPage(unwanted int64) (found bool, err error) {
	for !c.pages.done() && c.unseen > 0 {
		c.pageAt = c.pages.start
		p, err := c.pages.header()
		if err != nil {
			return false, err
		}
		if p.Type == meta.DictionaryPage {
			if err := c.takeDictionary(&c.pages, p); err != nil {
				return false, err
			}
			continue
		}
		values := int64(p.values())
		c.unseen -= values
		if values > unwanted {
			err := c.openPage(p)
			return err == nil, err
		}
		c.pages.pass(p)
		c.row, unwanted = c.row+values, unwanted-values
	}
	return false, nil
}

func (c *cursor) openPage(p *page) error {
	body, err := c.pages.body(p)
	if err != nil {
		return err
	}
	if p.Type == meta.DataPage {
		body, err = c.cutLevels(p, body)
	} else {
		body, err = c.cutLevelsV2(p, body)
	}
	if err != nil {
		return err
	}
	c.undecoded = p.values()
	c.dense = c.leaf.lists == 0 && (c.leaf.defined == 0 || c.definitions.Repeats(c.leaf.defined, c.undecoded))
	c.flat = c.dense || c.leaf.lists == 0 && c.leaf.defined == 1 && len(c.containers) == 0
	c.coded = false

	if !p.encoding().UsesDictionary() {
		c.picker.Decoder, err = encoding.NewDecoder(p.encoding(), c.leaf.physical, c.leaf.width, body)
		c.values = c.decoder(&c.picker)
		return err
	}
	if c.dictionary == nil {
		// The offset index led straight here. Pages that use no dictionary never pay for one.
		if err := c.withDictionaryPage(c.takeDictionary); err != nil {
			return err
		}
	}
	c.coded = c.mayCode && c.isWorthCodes()
	c.picker.Decoder, err = c.dictionary.Decoder(body)
	c.values = &c.picker
	return err
}

func levelWidth(most int32) int { return bits.Len32(uint32(most)) }

// cutLevels starts the level decoders on a version 1 page, and returns its values.
func (c *cursor) cutLevels(p *page, body []byte) (values []byte, err error) {
	if values, err = decompress(c.Column.Codec, &c.decompressed, body, int(p.UncompressedSize)); err != nil {
		return nil, err
	}
	cut := func(levels *encoding.Hybrid, most int32, how meta.Encoding) {
		switch {
		case most == 0 || err != nil:
		case how == meta.RLE:
			var runs []byte
			runs, values, err = encoding.CutSized(values)
			*levels = encoding.NewHybrid(runs, levelWidth(most))
		case how == meta.BitPacked:
			*levels, values, err = encoding.CutBitPacked(values, p.values(), levelWidth(most))
		default:
			err = fmt.Errorf("%w: encoding %v for levels", formats.ErrUnsupported, how)
		}
	}
	cut(&c.repetitions, c.leaf.lists, p.Data.RepetitionEncoding)
	cut(&c.definitions, c.leaf.defined, p.Data.DefinitionEncoding)
	return values, err
}

func (c *cursor) cutLevelsV2(p *page, body []byte) (values []byte, err error) {
	repetitions, definitions := int(p.DataV2.RepetitionSize), int(p.DataV2.DefinitionSize)
	levels := repetitions + definitions
	if repetitions < 0 || definitions < 0 || levels > len(body) {
		return nil, formats.Corrupt("its levels claim %d of its %d bytes", levels, len(body))
	}
	c.repetitions = encoding.NewHybrid(body[:repetitions], levelWidth(c.leaf.lists))
	c.definitions = encoding.NewHybrid(body[repetitions:levels], levelWidth(c.leaf.defined))
	if !meta.Or(p.DataV2.Compressed, true) && !c.group.file.quirks.alwaysCompresses {
		return body[levels:], nil
	}
	return decompress(c.Column.Codec, &c.decompressed, body[levels:], int(p.UncompressedSize)-levels)
}
