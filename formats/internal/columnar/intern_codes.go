package columnar

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/strata/strata/internal/column"
	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

// InternCodes is Intern for the strings that some codes stand for. It looks each entry of their dictionary up once.
func (in *Interner) InternCodes(indexes, codes []int32, dictionary arrow.ArrayData) bool {
	const unknown, wanted = -1, -2
	if in.source != dictionary {
		in.source, in.recoded = dictionary, pool.Resize(in.recoded[:0], dictionary.Len())
		for code := range in.recoded {
			in.recoded[code] = unknown
		}
	}
	indexes = indexes[:len(codes)]
	simd.Gather(indexes, in.recoded, codes)
	if simd.Offset(indexes, indexes, 0) >= 0 { // none has its sign set
		return true
	}
	places, fresh := negatives(pool.Resize[int32](nil, len(codes)), indexes), pool.Grow[int32](nil, len(codes))
	defer pool.Put(places)
	defer pool.Put(fresh)
	for _, place := range places {
		if code := codes[place]; in.recoded[code] == unknown {
			in.recoded[code], fresh = wanted, append(fresh, code)
		}
	}
	values, found := column.New(dictionary.DataType()), pool.Resize[int32](nil, len(fresh))
	defer values.Free()
	defer pool.Put(found)
	values.Gather(new(column.ViewOf(dictionary)), fresh)
	if !in.Intern(found, values) {
		return false
	}
	for i, code := range fresh {
		in.recoded[code] = found[i]
	}
	for _, place := range places {
		indexes[place] = in.recoded[codes[place]]
	}
	return true
}
