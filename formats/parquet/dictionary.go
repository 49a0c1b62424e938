package parquet

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/encoding"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/internal/codec"
	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
)

const (
	// largestDictionary is in bytes. A reader must take in all of it to read any one page.
	largestDictionary = 2 << 20

	// leastSample is how many values a page needs to judge the chunk by.
	leastSample = 256

	// longRun is how often each value must occur in a page for a dictionary to pay in any order.
	longRun = 32
)

// A dictionaryBuilder encodes a chunk's pages through a dictionary until that fills up, or a
// sample shows that it will not pay. Later pages do without.
type dictionaryBuilder struct {
	groupRows int64 // an estimate, unless the group came whole

	interner       *columnar.Interner
	closed, judged bool
	inUse          bool
	indexes        []int32
	subset         *column.Buffer
}

func newDictionaryBuilder(l *columnPath, groupRows int64) dictionaryBuilder {
	if l.categories != nil {
		return newCategoryDictionary(l.categories, groupRows)
	}
	if l.physical == meta.Boolean || l.logical.ID() == arrow.NULL {
		return dictionaryBuilder{closed: true}
	}
	return dictionaryBuilder{
		groupRows: groupRows,
		interner:  columnar.NewInterner(encoding.NewBuffer(l.physical, l.width), largestDictionary, groupRows),
		subset:    encoding.NewBuffer(l.physical, l.width),
	}
}

func (b *dictionaryBuilder) free() {
	if b.interner != nil {
		b.interner.Free()
		b.subset.Free()
	}
	pool.Put(b.indexes)
}

func (b *dictionaryBuilder) size() int64 {
	if b.closed {
		return 0
	}
	return b.interner.Size()
}

// isEmpty says whether the dictionary may yet be used, and has no entry so far.
func (b *dictionaryBuilder) isEmpty() bool { return !b.closed && b.interner.Entries.Len == 0 }

// entries is nil unless a page uses them.
func (b *dictionaryBuilder) entries() *column.Buffer {
	if !b.inUse {
		return nil
	}
	return b.interner.Entries
}

// intern says whether a page is to use the dictionary, and if so finds its indexes.
func (b *dictionaryBuilder) intern(page *pageBuffer, c codec.Codec) bool {
	if b.closed || !b.judged {
		page.expand()
	}
	if b.closed {
		return false
	}
	before := b.interner.Entries.Len
	b.indexes = pool.Resize(b.indexes[:0], page.values.Len)
	if page.entries != nil {
		b.closed = !b.interner.InternCodes(b.indexes, page.codes(), page.entries)
	} else {
		b.closed = !b.interner.Intern(b.indexes, page.values)
	}
	if !b.closed && !b.judged && (page.values.Len >= leastSample || int64(page.rows) == b.groupRows) {
		b.judged, b.closed = true, !b.pays(page, c)
	}
	if b.closed {
		page.expand()
		encoding.Truncate(b.interner.Entries, before)
	}
	b.inUse = b.inUse || !b.closed
	if !b.inUse {
		b.free()
		*b = dictionaryBuilder{closed: true}
	}
	return !b.closed
}

// pays guesses from one page whether the whole chunk is smaller with a dictionary.
func (b *dictionaryBuilder) pays(page *pageBuffer, c codec.Codec) bool {
	entries, sampled := b.interner.Entries, float64(page.values.Len)
	if sampled == 0 {
		return false
	}
	total := sampled * max(float64(b.groupRows)/float64(page.rows), 1)
	distinct := b.expectedEntries(sampled, total)
	// Plain values in short runs, or in a pattern, compress better than their indexes do.
	tryPlain := !page.version2 && c.Kind != codec.None && page.values.Len >= leastSample && entries.Len > page.values.Len/longRun
	if tryPlain && slices.IsSorted(b.indexes) { // no value comes back, so new ones will keep coming
		distinct = float64(entries.Len) * total / sampled
	}
	size := distinct * float64(len(entries.Values)+4*max(len(entries.Offsets)-1, 0)) / float64(entries.Len)

	direct, how := page.appendDirect(nil)
	defer pool.Put(direct)
	plain := float64(len(direct)) / sampled * total
	without := plain
	if how != meta.DeltaBinaryPacked {
		without *= 0.8 // compression would find some of the same repeats
	}
	indexes := total * math.Log2(distinct) / 8
	switch {
	case size > largestDictionary, tryPlain && size+indexes >= plain: // compression does no more for entries than for values
		return false
	case tryPlain && page.physical != meta.Int64 && total >= 3*distinct && isShuffled(b.indexes): // integers shrink without repeats
		return true
	case tryPlain && entries.Len < page.values.Len:
		return size*shrinks(c, entries.Values)+indexes < plain*shrinks(c, direct)
	case size+indexes >= without:
		return false
	}
	// Times in order keep bringing new values, by steps that are few but wide: only compression shows it.
	if how == meta.DeltaBinaryPacked && entries.Len > page.values.Len/8 {
		return size*shrinks(c, entries.Values)+indexes < without*shrinks(c, direct)
	}
	return true
}

// isShuffled says whether few values repeat the one before, or follow it as they did when they were new.
// Compression then finds no more than single values, and spends more on each than an index takes.
func isShuffled(indexes []int32) bool {
	foreseeable, newest := 0, int32(0)
	for i, index := range indexes[1:] {
		foreseeable += int(flag(uint32(index-indexes[i]) <= 1) & flag(index <= newest))
		newest = max(newest, index)
	}
	return foreseeable < len(indexes)/16
}

// shrinks returns the fraction of some bytes that compression leaves.
func shrinks(c codec.Codec, plain []byte) float64 {
	compressed, err := c.Compress(nil, plain)
	defer pool.Put(compressed)
	if err != nil { // it will come again, where it can be reported
		return 1
	}
	return min(float64(len(compressed))/float64(len(plain)), 1)
}

// expectedEntries extrapolates from the values seen once and twice in the sample, which tell how
// many are still unseen (Chao's estimator).
func (b *dictionaryBuilder) expectedEntries(sampled, total float64) float64 {
	seen := pool.Resize[int32](nil, b.interner.Entries.Len)
	defer pool.Put(seen)
	clear(seen)
	for _, index := range b.indexes {
		seen[index]++
	}
	once, twice := float64(count(seen, 1)), float64(count(seen, 2))
	if once < 2 {
		return float64(len(seen))
	}
	unseen := once * (once - 1) / (2 * (twice + 1))
	return float64(len(seen)) - unseen*math.Expm1(-(total-sampled)*once/(sampled*unseen))
}

// appendIndexes encodes the page's indexes. If its bytes are to get a code each, narrow indexes
// are widened so that none straddles two: the code then follows how common each entry is.
func (b *dictionaryBuilder) appendIndexes(dst []byte, bytesGetCodes bool) []byte {
	width := max(bits.Len(uint(max(b.interner.Entries.Len, 1)-1)), 1)
	if bytesGetCodes && width < 8 && len(b.indexes) >= leastSample {
		width = 1 << bits.Len(uint(width-1))
	}
	return encoding.AppendHybrid(append(pool.Grow(dst, 1), byte(width)), b.indexes, width)
}

// used returns the entries that the page uses, where those are cheaper to find bounds in than its values.
func (b *dictionaryBuilder) used(page *pageBuffer) *column.Buffer {
	entries := b.interner.Entries
	if entries.Shape != column.Bytes || entries.Len > page.values.Len/2 {
		page.expand()
		return page.values
	}
	marks, used := pool.Get(entries.Len), pool.Resize[int32](nil, entries.Len+1)
	defer pool.Put(marks)
	defer pool.Put(used)
	clear(marks)
	for _, index := range b.indexes {
		marks[index] = 1
	}
	found := 0
	for index, mark := range marks {
		used[found] = int32(index)
		found += int(mark)
	}
	encoding.Truncate(b.subset, 0)
	b.subset.Gather(&column.View{Shape: column.Bytes, Values: entries.Values, Offsets: entries.Offsets}, used[:found])
	return b.subset
}
