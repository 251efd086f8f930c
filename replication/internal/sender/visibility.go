package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// updateVisibility finds the entities that enter or leave a client's view on this tick, and those whose changes
// the shared records don't bring it. It judges only the candidates that the change set or the index points out.
func (w *worker) updateVisibility(c *Client) {
	c.resyncIfAsked(w.snapshot.Now().Tick)

	w.newcomers = w.newcomers[:0]
	candidates := w.findCandidates(c)
	// Each round finds the candidates of the next: what is carried by those that entered or left.
	for len(candidates) > 0 {
		loose := w.judgeBundles(c, candidates)
		w.carried = w.carried[:0]
		w.judgeLoose(c, loose)
		candidates = append(candidates[:0], w.carried...)
	}
	w.candidates = candidates
	if c.far.active {
		w.followNearAndFar(c)
	}
	if c.window.Jumped {
		w.startJoin(c, w.newcomers)
		c.firstPacketAfterJump = c.sent.next
		c.entities.forgetPriorities()
	}
}

// judgeLoose judges entities one by one.
func (w *worker) judgeLoose(c *Client, entities []uint32) {
	es := &c.entities
	w.verdicts = w.sender.interest.AppendVerdicts(w.verdicts[:0], c.view, entities)
	for n, i := range entities {
		if n%prefetch.Distance == 0 {
			es.prefetch(entities[n:min(n+prefetch.Distance, len(entities))])
		}
		verdict := w.verdicts[n]
		if w.snapshot.Motion(i).HasHadChild() && !c.window.RightsChanged && es.inView(i) != verdict.Is(interest.Seen) {
			w.carried = w.snapshot.AppendCarried(w.carried, i)
		}
		simple := !verdict.Is(interest.Owned) && w.judgeSimple(c, i, verdict)
		if !simple {
			w.judgeTracked(c, i, verdict)
		}
	}
}

// judgeBundles judges the whole bundle of each candidate that is in one, and returns the other candidates.
func (w *worker) judgeBundles(c *Client, candidates []uint32) (loose []uint32) {
	if !w.snapshot.HasBundles() {
		return candidates
	}
	loose, w.bundles = candidates[:0], w.bundles[:0]
	if ids := w.snapshot.BundleIDs(); len(w.listed) < ids {
		w.listed = make([]bool, 2*ids)
	}
	for _, i := range candidates {
		if id := w.snapshot.Seat(i).BundleID(); id == 0 {
			loose = append(loose, i)
		} else if !w.listed[id] {
			w.listed[id], w.bundles = true, append(w.bundles, w.snapshot.Bundle(id))
			prefetch.Hint(w.snapshot.Bundle(id))
			c.bundles.byID.Prefetch(id)
		}
	}
	for _, b := range w.bundles {
		prefetch.Start(b.Resting)
	}
	for _, b := range w.bundles {
		w.listed[b.ID] = false
		w.judgeBundle(c, b)
	}
	return loose
}

// judgeBundle is judgeSimple and judgeTracked for a bundle's members, to which nothing has happened in this tick.
func (w *worker) judgeBundle(c *Client, b *snapshot.Bundle) {
	es := &c.entities
	w.verdicts = w.sender.interest.AppendVerdicts(w.verdicts[:0], c.view, b.Resting[:1])
	verdict := w.verdicts[0]
	switch seen := verdict.Is(interest.Seen); {
	case seen && !c.window.Jumped && es.marks.AllAre(b.Resting, unmarked):
		es.queueEnter(b.Resting...)
		return
	case !seen && es.marks.AllAre(b.Resting, markInSync):
		es.queueLeave(b.Resting...)
		return
	}
	for _, i := range b.Resting {
		switch mark := es.marks.Get(i); {
		case mark == markTracked:
			w.judgeTracked(c, i, verdict)
		case verdict.Is(interest.Seen) == (mark == markInSync):
		case mark == markInSync:
			es.queueLeave(i)
		case c.window.Jumped:
			w.newcomers = append(w.newcomers, i)
		default:
			es.queueEnter(i)
		}
	}
}

// findCandidates returns the entities whose state for this client may have changed. They may repeat.
func (w *worker) findCandidates(c *Client) []uint32 {
	index, window, es := w.sender.interest, &c.window, &c.entities
	list := append(w.candidates[:0], window.Candidates...)
	window.Candidates = window.Candidates[:0]
	// What waits to enter is judged again before it can be sent.
	if window.Jumped || !c.waitsForTurn(es.now()) {
		entering := es.takeEntering()
		list = append(list, entering...)
		if es.join.active {
			list = append(list, c.takeFromJoinQueue(len(entering))...)
		}
	}
	if window.RightsChanged {
		list = es.appendAll(list)
		return index.AppendInRange(list, c.view)
	}

	changes := w.snapshot.Changes()
	w.ranges = changes.AppendCandidateRanges(w.ranges[:0], window.Runs, window.Everything)
	if !window.Everything && len(window.Gained)+len(window.Lost) > 0 {
		w.ranges = changes.AppendCandidateRanges(w.ranges, window.Lost, false)
		list = index.AppendMembers(index.AppendMembers(list, window.Gained), window.Lost)
	}
	for _, r := range w.ranges {
		list = append(list, changes.Candidates(r)...)
	}
	return list
}

// judgeSimple acts on the verdict on an entity that the client does not own. It does nothing, and reports false, if the entity is tracked or needs to be.
func (w *worker) judgeSimple(c *Client, i uint32, verdict interest.Verdict) bool {
	m, es, now := w.snapshot.Motion(i), &c.entities, w.snapshot.Now().Tick
	switch mark := es.marks.Get(i); {
	case mark == markTracked || m.OldestBase() == now || !m.Networked():
		return false
	case !verdict.Is(interest.Seen):
		if mark == markInSync {
			es.queueLeave(i)
		}
	case m.NeedsTracking() || m.GotFirstChild(now):
		return false
	case mark == markInSync:
		return !c.needsOwnDelta(m, verdict)
	case m.HasHadChild() || verdict.Is(interest.Weighted):
		return false
	case c.window.Jumped:
		w.newcomers = append(w.newcomers, i)
	case c.window.RightsChanged:
		return false
	default:
		es.queueEnter(i)
		prefetch.Hint(w.snapshot.Detail(i))
	}
	return true
}

// needsOwnDelta reports whether the client lacks changes of an entity in view that no shared record will bring it.
func (c *Client) needsOwnDelta(m *snapshot.Motion, verdict interest.Verdict) bool {
	now := c.entities.now()
	if verdict.Is(interest.GetsShared) {
		return m.HasNews(now) && !m.Shared()
	}
	// It may just have left the view's buckets, with shared records that waited for the client's turn.
	return m.HasNews(now) || c.sharedUpTo() < now-1 && m.Version() > c.completeUpTo()
}

// ownDeltaSince returns the tick after which that delta must carry all changes, those of shared records that wait included.
func (c *Client) ownDeltaSince(i uint32, verdict interest.Verdict) ecs.Tick {
	snap, now := c.sender.snapshot, c.entities.now()
	since := c.turn.served
	if c.sharedUpTo() < now-1 && (!verdict.Is(interest.GetsShared) || c.isFar(i)) {
		since = c.completeUpTo()
	}
	if snap.Motion(i).HasNews(now) {
		since = min(since, snap.NewsSince(i, c.updateTicks()))
	}
	return since
}

// ownerRedundancy returns how many ticks' changes an owner's record carries, so that one loss doesn't stall it.
func (c *Client) ownerRedundancy() ecs.Tick { return 1 + c.updateTicks() }

// updateTicks returns the most ticks that one of the client's updates stands for, as far as its records repeat them.
func (c *Client) updateTicks() ecs.Tick { return ecs.Tick(min(c.longestGap(), snapshot.MaxSpan)) }

// judgeTracked acts on the verdict on any entity, and enqueues what the client needs of it. A second call in one tick changes nothing.
func (w *worker) judgeTracked(c *Client, i uint32, verdict interest.Verdict) {
	m, d, es, now := w.snapshot.Motion(i), w.snapshot.Detail(i), &c.entities, w.snapshot.Now().Tick
	t := es.track(i)
	wasInView := t != nil && t.inView()
	// Whatever the client had under this index is gone if another entity has just taken it.
	replaced := m.OldestBase() == now && d.Born() == now && (t == nil || t.restarted != now)

	if !m.Networked() || !verdict.Is(interest.Seen) {
		if wasInView {
			es.leaveView(t, d.Generation() == 0 || replaced)
		}
		return
	}

	owns := verdict.Is(interest.Owned)
	switch {
	case !wasInView || replaced:
		if t == nil {
			t = es.add(i)
		}
		c.prototypes.prefetch(d.Prototype())
		es.enterView(t, replaced && !c.window.Jumped, c.window.Jumped)
		es.enqueueFull(t, owns)
	case owns != t.is(owned):
		es.enqueueFull(t, owns)
	case m.OldestBase() == now:
		c.enqueueNewParent(t)
	case m.GotFirstChild(now) && t.stage == fullAcked && c.sent.hasUntrackedEnter(i):
		// Its full state was only assumed to arrive, and a child may be sent only once its parent has been acknowledged.
		es.enqueueFull(t, owns)
	case owns && m.Touched() == now:
		es.enqueueDelta(t, now-min(now, c.ownerRedundancy()))
		if m.Version() == now {
			es.enqueueDelta(t, m.RedundantSinceFor(now, c.updateTicks()))
		}
	case !owns && c.needsOwnDelta(m, verdict):
		es.enqueueDelta(t, c.ownDeltaSince(i, verdict))
	}
	if m.HasPerClientState() && (m.Touched() == now || t.restarted == now) {
		c.stalePerClient = append(c.stalePerClient, i)
	}
}
