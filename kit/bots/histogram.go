package bots

import (
	"math"
	"time"
)

// A histogram counts values in buckets that grow geometrically, so that its size
// is fixed and a percentile is off by less than one part in subBuckets.
type histogram struct {
	buckets  [1 + (maxExponent-minExponent)*subBuckets]uint64 // the first is for values too small to matter
	count    uint64
	sum      float64
	min, max float64
}

const (
	subBuckets  = 64 // for each doubling
	minExponent = -7
	maxExponent = 31
)

func (h *histogram) addDuration(d time.Duration) { h.add(float64(d) / float64(time.Millisecond)) }

func (h *histogram) add(v float64) {
	if h.count == 0 {
		h.min, h.max = v, v
	}
	h.min, h.max = min(h.min, v), max(h.max, v)
	h.count++
	h.sum += v

	bucket := 0
	if fraction, exponent := math.Frexp(v); v > 0 && exponent >= minExponent {
		bucket = 1 + (exponent-minExponent)*subBuckets + int((2*fraction-1)*subBuckets)
	}
	h.buckets[min(bucket, len(h.buckets)-1)]++
}

func (h *histogram) merge(other *histogram) {
	if other.count == 0 {
		return
	}
	if h.count == 0 {
		*h = *other
		return
	}
	h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	h.count += other.count
	h.sum += other.sum
	for i, n := range &other.buckets {
		h.buckets[i] += n
	}
}

// percentile returns the middle of the bucket that holds the value of that rank.
func (h *histogram) percentile(p float64) float64 {
	rank := uint64(math.Ceil(p / 100 * float64(h.count)))
	seen := h.buckets[0]
	if seen >= rank {
		return h.min
	}
	for i, n := range h.buckets[1:] {
		seen += n
		if seen >= rank {
			fraction := (1 + (float64(i%subBuckets)+0.5)/subBuckets) / 2
			return min(max(math.Ldexp(fraction, i/subBuckets+minExponent), h.min), h.max)
		}
	}
	return h.max
}

func (h *histogram) distribution() Distribution {
	if h.count == 0 {
		return Distribution{}
	}
	return Distribution{
		Count: h.count,
		Mean:  rounded(h.sum / float64(h.count)),
		Min:   rounded(h.min),
		P50:   rounded(h.percentile(50)),
		P90:   rounded(h.percentile(90)),
		P95:   rounded(h.percentile(95)),
		P99:   rounded(h.percentile(99)),
		Max:   rounded(h.max),
	}
}

func rounded(v float64) float64 { return math.Round(v*100) / 100 }
