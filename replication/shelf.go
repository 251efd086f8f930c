package replication

import "github.com/tickwire/tickwire/internal/feed"

// A shelf sorts a tick's items by bucket, so that those of a run of buckets are
// one range. It costs the items and the strips that they touch, not the world.
type shelf[T any] struct {
	added  []shelved[T]
	sorted []T
	// starts has, for each strip, where each of its buckets starts in sorted, and then where the strip ends.
	starts []uint32
	// filled has, for each strip, a bit for each bucket with an item. It is small enough to stay in the cache.
	filled []uint16
	used   []uint32 // strips
}

// stripStarts is how many of a shelf's starts a strip has.
const stripStarts = feed.StripLen + 1

type shelved[T any] struct {
	bucket uint32
	item   T
}

// startOf is a bucket's place among the starts.
func startOf(bucket uint32) uint32 { return bucket + bucket/feed.StripLen }

func (s *shelf[T]) reset() {
	for _, strip := range s.used {
		clear(s.starts[strip*stripStarts:][:stripStarts])
		s.filled[strip] = 0
	}
	s.added, s.sorted, s.used = s.added[:0], s.sorted[:0], s.used[:0]
}

func (s *shelf[T]) add(b feed.Bucket, item T) { s.added = append(s.added, shelved[T]{uint32(b), item}) }

// sort is a counting sort. The starts are first counts, then ends, and are counted down as the items are placed.
func (s *shelf[T]) sort() {
	added, starts, filled := s.added, s.starts, s.filled
	for i := range added {
		bucket := added[i].bucket
		strip := bucket / feed.StripLen
		if int(strip) >= len(filled) {
			filled, starts = lengthened(filled, int(strip)+1), lengthened(starts, int(strip+1)*stripStarts)
		}
		if filled[strip] == 0 {
			s.used = append(s.used, strip)
		}
		filled[strip] |= 1 << (bucket % feed.StripLen)
		starts[startOf(bucket)]++
	}
	end := uint32(0)
	for _, strip := range s.used {
		counts := starts[strip*stripStarts:][:stripStarts]
		for k, n := range counts {
			end += n
			counts[k] = end
		}
	}
	sorted := lengthened(s.sorted, len(added))
	for i := len(added) - 1; i >= 0; i-- {
		at := &starts[startOf(added[i].bucket)]
		*at--
		sorted[*at] = added[i].item
	}
	s.sorted, s.starts, s.filled = sorted, starts, filled
}

// A stretch is a range of a shelf's sorted items.
type stretch struct{ from, to uint32 }

// appendStretches appends the stretches of the runs that hold anything, or of the whole shelf.
func (s *shelf[T]) appendStretches(dst []stretch, runs []feed.Run, all bool) []stretch {
	if len(s.sorted) == 0 {
		return dst
	}
	if all {
		return append(dst, stretch{0, uint32(len(s.sorted))})
	}
	starts, filled := s.starts, s.filled
	for _, r := range runs {
		first, width := uint32(r.First), uint32(r.End-r.First)%32
		if strip := first / feed.StripLen; int(strip) < len(filled) && uint32(filled[strip])>>(first%feed.StripLen)&(1<<width-1) != 0 {
			dst = append(dst, stretch{starts[startOf(first)], starts[startOf(first)+width]})
		}
	}
	return dst
}
