package textout

import (
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/render"
)

// Rows are printed a block at a time: each column in a tight loop of its own, and then, while
// the cells are still in cache, woven into lines.
const (
	blockCells   = 4096
	minBlockRows = 16
)

// A chunk is copied whole where only its start is wanted, which is far quicker than copying
// an exact length. What follows overwrites the excess.
type chunk [32]byte

const chunkSize = len(chunk{})

// A joint is fixed text beside a cell.
type joint struct {
	start chunk
	text  string
}

// jointsOf returns a template's joints. The first includes what lies between rows.
func jointsOf(t Template) []joint {
	joints := make([]joint, len(t.Joints))
	for i, text := range t.Joints {
		if i == 0 {
			text = t.Between + text
		}
		joints[i].text = text
		copy(joints[i].start[:], text)
	}
	return joints
}

var blocks = sync.Pool{New: func() any { return new([]render.Cells) }}

// appendBatch appends the rows of a batch that has firstRow others before it in the file.
func (w *writer) appendBatch(text []byte, batch arrow.RecordBatch, firstRow int64) ([]byte, error) {
	table := column.TableOf(batch)
	fillers := make([]render.Filler, len(table.Children))
	for i := range fillers {
		fillers[i] = w.template.Cells(&table.Children[i])
	}
	scratch := blocks.Get().(*[]render.Cells)
	defer blocks.Put(scratch)
	*scratch = slices.Grow((*scratch)[:0], len(fillers))[:len(fillers)]
	block := *scratch

	fixed := 0
	for _, joint := range w.joints {
		fixed += len(joint.text)
	}
	text = pool.Grow(text, table.Len*fixed+int(table.Size()*5/4)) // enough, as a rule
	step := max(blockCells/len(w.joints), minBlockRows)
	for from := 0; from < table.Len; from += step {
		to := min(from+step, table.Len)
		size := (to - from) * fixed
		for i, fill := range fillers {
			if row := fill(&block[i], from, to); row < to {
				return nil, w.malformed(i, firstRow+int64(row))
			}
			size += len(block[i].Text)
			block[i].Text = slices.Grow(block[i].Text, chunkSize)
		}
		text = weave(pool.Grow(text, size+chunkSize), w.joints, block, to-from)
	}
	return text, nil
}

func (w *writer) malformed(col int, row int64) error {
	return fmt.Errorf("row %d, column %q: a value of the JSON type is not valid JSON", row+1, w.schema.Field(col).Name)
}

// weave appends rows made of joints and cells. Text must have room for all of them and a chunk
// more, and each column's text a spare chunk of capacity.
func weave(text []byte, joints []joint, block []render.Cells, rows int) []byte {
	out, n := unsafe.Pointer(unsafe.SliceData(text)), len(text)
	last := joints[len(block)].text
	for row := range rows {
		for i := range block {
			joint, cells := &joints[i], &block[i]
			*(*chunk)(unsafe.Add(out, n)) = joint.start
			if len(joint.text) > chunkSize {
				copy(text[n:cap(text)], joint.text)
			}
			n += len(joint.text)

			span := cells.Spans[row]
			*(*chunk)(unsafe.Add(out, n)) = *(*chunk)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(cells.Text)), span.Start))
			if span.End-span.Start > chunkSize {
				copy(text[n:cap(text)], cells.Text[span.Start:span.End])
			}
			n += span.End - span.Start
		}
		n += copy(text[n:cap(text)], last)
	}
	return text[:n]
}
