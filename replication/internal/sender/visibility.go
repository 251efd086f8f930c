package sender

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// updateVisibility finds the entities that enter or leave a client's view on this tick, and those whose changes
// the shared records don't bring it. It judges only the candidates that the change set or the index points out.
func (w *worker) updateVisibility(c *Client) {
	c.resyncIfAsked(w.snapshot.Now().Tick)

	candidates := w.findCandidates(c)
	w.verdicts = w.sender.interest.AppendVerdicts(w.verdicts[:0], c.view, candidates)
	w.newcomers = w.newcomers[:0]
	for n, i := range candidates {
		if n%prefetch.Distance == 0 {
			c.entities.prefetch(candidates[n:min(n+prefetch.Distance, len(candidates))])
		}
		simple := c.entities.tracked.Find(i) == nil && w.judgeSimple(c, i, w.verdicts[n])
		if !simple {
			w.judgeTracked(c, i, w.verdicts[n])
		}
	}
	if c.window.Jumped {
		w.startJoin(c, w.newcomers)
		c.firstPacketAfterJump = c.sent.next
		c.entities.forgetPriorities()
	}
}

// findCandidates returns the entities whose state for this client may have changed. They may repeat.
func (w *worker) findCandidates(c *Client) []uint32 {
	index, window, es := w.sender.interest, &c.window, &c.entities
	list := append(w.candidates[:0], window.Candidates...)
	window.Candidates = window.Candidates[:0]
	entering := es.takeEntering()
	list = append(list, entering...)
	if es.join.active {
		list = append(list, c.takeFromJoinQueue(len(entering))...)
	}
	if window.RightsChanged {
		list = es.inSync.AppendAll(es.appendTracked(list))
		w.candidates = index.AppendInRange(list, c.view)
		return w.candidates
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
	w.candidates = list
	return list
}

// judgeSimple acts on the verdict on an entity that is not tracked. It does nothing, and reports false, if the entity needs to be.
func (w *worker) judgeSimple(c *Client, i uint32, verdict interest.Verdict) bool {
	m, es, now := w.snapshot.Motion(i), &c.entities, w.snapshot.Now().Tick
	switch {
	case m.OldestBase() == now || !m.Networked():
		return false
	case !verdict.Is(interest.Seen):
		es.queueLeave(i)
	case m.NeedsTracking() || m.GotFirstChild(now) || verdict.Is(interest.Owned):
		return false
	case es.inSync.Has(i):
		return m.Version() != now || m.Shared() && verdict.Is(interest.GetsShared)
	case m.HasHadChild() || verdict.Is(interest.Weighted):
		return false
	case c.window.Jumped:
		w.newcomers = append(w.newcomers, i)
	case c.window.RightsChanged:
		return false
	default:
		es.queueEnter(i)
	}
	return true
}

// ownerRedundancy is how many ticks' changes an owner's record carries, so that one loss doesn't stall it.
const ownerRedundancy ecs.Tick = 2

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
		es.enterView(t, replaced && !c.window.Jumped, c.window.Jumped)
		es.enqueueFull(t, owns)
	case m.OldestBase() == now || owns != t.is(owned):
		es.enqueueFull(t, owns)
	case m.GotFirstChild(now) && t.stage == fullAcked && c.sent.hasUntrackedEnter(i):
		// Its full state was only assumed to arrive, and a child may be sent only once its parent has been acknowledged.
		es.enqueueFull(t, owns)
	case m.Touched() != now: // nothing of it has changed, not even for its owner
	case owns:
		es.enqueueDelta(t, now-min(now, ownerRedundancy))
		if m.Version() == now {
			es.enqueueDelta(t, m.RedundantSince(now))
		}
	case m.Version() == now && (!m.Shared() || !verdict.Is(interest.GetsShared)):
		es.enqueueDelta(t, m.RedundantSince(now))
	}
	if m.HasPerClientState() && (m.Touched() == now || t.restarted == now) {
		c.stalePerClient = append(c.stalePerClient, i)
	}
}
