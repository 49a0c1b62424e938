package parquet

import (
	"fmt"
	"math/bits"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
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
		if c.unseen -= values; values > unwanted {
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

	if !p.encoding().UsesDictionary() {
		physical, err := encoding.NewDecoder(p.encoding(), c.leaf.physical, c.leaf.width, body)
		c.values = c.decoder(physical)
		return err
	}
	if c.dictionary == nil {
		// The offset index led straight here. Pages that use no dictionary never pay for one.
		if err := c.withDictionaryPage(c.takeDictionary); err != nil {
			return err
		}
	}
	c.values, err = c.dictionary.Decoder(body)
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

func (c *cursor) takeDictionary(pages *pageStream, p *page) error {
	if c.dictionary != nil {
		return formats.Corrupt("the chunk has a second dictionary")
	}
	entries, decoder := encoding.NewBuffer(c.leaf.physical, c.leaf.width), asStored
	if c.out != nil {
		entries, decoder = column.New(c.out.Type), c.decoder
	}
	if err := c.readDictionary(entries, pages, p, decoder); err != nil {
		return err
	}
	c.dictionary = encoding.NewDictionary(entries)
	return nil
}

func asStored(physical encoding.Decoder) encoding.Decoder { return physical }

// withDictionaryPage finds the page that a chunk starts with, which must be its dictionary.
func (c *chunk) withDictionaryPage(use func(*pageStream, *page) error) error {
	pages := &pageStream{file: c.group.file, span: c.span}
	defer pages.free()
	if size := c.Column.DataOffset - c.start; size > 0 {
		pages.readAhead = int(min(size, mostReadAhead))
	}
	p, err := pages.header()
	if err != nil {
		return err
	}
	if p.Type != meta.DictionaryPage {
		return formats.Corrupt("the chunk lacks the dictionary that its pages use")
	}
	return use(pages, p)
}

// readDictionary appends the entries of a dictionary page, as decoded by what wrap returns.
func (c *chunk) readDictionary(entries *column.Buffer, pages *pageStream, p *page, wrap func(encoding.Decoder) encoding.Decoder) error {
	if e := p.encoding(); e != meta.Plain && e != meta.PlainDictionary {
		return fmt.Errorf("%w: encoding %v for a dictionary", formats.ErrUnsupported, e)
	}
	body, err := pages.body(p)
	if err != nil {
		return err
	}
	var buffer []byte
	defer func() { pool.Put(buffer) }()
	if body, err = decompress(c.Column.Codec, &buffer, body, int(p.UncompressedSize)); err != nil {
		return err
	}
	if p.values() > 8*len(body) {
		return formats.Corrupt("the dictionary claims %d entries in %d bytes", p.values(), len(body))
	}
	physical, err := encoding.NewDecoder(meta.Plain, c.leaf.physical, c.leaf.width, body)
	if err != nil {
		return err
	}
	if entries.Shape == column.Bytes {
		entries.Values = pool.Grow(entries.Values, len(body)+encoding.Slack)
	}
	return wrap(physical).Read(entries, p.values())
}
