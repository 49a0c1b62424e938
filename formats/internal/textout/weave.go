package textout

import (
	"slices"
	"unsafe"

	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/render"
)

// Short text is copied in whole chunks, which is far quicker than copying its exact length.
// What follows overwrites the excess. So every buffer here keeps a chunk of spare capacity.
const chunk = 32

// joints are the fixed text before each cell of a row, and after the last.
type joints struct {
	text [][]byte
	size int
}

// jointsOf returns a template's joints. The first includes what lies between rows.
func jointsOf(t Template) (j joints) {
	for i, text := range t.Joints {
		if i == 0 {
			text = t.Between + text
		}
		j.text = append(j.text, slices.Grow([]byte(text), chunk))
		j.size += len(text)
	}
	return j
}

// weave appends the rows of a block, which has the cells of each column.
func (j joints) weave(text []byte, block []render.Cells, rows int) []byte {
	size := rows * j.size
	for i := range block {
		block[i].Text = slices.Grow(block[i].Text, chunk)
		size += len(block[i].Text) // no two cells share any of it
	}
	text = pool.Grow(text, size+chunk)
	return text[:len(text)+weaveInto(start(text[len(text):]), j.text, block, rows)]
}

// weaveInto returns how many bytes it wrote. It calls nothing, so its state stays in registers.
func weaveInto(first unsafe.Pointer, joints [][]byte, block []render.Cells, rows int) int {
	out, last := first, joints[len(block)]
	for row := range rows {
		for i := range block {
			out = put(out, start(joints[i]), len(joints[i]))
			span := block[i].Spans[row]
			out = put(out, unsafe.Add(start(block[i].Text), span.Start), span.End-span.Start)
		}
		out = put(out, start(last), len(last))
	}
	return int(uintptr(out) - uintptr(first))
}

// put copies n bytes, and returns where they end.
func put(dst, src unsafe.Pointer, n int) unsafe.Pointer {
	for i := 0; ; {
		// By halves, since for a larger move the compiler calls memmove.
		to, from := (*[2][chunk / 2]byte)(unsafe.Add(dst, i)), (*[2][chunk / 2]byte)(unsafe.Add(src, i))
		to[0] = from[0]
		to[1] = from[1]
		if i += chunk; i >= n {
			return unsafe.Add(dst, n)
		}
	}
}

func start(b []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(b)) }
