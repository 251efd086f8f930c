package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/internal/interest"
)

// A chunkIndex sorts a tick's items by bucket, so that those of a run of buckets are
// one range. It costs the items and the strips that they touch, not the world.
type chunkIndex[T any] struct {
	added  []bucketed[T]
	sorted []T
	// starts has, for each strip, where each of its buckets starts in sorted, and then where the strip ends.
	starts []uint32
	filled []bool   // by strip: it is among used
	used   []uint32 // the strips that have an item
}

// A Range is the sorted items from one position up to, but not including, another.
type Range struct{ From, To uint32 }

// startsPerStrip is how many of an index's starts a strip has.
const startsPerStrip = interest.StripLen + 1

type bucketed[T any] struct {
	bucket uint32
	item   T
}

// startOf returns a bucket's place among the starts.
func startOf(bucket uint32) uint32 { return bucket + bucket/interest.StripLen }

func (x *chunkIndex[T]) reset() {
	for _, strip := range x.used {
		clear(x.starts[strip*startsPerStrip:][:startsPerStrip])
		x.filled[strip] = false
	}
	x.added, x.sorted, x.used = x.added[:0], x.sorted[:0], x.used[:0]
}

func (x *chunkIndex[T]) add(b interest.Bucket, item T) {
	x.added = append(x.added, bucketed[T]{uint32(b), item})
}

// sort is a counting sort. The starts are first counts, then ends, and are counted down as the items are placed.
func (x *chunkIndex[T]) sort() {
	added, starts, filled := x.added, x.starts, x.filled
	for i := range added {
		bucket := added[i].bucket
		strip := bucket / interest.StripLen
		if int(strip) >= len(filled) {
			filled, starts = grown(filled, int(strip)+1), grown(starts, int(strip+1)*startsPerStrip)
		}
		if !filled[strip] {
			filled[strip], x.used = true, append(x.used, strip)
		}
		starts[startOf(bucket)]++
	}
	end := uint32(0)
	for _, strip := range x.used {
		counts := starts[strip*startsPerStrip:][:startsPerStrip]
		for k, n := range counts {
			end += n
			counts[k] = end
		}
	}
	sorted := grown(x.sorted, len(added))
	for i := len(added) - 1; i >= 0; i-- {
		at := &starts[startOf(added[i].bucket)]
		*at--
		sorted[*at] = added[i].item
	}
	x.sorted, x.starts, x.filled = sorted, starts, filled
}

// appendRanges appends the range of each run that holds anything, or one range of all the items. The items are numbered from base.
func (x *chunkIndex[T]) appendRanges(dst []Range, runs []interest.Run, all bool, base uint32) []Range {
	if len(x.sorted) == 0 {
		return dst
	}
	if all {
		return append(dst, Range{base, base + uint32(len(x.sorted))})
	}
	starts := x.starts
	n := len(dst)
	dst = slices.Grow(dst, len(runs))[:n+len(runs)]
	for _, r := range runs {
		from := startOf(uint32(r.First))
		to := from + uint32(r.End-r.First)
		if int(to) >= len(starts) {
			continue
		}
		// Whether a run is empty can't be predicted, so each is written, and kept without a branch.
		found, keep := Range{base + starts[from], base + starts[to]}, 0
		if found.From != found.To {
			keep = 1
		}
		dst[n], n = found, n+keep
	}
	return dst[:n]
}
