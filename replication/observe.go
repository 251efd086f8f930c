package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/feed"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// observe brings what a peer is owed up to this tick. It looks only at the
// entities that the bulletin or the index points out.
func (w *worker) observe(p *Peer) {
	s, win := p.source, &p.window
	if p.wantsResync && s.now.tick >= p.nextResync {
		p.resync()
		win.Reformed, win.Jumped = true, true
	}

	suspects := w.findSuspects(p)
	w.verdicts = s.feed.AppendVerdicts(w.verdicts[:0], p.view, suspects)
	w.newcomers = w.newcomers[:0]
	for n, i := range suspects {
		if n%prefetch.Distance == 0 {
			p.expectSuspects(suspects[n:min(n+prefetch.Distance, len(suspects))])
		}
		if k := p.known.find(i); k != nil || !w.reconsiderPlain(p, i, w.verdicts[n]) {
			p.reconsider(i, w.verdicts[n])
		}
	}
	if win.Jumped {
		w.setAside(p, w.newcomers)
		p.jumpedAt = p.flight.next
		p.unrankDebts()
	}
}

func (w *worker) findSuspects(p *Peer) []uint32 {
	s, win := p.source, &p.window
	suspects := append(append(w.suspects[:0], win.Pokes...), p.crossings.entering...)
	if p.joining {
		suspects = append(suspects, p.drawBacklog()...)
	}
	win.Pokes, p.crossings.entering = win.Pokes[:0], p.crossings.entering[:0]
	if win.Reformed {
		for i := range p.known.all() {
			suspects = append(suspects, i)
		}
		w.suspects = s.feed.AppendInRange(p.quiet.appendAll(suspects), p.view)
		return w.suspects
	}
	notes := &s.bulletin.notes
	w.stretches = notes.appendStretches(w.stretches[:0], win.Runs, win.Everything)
	if !win.Everything && len(win.Gained)+len(win.Lost) > 0 {
		w.stretches = notes.appendStretches(w.stretches, win.Lost, false)
		suspects = s.feed.AppendMembers(s.feed.AppendMembers(suspects, win.Gained), win.Lost)
	}
	for _, st := range w.stretches {
		suspects = append(suspects, notes.sorted[st.from:st.to]...)
	}
	w.suspects = suspects
	return suspects
}

// reconsiderPlain is reconsider for an entity that has no account. It reports false if it needs one.
func (w *worker) reconsiderPlain(p *Peer, i uint32, verdict feed.Verdict) bool {
	s, now := p.source, p.source.now.tick
	m, c := &s.motions[i], &p.crossings
	switch {
	case m.barrier == now || !m.is(networked):
		return false
	case !verdict.Is(feed.Seen):
		if p.quiet.remove(i) {
			c.leaving = append(c.leaving, i)
		}
		return true
	case m.is(intricate) || m.is(newParent) && m.noticed == now || verdict.Is(feed.Owned):
		return false
	case p.quiet.has(i):
		return m.versions[0] != now || m.is(shared) && verdict.Is(feed.Covered)
	case m.is(parental) || verdict.Is(feed.Weighted):
		return false
	case p.window.Jumped:
		w.newcomers = append(w.newcomers, i)
	case p.window.Reformed:
		return false
	default:
		c.entering = append(c.entering, i)
		prefetch.Hint(&s.details[i])
	}
	return true
}

// reconsider settles what the peer is owed of one entity. Twice in a tick is the same as once.
func (p *Peer) reconsider(i uint32, verdict feed.Verdict) {
	s, now, jumped := p.source, p.source.now.tick, p.window.Jumped
	m, k := &s.motions[i], p.account(i)
	had := k != nil && k.inView()
	// Whatever the client had under this index is gone if another entity has just taken it.
	replaced := m.barrier == now && s.details[i].born == now && (k == nil || k.reset != now)

	if !m.is(networked) || !verdict.Is(feed.Seen) {
		if had {
			p.leave(k, s.details[i].generation == 0 || replaced)
		}
		return
	}

	owns := verdict.Is(feed.Owned)
	switch {
	case !had || replaced:
		if k == nil {
			k = p.addAccount(i)
		}
		p.enter(k, replaced && !jumped, jumped)
		p.oweWhole(k, owns)
	case m.barrier == now || owns != k.is(ownersCopy):
		p.oweWhole(k, owns)
	case m.is(newParent) && m.noticed == now && k.stage == settled && p.enteringInFlight(i):
		p.oweWhole(k, owns) // it was only taken as delivered, which is not enough for a child to go by
	case m.noticed != now:
	case owns:
		p.owe(k, now-min(now, ownerRedundancy))
		if m.versions[0] == now {
			p.owe(k, m.sharedSince(now))
		}
	case m.versions[0] == now && (!m.is(shared) || !verdict.Is(feed.Covered)):
		p.owe(k, m.sharedSince(now))
	}
	if m.is(hasCustom) && (m.noticed == now || k.reset == now) {
		p.staleCustoms = append(p.staleCustoms, i)
	}
}

// ownerRedundancy is how many ticks' changes an owner's record carries, so that one loss doesn't stall it.
const ownerRedundancy = 2

func (p *Peer) enter(k *known, spawned, jumped bool) {
	k.set(sentThis, false)
	k.set(bornInView, spawned)
	// What is drawn from the backlog can't be told from what walks in, but it is never newborn.
	if jumped || p.joining && !spawned {
		p.stream(k)
	}
	p.forgetCustoms(k)
	prefetch.All(&p.source.details[k.index])
}

func (p *Peer) forgetCustoms(k *known) {
	if len(p.customs) > 0 {
		delete(p.customs, k.index)
	}
}

// streams holds at least until the client has heard of the last jump, so that it is told of the end of every one.
func (p *Peer) streams() bool { return p.joining || p.unstreamed > 0 || p.flight.heard <= p.jumpedAt }

func (p *Peer) stream(k *known) {
	if !k.is(streaming) {
		k.flags |= streaming
		p.unstreamed++
	}
}

func (p *Peer) streamed(k *known) {
	if k.is(streaming) {
		k.flags &^= streaming
		p.unstreamed--
	}
}

// restart makes all that is in flight about an entity moot.
func (p *Peer) restart(k *known, to stage) {
	p.abortTransfer(k)
	k.stage, k.since, k.reset = to, paidUp, p.source.now.tick
}

func (p *Peer) oweWhole(k *known, owns bool) {
	p.restart(k, owedWhole)
	if k.set(ownersCopy, owns); owns {
		p.owned = k.index
	}
	p.queue(k)
}

func (p *Peer) leave(k *known, deleted bool) {
	p.restart(k, owedLeave)
	p.streamed(k)
	p.forgetCustoms(k)
	if !k.is(mayHold) {
		p.known.remove(k.index)
		return
	}
	// If this entity was never sent, the leave is still about the one that was.
	if k.is(sentThis) {
		k.set(wasDeleted, deleted)
	}
	p.queue(k)
}

// owe adds the changes after since to what the peer is owed of an entity.
func (p *Peer) owe(k *known, since ecs.Tick) {
	if k == nil || k.stage != sentWhole && k.stage != settled {
		return // a whole is owed, or nothing is
	}
	k.since = min(k.since, since)
	if !k.is(transferring) {
		p.queue(k)
	}
}
