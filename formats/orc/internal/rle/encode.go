package rle

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/strata/strata/internal/pool"
	"github.com/strata/strata/internal/simd"
)

const (
	// worthwhile is the shortest run of equal steps that interrupts literals. Anything shorter
	// costs more in headers, and in time to decode, than it saves.
	worthwhile = 32

	// maxRunSize is room for a run in any form.
	maxRunSize = 8*maxRun + 64
)

// AppendIntegers encodes values in version 2, choosing each run's form by its size.
// It grows dst through package pool.
func AppendIntegers(dst []byte, values []int64, sign Sign) []byte {
	e := encoder{dst: dst, sign: sign}
	for len(values) > 0 {
		e.dst = pool.Grow(e.dst, maxRunSize)
		run := values[:min(len(values), maxRun)]
		if n := evenSteps(run); n >= worthwhile || n == len(run) && n >= minRepeat {
			run = run[:n]
			e.even(run)
		} else {
			run = run[:literals(run)]
			e.uneven(run)
		}
		values = values[len(run):]
	}
	return e.dst
}

// evenSteps counts the leading values that are the same distance apart.
func evenSteps(values []int64) int {
	if len(values) < 2 {
		return len(values)
	}
	step, n := values[1]-values[0], 1
	for n < len(values) && values[n]-values[n-1] == step && (values[n] < values[n-1]) == (step < 0) {
		n++
	}
	return n
}

// literals counts the values before the first worthwhile run that follows the first value.
// Such a run covers a whole aligned half of its length, so only those need a look.
func literals(values []int64) int {
	const half = worthwhile / 2
	for at := half; at+half <= len(values); at += half {
		n := evenSteps(values[at:min(len(values), at+worthwhile)])
		if n < half {
			continue
		}
		start := at
		for start > 1 && evenSteps(values[start-1:start+2]) == 3 {
			start--
		}
		if at+n-start >= worthwhile {
			return start
		}
	}
	return len(values)
}

type encoder struct {
	dst     []byte
	sign    Sign
	scratch [maxRun]uint64
}

func (e *encoder) header(form, code, n int) {
	e.dst = append(e.dst, byte(form<<6|code<<1|(n-1)>>8), byte(n-1))
}

func (e *encoder) bigEndian(v uint64, size int) {
	e.dst = binary.BigEndian.AppendUint64(e.dst, v<<(64-8*size))[:len(e.dst)+size]
}

func (e *encoder) even(run []int64) {
	if run[0] != run[1] || len(run) > maxShortRepeat {
		e.deltaHeader(run, 0)
		return
	}
	v := e.sign.encode(run[0])
	size := max(packedSize(1, bits.Len64(v)), 1)
	e.dst = append(e.dst, byte((size-1)<<3|(len(run)-minRepeat)))
	e.bigEndian(v, size)
}

func (e *encoder) deltaHeader(run []int64, code int) {
	e.header(delta, code, len(run))
	e.dst = binary.AppendUvarint(e.dst, e.sign.encode(run[0]))
	e.dst = binary.AppendUvarint(e.dst, zigzag(run[1]-run[0]))
}

// widthFor returns the width in which to pack values of so many bits. Small ones divide a byte,
// so that the compressor sees the same value as the same byte.
func widthFor(size int) int {
	if size <= 8 {
		return 1 << bits.Len(uint(max(size-1, 0)))
	}
	return widths[codeOf(size)]
}

func (e *encoder) uneven(run []int64) {
	low, high := simd.Bounds(run)
	width := widthFor(bits.Len64(e.sign.encode(low) | e.sign.encode(high)))
	size := packedSize(len(run), width)

	// The other forms hold differences, which readers take to fit an int64.
	if len(run) > minRepeat && high-low >= 0 && low != math.MinInt64 {
		plan, deltaWidth := planPatches(run, low, high), e.deltas(run)
		if deltaWidth > 0 && packedSize(len(run), deltaWidth) < min(size, plan.size) {
			e.deltaHeader(run, codeOf(deltaWidth))
			e.dst = pack(e.dst, e.scratch[:len(run)-2], deltaWidth)
			return
		}
		if plan.size < size {
			e.patched(run, low, plan)
			return
		}
	}
	encoded := e.scratch[:len(run)]
	for i, v := range run {
		encoded[i] = e.sign.encode(v)
	}
	e.header(direct, codeOf(width), len(run))
	e.dst = pack(e.dst, encoded, width)
}

// deltas puts the sizes of the steps after the first in scratch, and returns their width.
// That is zero unless the first step has a direction that no later one goes against.
func (e *encoder) deltas(run []int64) int {
	if run[1] == run[0] {
		return 0
	}
	direction, all := (run[1]-run[0])>>63|1, int64(0)
	for i, v := range run[2:] {
		size := (v - run[i+1]) * direction
		if size < 0 {
			return 0
		}
		e.scratch[i], all = uint64(size), all|size
	}
	return max(widthFor(bits.Len64(uint64(all))), 2) // the code of 1 means equal steps
}

// A patchPlan stores each value's distance from the lowest in a width, and patches the rest in.
type patchPlan struct {
	width, patchWidth int
	size              int // in bytes, without the header that every form has
}

func planPatches(run []int64, low, high int64) patchPlan {
	const maxOutliers = maxPatches - maxRun/maxGap // long gaps use up patches too
	widest := bits.Len64(uint64(high - low))
	plan := func(width, outliers int) patchPlan {
		patchWidth := widths[codeOf(widest-width)]
		overhead := 2 + baseSize(low) + packedSize(max(outliers, 1), patchWidth+8)
		return patchPlan{width, patchWidth, overhead + packedSize(len(run), width)}
	}
	best := plan(widthFor(widest), 0)
	if best.width == 64 { // readers shift a patch left by the width
		best.size = math.MaxInt
	}
	for size := widest - 1; size > 0; size-- {
		if widthFor(size) != size || widest-size > 56 {
			continue
		}
		outliers := 0
		for _, v := range run {
			outliers += int(uint64(-((v - low) >> (size & 63))) >> 63)
			if outliers > maxOutliers {
				return best
			}
		}
		if narrower := plan(size, outliers); narrower.size < best.size {
			best = narrower
		}
	}
	return best
}

// baseSize is the bytes in a base, which is a sign bit and a magnitude.
func baseSize(base int64) int { return bits.Len64(uint64(max(base, -base)))/8 + 1 }

func (e *encoder) patched(run []int64, base int64, plan patchPlan) {
	var list [maxPatches]uint64
	patches, last, gaps := list[:0], 0, 1
	lows := e.scratch[:len(run)]
	for i, v := range run {
		distance := uint64(v - base)
		lows[i] = distance & (1<<(plan.width&63) - 1)
		if high := distance >> (plan.width & 63); high != 0 {
			for ; i-last > maxGap; last += maxGap {
				patches, gaps = append(patches, maxGap<<plan.patchWidth), maxGap
			}
			patches, gaps, last = append(patches, uint64(i-last)<<plan.patchWidth|high), gaps|(i-last), i
		}
	}
	if len(patches) == 0 {
		patches = append(patches, 0) // readers insist on one, and this changes nothing
	}
	size, gapWidth := baseSize(base), bits.Len(uint(gaps))
	e.header(patchedBase, codeOf(plan.width), len(run))
	e.dst = append(e.dst, byte((size-1)<<5|codeOf(plan.patchWidth)), byte((gapWidth-1)<<5|len(patches)))
	e.bigEndian(uint64(max(base, -base))|uint64(base)>>63<<(8*size-1), size)
	e.dst = pack(e.dst, lows, plan.width)
	e.dst = pack(e.dst, patches, widths[codeOf(plan.patchWidth+gapWidth)])
}
