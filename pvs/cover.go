package pvs

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// A view covers a small sight by making all its strips, so that nothing need be done when an entity comes into an empty one.
// In 3D that would cost the cube of the range. So there it leaves out the rows and layers that the frame has never used, and if
// many strips still remain, it takes only those that have members. It then watches for entities in what it has left out.

const (
	// maxMadeStrips is the most strips that a view makes for one sight in 3D. A range of four chunks needs no more.
	maxMadeStrips = 200
	// sweepTicks is how long a view may keep a strip that it took for its members, once they have gone.
	sweepTicks = 32

	usualSpans = 24
)

// A span is some of the buckets of one strip, a bit for each.
type span struct {
	strip stripID
	mask  uint16
}

// A watch lists the sights of which a view has left out some strips.
type watch struct {
	sights []partialSight
	// filled and vacated are the index's counts, as the view last took them in.
	filled, vacated uint64
}

type partialSight struct {
	frame  *frame
	chunks block
	// used is the part of the chunks that the view covers. If sparse is set, it covers only the strips there that have members.
	used   block
	sparse bool
}

// usedPart returns the chunks of a block that are in the rows and layers that a frame has used. In 2D every row counts as used.
func (f *frame) usedPart(chunks block) block {
	used := chunks
	used.min.z, used.max.z = f.bounds.min.z, f.bounds.max.z
	if f.volume != nil {
		used.min.y, used.max.y = f.bounds.min.y, f.bounds.max.y
	}
	return chunks.intersect(used)
}

// watchIsDue reports whether the view lacks a strip that now has members, or should drop those that have none.
func (v *View) watchIsDue() bool {
	ix, w := v.index, v.watch
	since := w.filled
	sweeps := w.vacated != ix.vacated && (ix.world.Tick()+ecs.Tick(v.slot))%sweepTicks == 0
	if since == ix.filled && !sweeps {
		return false
	}
	w.filled = ix.filled
	for k := range w.sights {
		s := &w.sights[k]
		if s.sparse && (sweeps || s.frame.volume.occupied.hasNewer(s.chunks.stripKeys(), since)) {
			return true
		}
		if !s.sparse && s.frame.usedPart(s.chunks) != s.used {
			return true
		}
	}
	return false
}

// cover turns the sights into buckets.
func (v *View) cover() {
	ix, win := v.index, v.window
	v.needsCover = false
	if v.watch != nil {
		clear(v.watch.sights)
		*v.watch = watch{v.watch.sights[:0], ix.filled, ix.vacated}
	}
	spans := append(ix.spans[:0], span{stripOf(interest.Everywhere), 1})
	for _, w := range v.viewers {
		for k := range w.sights {
			spans = v.appendSpans(spans, &w.sights[k])
		}
	}
	spans = merged(spans)
	for _, s := range spans {
		ix.strips[s.strip].refs++
	}
	for _, s := range v.spans {
		ix.release(s.strip)
	}
	win.Runs, win.Sparse = win.Runs[:0], ix.is3D
	if !v.rights.none {
		win.Runs = appendRuns(win.Runs, spans, nil)
		win.Gained = appendRuns(win.Gained, spans, v.spans)
		win.Lost = appendRuns(win.Lost, v.spans, spans)
	}
	v.spans, ix.spans = append(v.spans[:0], spans...), spans
}

// appendSpans appends the buckets that the view needs for a sight, and watches the sight if that leaves any out.
func (v *View) appendSpans(spans []span, s *sight) []span {
	ix, f := v.index, s.frame
	if f != ix.space {
		spans = append(spans, span{f.self, 1})
	}
	used := f.usedPart(s.chunks)
	keys := used.stripKeys()
	sparse := ix.is3D && keys.count() > maxMadeStrips
	if sparse {
		f.volume.occupied.each(keys, func(key cell, id int32) { spans = append(spans, span{stripID(id), used.maskIn(key)}) })
	} else {
		for key := range keys.cells() {
			spans = append(spans, span{ix.stripAt(f, key), used.maskIn(key)})
		}
	}
	if ix.is3D && (sparse || used != s.chunks) {
		if v.watch == nil {
			v.watch = &watch{filled: ix.filled, vacated: ix.vacated}
		}
		v.watch.sights = append(v.watch.sights, partialSight{f, s.chunks, used, sparse})
	}
	return spans
}

// appendCovered appends the buckets that the view covers among some chunks of a frame, in no order.
func (v *View) appendCovered(runs []interest.Run, f *frame, chunks block) []interest.Run {
	chunks = f.usedPart(chunks)
	add := func(key cell, id stripID) { runs = appendRunsOf(runs, id, chunks.maskIn(key)&maskOf(v.spans, id)) }
	if keys := chunks.stripKeys(); v.index.is3D && keys.count() > maxMadeStrips {
		f.volume.occupied.each(keys, func(key cell, id int32) { add(key, stripID(id)) })
	} else {
		for key := range keys.cells() {
			if id := f.strips.get(key); id != 0 {
				add(key, id)
			}
		}
	}
	return runs
}

// merged sorts spans, and joins those of one strip.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.strip, b.strip) })
	out := spans[:1]
	for _, s := range spans[1:] {
		if last := &out[len(out)-1]; last.strip == s.strip {
			last.mask |= s.mask
		} else {
			out = append(out, s)
		}
	}
	return out
}

// mergedRuns sorts runs, and joins those of one strip that meet.
func mergedRuns(runs []interest.Run) []interest.Run {
	slices.SortFunc(runs, func(a, b interest.Run) int { return cmp.Compare(a.First, b.First) })
	out := runs[:1]
	for _, r := range runs[1:] {
		if last := &out[len(out)-1]; r.First <= last.End && stripOf(r.First) == stripOf(last.First) {
			last.End = max(last.End, r.End)
		} else {
			out = append(out, r)
		}
	}
	return out
}

func maskOf(spans []span, id stripID) uint16 {
	lo, hi := 0, len(spans)
	for lo < hi {
		if mid := (lo + hi) / 2; spans[mid].strip < id {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	if lo < len(spans) && spans[lo].strip == id {
		return spans[lo].mask
	}
	return 0
}

func (v *View) covers(b interest.Bucket) bool { return interest.Covers(v.window.Runs, b) }

// appendRuns appends the buckets that are in spans but not in except. Both are in order.
func appendRuns(runs []interest.Run, spans, except []span) []interest.Run {
	for _, s := range spans {
		for len(except) > 0 && except[0].strip < s.strip {
			except = except[1:]
		}
		if len(except) > 0 && except[0].strip == s.strip {
			s.mask &^= except[0].mask
		}
		runs = appendRunsOf(runs, s.strip, s.mask)
	}
	return runs
}

// appendRunsOf appends the buckets of a strip that a mask has.
func appendRunsOf(runs []interest.Run, id stripID, mask uint16) []interest.Run {
	for mask != 0 {
		first := bits.TrailingZeros16(mask)
		end := first + bits.TrailingZeros16(^(mask >> first))
		runs = append(runs, interest.Run{First: id.first() + interest.Bucket(first), End: id.first() + interest.Bucket(end)})
		mask &^= 1<<end - 1
	}
	return runs
}
