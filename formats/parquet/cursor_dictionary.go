package parquet

import (
	"fmt"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

func (c *cursor) takeDictionary(pages *pageStream, p *page) error {
	if c.dictionary != nil {
		return formats.Corrupt("the chunk has a second dictionary")
	}
	entries, decoder := encoding.NewBuffer(c.leaf.physical, c.leaf.width), asStored
	switch {
	case c.mayCode:
		entries, decoder = column.New(c.leaf.logical), c.decoder
	case c.out != nil:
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
	if size := c.Column.DataOffset - c.start; size > 0 { // the dictionary's, if the footer is right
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

// readDictionary fills an empty buffer with the entries of a dictionary page, as decoded by what wrap returns.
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
	body, err = decompress(c.Column.Codec, &buffer, body, int(p.UncompressedSize))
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
	decoder := wrap(physical)
	switch size := p.values() * entries.Width; {
	case entries.Shape == column.Bytes:
		entries.Values = pool.Grow(entries.Values, len(body)+2*column.Short)
	case entries.Shape == column.Fixed && decoder == physical && size <= len(buffer): // the page is the entries as it stands
		entries.Values, entries.Len, buffer = buffer[:size], p.values(), entries.Values
		return nil
	}
	return decoder.Read(entries, p.values())
}
