// Package huffman writes zstd frames that give each byte a code and seek no repeats.
package huffman

import (
	"encoding/binary"
	"sync"

	"github.com/klauspost/compress/huff0"

	"github.com/strata/strata/internal/pool"
)

var idle = sync.Pool{New: func() any { return &huff0.Scratch{Reuse: huff0.ReusePolicyNone} }}

func AppendZstd(dst, src []byte) []byte {
	s := idle.Get().(*huff0.Scratch)
	defer idle.Put(s)
	dst = pool.Grow(dst, len(src)+len(src)/1024+64)
	dst = binary.LittleEndian.AppendUint32(append(dst, 0x28, 0xB5, 0x2F, 0xFD, 0xA0), uint32(len(src)))
	for len(src) > 0 {
		block := src[:min(len(src), 128<<10)]
		src = src[len(block):]
		last := 0
		if len(src) == 0 {
			last = 1
		}
		out, _, err := huff0.Compress4X(block, s)
		if err != nil || len(out)+6 >= len(block) {
			h := len(block)<<3 | last
			dst = append(append(dst, byte(h), byte(h>>8), byte(h>>16)), block...)
			continue
		}
		h := (len(out)+6)<<3 | 2<<1 | last
		l := 2 | 3<<2 | len(block)<<4 | len(out)<<22
		dst = append(append(append(dst, byte(h), byte(h>>8), byte(h>>16), byte(l), byte(l>>8), byte(l>>16), byte(l>>24), byte(l>>32)), out...), 0)
	}
	return dst
}
