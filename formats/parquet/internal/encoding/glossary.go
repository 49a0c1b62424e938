package encoding

import (
	"encoding/binary"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

// A Glossary is a dictionary that stays in its PLAIN page, because few of its entries are wanted.
// It yields physical values, of any type but boolean.
type Glossary struct {
	page           []byte
	entries, width int
	starts         []int32 // of each byte array's length, and the end of the last
}

// NewGlossary takes over a pooled page. The width of byte arrays is zero.
func NewGlossary(page []byte, entries, width int) (*Glossary, error) {
	if entries > len(page)/max(width, 1) {
		return nil, errShort
	}
	g := &Glossary{page: page, entries: entries, width: width}
	if width > 0 {
		return g, nil
	}
	starts, at := pool.Resize[int32](nil, entries+1), 0
	for i := range starts[:entries] {
		if len(page)-at < 4 {
			return nil, errShort
		}
		starts[i], at = int32(at), at+4+int(binary.LittleEndian.Uint32(page[at:]))
	}
	if starts[entries], g.starts = int32(at), starts; at > len(page) {
		return nil, errShort
	}
	return g, nil
}

// Free gives the page back to the pool.
func (g *Glossary) Free() {
	pool.Put(g.page)
	pool.Put(g.starts)
}

// Decoder decodes a page of indexes.
func (g *Glossary) Decoder(page []byte) (Decoder, error) {
	return newLookup(g, g.entries, page)
}

func (g *Glossary) array(index int32) []byte { return g.page[g.starts[index]+4 : g.starts[index+1]] }

func (g *Glossary) usualSize() (int, bool) { return 0, g.width > 0 }

func (g *Glossary) sizeOf(indexes []int32) (size int64) {
	for _, index := range indexes {
		size += int64(len(g.array(index)))
	}
	return size
}

func (g *Glossary) gather(dst *column.Buffer, indexes []int32) {
	for _, index := range indexes {
		if g.width == 0 {
			dst.PushBytes(g.array(index))
		} else {
			copy(dst.ExtendBytes(1, g.width), g.page[int(index)*g.width:])
		}
	}
}
