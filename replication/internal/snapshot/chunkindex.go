package snapshot

import "github.com/tickwire/tickwire/internal/interest"

// A chunkIndex sorts a tick's items by bucket, so that those of a run of buckets are
// one range. It costs the items and the strips that they touch, not the world.
type chunkIndex[T any] struct {
	added  []bucketed[T]
	sorted []T
	// starts has, for each strip, where each of its buckets starts in sorted, and then where the strip ends.
	starts []uint32
	// filled has, for each strip, a bit for each bucket with an item. It is small enough to stay in the cache.
	filled []uint16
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
		x.filled[strip] = 0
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
		if filled[strip] == 0 {
			x.used = append(x.used, strip)
		}
		filled[strip] |= 1 << (bucket % interest.StripLen)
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
	starts, filled := x.starts, x.filled
	for _, r := range runs {
		first, width := uint32(r.First), uint32(r.End-r.First)%32 // the remainder spares the shift below a test
		strip, buckets := first/interest.StripLen, uint32(1<<width-1)<<(first%interest.StripLen)
		if int(strip) < len(filled) && uint32(filled[strip])&buckets != 0 {
			dst = append(dst, Range{base + starts[startOf(first)], base + starts[startOf(first)+width]})
		}
	}
	return dst
}
