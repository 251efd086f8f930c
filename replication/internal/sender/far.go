package sender

import (
	"cmp"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
)

// The buckets that are far from all of a client's viewers are served on only some of its turns, from merged records.
// A bucket becomes near as soon as a viewer approaches it, but far only on such a far turn, which tells the client so.

// Far says that what is further than a range from a client's viewers is sent on one of so many ticks. An interval of 1 turns it off.
type Far struct {
	Range    float64
	Interval ecs.Tick
}

// farBuckets is how one client's view is divided.
type farBuckets struct {
	active bool
	// served is the tick of the last far turn, and near the buckets that were near then or since. All others are far.
	served ecs.Tick
	near   []interest.Run
}

// slowsFar reports whether the client's view is to be divided.
func (c *Client) slowsFar() bool {
	return c.sender.far.Interval > 1 && !c.cfg.Lossless && !c.window.Everything
}

// farIsDue reports whether an update of a client whose view is divided is a far turn.
func (c *Client) farIsDue(now ecs.Tick) bool {
	interval := float64(c.sender.far.Interval)
	return c.far.active && c.roundOf(now, interval) != c.roundOf(c.far.served, interval)
}

// longestFarSpan returns the most ticks between two far turns, which wait for the client's own.
// It is 1 for a client that has every tick's update, since its far turns are even.
func (c *Client) longestFarSpan() ecs.Tick {
	gap := c.updateTicks()
	if gap == 1 {
		return 1
	}
	span := c.sender.far.Interval + gap - 1
	if c.interval() == float64(gap) {
		span -= span % gap
	}
	return span
}

// findDivided is findShared for a view that is to be divided.
func (w *worker) findDivided(c *Client) {
	far, runs, now := &c.far, c.window.Runs, w.snapshot.Now().Tick
	span := now - c.turn.served
	if far.active && !c.farIsDue(now) {
		w.near = interest.AppendCommon(w.near[:0], runs, far.near)
		w.addShared(span, w.near, 1)
		w.bringNear(c)
		return
	}
	if !far.active {
		far.served, far.near = c.turn.served, append(far.near[:0], runs...)
	}
	// The buckets that are about to be far go with the far ones, so that the client is told before their entities fall silent.
	w.runs = w.sender.interest.AppendNear(w.runs[:0], c.view, w.sender.far.Range)
	w.near = interest.AppendCommon(w.near[:0], w.runs, far.near)
	far.near = append(far.near[:0], w.runs...)
	w.runs = interest.AppendExcept(w.runs[:0], runs, w.near)
	w.addShared(span, w.near, 1)
	w.addShared(now-far.served, w.runs, w.sender.far.Interval)
	far.served, far.active = now, true
}

// bringNear makes near the far buckets that a viewer has approached, and enqueues what waited in them. It takes the near ones in w.near.
func (w *worker) bringNear(c *Client) {
	index := w.sender.interest
	w.runs = interest.AppendExcept(w.runs[:0], c.window.Runs, w.near)
	w.near = index.AppendNear(w.near[:0], c.view, w.sender.far.Range)
	before := len(c.far.near)
	c.far.near = interest.AppendCommon(c.far.near, w.runs, w.near)
	if len(c.far.near) == before {
		return
	}
	w.carried = index.AppendMembers(w.carried[:0], c.far.near[before:])
	w.enqueueWithCarried(c, c.completeUpTo())
	slices.SortFunc(c.far.near, byFirstBucket)
}

// isFar reports whether entity i's shared records come to the client only on its far turns.
func (c *Client) isFar(i uint32) bool {
	if !c.far.active || c.sender.snapshot.Motion(i).HasPerClientState() {
		return false
	}
	bucket, public := c.sender.interest.Locate(i)
	return public && !interest.Covers(c.far.near, bucket) && interest.Covers(c.window.Runs, bucket)
}

// followNearAndFar enqueues the changes of the entities that have just crossed between the near buckets and the far.
// One that has come near lacks what waited for the far turn. One that has gone far tells the client so with its delta.
func (w *worker) followNearAndFar(c *Client) {
	if c.window.Sparse && len(c.window.Gained) > 0 {
		w.divideGained(c)
	}
	w.near = interest.AppendCommon(w.near[:0], c.window.Runs, c.far.near)
	w.runs = interest.AppendExcept(w.runs[:0], c.window.Runs, w.near)
	stillCovered := len(w.near)
	if c.window.Sparse {
		// A near bucket is lost when its last entity leaves it, which may be for a far one.
		w.near = interest.AppendCommon(w.near, c.window.Lost, c.far.near)
	}
	w.runs = interest.AppendExcept(w.runs, c.window.Lost, w.near[stillCovered:])
	w.enqueueCrossed(c, w.runs, true, c.completeUpTo())
	w.enqueueCrossed(c, w.near, false, c.turn.served)
}

// divideGained makes each bucket that a sparse view has just gained near or far, by where it is. It may be right beside
// a viewer, or far off with the number of one that was near. Nothing waits in it, since its entities are new to the view or have just crossed.
func (w *worker) divideGained(c *Client) {
	far, gained := &c.far, c.window.Gained
	w.near = interest.AppendCommon(w.near[:0], far.near, gained)
	w.runs = interest.AppendExcept(w.runs[:0], far.near, w.near)
	w.near = w.sender.interest.AppendNear(w.near[:0], c.view, w.sender.far.Range)
	far.near = interest.AppendCommon(append(far.near[:0], w.runs...), gained, w.near)
	slices.SortFunc(far.near, byFirstBucket)
}

func byFirstBucket(a, b interest.Run) int { return cmp.Compare(a.First, b.First) }

// enqueueCrossed enqueues the changes after since, of the candidates of some buckets that are now near, or now not, and of what they carry.
func (w *worker) enqueueCrossed(c *Client, from []interest.Run, toNear bool, since ecs.Tick) {
	changes, index, es := w.snapshot.Changes(), w.sender.interest, &c.entities
	w.ranges, w.carried = changes.AppendCandidateRanges(w.ranges[:0], from, false), w.carried[:0]
	for _, r := range w.ranges {
		for _, i := range changes.Candidates(r) {
			if bucket, _ := index.Locate(i); interest.Covers(c.far.near, bucket) == toNear && es.inView(i) {
				w.carried = append(w.carried, i)
			}
		}
	}
	w.enqueueWithCarried(c, since)
}

// enqueueWithCarried enqueues the changes after since, of the entities in w.carried and of all that they carry.
func (w *worker) enqueueWithCarried(c *Client, since ecs.Tick) {
	index, es := w.sender.interest, &c.entities
	for n := 0; n < len(w.carried); n++ {
		i := w.carried[n]
		if m := w.snapshot.Motion(i); m.Version() > max(since, m.OldestBase()) {
			es.enqueueDelta(es.track(i), since)
		}
		w.carried = index.AppendCarried(w.carried, i)
	}
}
