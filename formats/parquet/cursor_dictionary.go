package parquet

import (
	"fmt"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A referent is what the indexes of a page refer to: a Dictionary or a Glossary.
type referent interface {
	Decoder(page []byte) (encoding.Decoder, error)
	Free()
}

func (c *cursor) takeDictionary(pages *pageStream, p *page) error {
	if c.dictionary != nil {
		return formats.Corrupt("the chunk has a second dictionary")
	}
	if c.wanted < int64(p.values()/entriesPerRow) && c.leaf.lists == 0 && c.leaf.physical != meta.Boolean {
		return c.takeGlossary(pages, p)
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

// With more entries than this for each wanted row, a dictionary is not worth decoding.
const entriesPerRow = 8

func (c *cursor) takeGlossary(pages *pageStream, p *page) error {
	var buffer []byte
	body, err := c.dictionaryBody(&buffer, pages, p)
	if err != nil {
		return err
	}
	if len(buffer) == 0 { // it was not compressed
		buffer = append(pool.Grow(buffer, len(body)), body...)
	}
	glossary, err := encoding.NewGlossary(buffer, p.values(), c.leaf.width)
	if err == nil {
		c.dictionary = glossary
	}
	return err
}

func asStored(physical encoding.Decoder) encoding.Decoder { return physical }

// dictionarySize is as stored, and as far as the footer tells.
func (c *chunk) dictionarySize() int64 { return c.Column.DataOffset - c.start }

// withDictionaryPage finds the page that a chunk starts with, which must be its dictionary.
func (c *chunk) withDictionaryPage(use func(*pageStream, *page) error) error {
	pages := &pageStream{file: c.group.file, span: c.span}
	defer pages.free()
	if size := c.dictionarySize(); size > 0 {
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

func (c *chunk) dictionaryBody(buffer *[]byte, pages *pageStream, p *page) ([]byte, error) {
	if e := p.encoding(); e != meta.Plain && e != meta.PlainDictionary {
		return nil, fmt.Errorf("%w: encoding %v for a dictionary", formats.ErrUnsupported, e)
	}
	body, err := pages.body(p)
	if err != nil {
		return nil, err
	}
	return decompress(c.Column.Codec, buffer, body, int(p.UncompressedSize))
}

// readDictionary appends the entries of a dictionary page, as decoded by what wrap returns.
func (c *chunk) readDictionary(entries *column.Buffer, pages *pageStream, p *page, wrap func(encoding.Decoder) encoding.Decoder) error {
	var buffer []byte
	defer func() { pool.Put(buffer) }()
	body, err := c.dictionaryBody(&buffer, pages, p)
	if err != nil {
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
