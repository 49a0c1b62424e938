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
	stride         int     // from one byte array to the next, if they are all as long
	starts         []int32 // otherwise, of each one's length, and the end of the last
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
	if g.stride = evenStride(page, entries); g.stride > 0 {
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

// evenStride is zero unless byte arrays of one length, such as codes or hashes, fill the page.
// Checking that is several times quicker than following each length to the next.
func evenStride(page []byte, entries int) int {
	stride := len(page) / max(entries, 1)
	if stride < 4 || stride*entries != len(page) {
		return 0
	}
	for ; len(page) > 0; page = page[stride:] {
		if int(binary.LittleEndian.Uint32(page)) != stride-4 {
			return 0
		}
	}
	return stride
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

func (g *Glossary) array(index int32) []byte {
	if g.stride > 0 {
		return g.page[int(index)*g.stride:][4:g.stride]
	}
	return g.page[g.starts[index]+4 : g.starts[index+1]]
}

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
