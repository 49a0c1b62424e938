package parquet

import (
	"io"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/parquet-go/parquet-go/bloom"

	"github.com/strata/strata/formats"
	"github.com/strata/strata/formats/internal/columnar"
	"github.com/strata/strata/formats/parquet/internal/meta"
	"github.com/strata/strata/formats/parquet/internal/thrift"
	"github.com/strata/strata/internal/pool"
)

const (
	bloomBitsPerValue = 11        // gives under 1% false positives
	largestBloom      = 128 << 20 // that other readers accept
	bloomHeaderGuess  = 64

	// bloomReadCost is how many bytes are as cheap to read as one more block on its own.
	bloomReadCost = 4 << 10
)

// appendBloom appends a filter, with its header, that holds the XXH64 hashes. It reorders them.
func appendBloom(dst []byte, hashes []uint64) []byte {
	slices.Sort(hashes)
	hashes = slices.Compact(hashes)
	size := min(1<<bits.Len(uint(max(len(hashes)*bloomBitsPerValue/8, bloom.BlockSize)-1)), largestBloom)
	filter := make(bloom.SplitBlockFilter, size/bloom.BlockSize)
	filter.InsertBulk(hashes)
	first := meta.FirstChoice{Chosen: &meta.Empty{}}
	dst = thrift.Append(dst, &meta.BloomHeader{Size: int32(size), Algorithm: first, Hash: first, Compression: first})
	return append(dst, filter.Bytes()...)
}

// bloomBits finds the bits of the chunk's filter. They are empty unless it has one of a known kind.
func (c *chunk) bloomBits() (span, error) {
	f, offset := c.group.file, meta.Or(c.Column.BloomOffset, 0)
	if !f.holds(offset, 0) {
		return span{}, nil
	}
	raw, err := formats.ReadRange(c.indexes, offset, min(bloomHeaderGuess, f.footerAt-offset))
	if err != nil {
		return span{}, err
	}
	defer pool.Put(raw)
	var h meta.BloomHeader
	n, damage := thrift.Decode(raw, &h)
	start, size := offset+int64(n), int64(h.Size)
	known := damage == nil && h.Algorithm.Chosen != nil && h.Hash.Chosen != nil && h.Compression.Chosen != nil
	if !known || size%bloom.BlockSize != 0 || !f.holds(start, size) {
		return span{}, nil
	}
	return span{start, start + size}, nil
}

func (c *chunk) absentFromBloom(wanted [][]byte) (_ bool, err error) {
	worthReading := bloomReadCost * int64(len(wanted)+1)
	offset, length := meta.Or(c.Column.BloomOffset, 0), int64(meta.Or(c.Column.BloomLength, -1))
	if c.group.file.holds(offset, length) && length <= worthReading {
		if c.indexes, err = columnar.Preload(c.indexes, offset, length); err != nil {
			return false, err
		}
	}
	where, err := c.bloomBits()
	if where.size() == 0 {
		return false, err
	}
	src := c.indexes
	if where.size() <= worthReading {
		if src, err = columnar.Preload(src, where.start, where.size()); err != nil {
			return false, err
		}
	}
	filter := io.NewSectionReader(src, where.start, where.size())
	for _, plain := range wanted {
		if found, err := bloom.CheckSplitBlock(filter, where.size(), xxhash.Sum64(plain)); found || err != nil {
			return false, err
		}
	}
	return true, nil
}
