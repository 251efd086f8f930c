package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
)

// observe brings what a peer is owed up to this tick. It looks only at the
// entities that the bulletin or the index points out.
func (w *worker) observe(p *Peer) {
	s := p.source
	change := *s.feed.Change(p.view)
	if p.wantsResync && s.now.tick >= p.nextResync {
		p.resync()
		change.All, change.Jumped = true, true
	}

	runs, all := s.feed.Runs(p.view)
	suspects := append(w.suspects[:0], s.feed.Pokes(p.view)...)
	switch {
	case change.All:
		for i := range p.known.slots {
			if k := &p.known.slots[i]; k.key != 0 {
				suspects = append(suspects, k.index())
			}
		}
		suspects = s.feed.AppendInRange(suspects, p.view)
	default:
		w.stretches = s.bulletin.notes.appendStretches(w.stretches[:0], runs, all)
		if !all && len(change.Gained)+len(change.Lost) > 0 {
			w.stretches = s.bulletin.notes.appendStretches(w.stretches, change.Lost, false)
			suspects = s.feed.AppendMembers(s.feed.AppendMembers(suspects, change.Gained), change.Lost)
		}
		for _, st := range w.stretches {
			suspects = append(suspects, s.bulletin.notes.sorted[st.from:st.to]...)
		}
	}
	queuedBefore := len(p.debts)
	for k, i := range suspects {
		if k%prefetch.Distance == 0 {
			p.expectSuspects(suspects[k:min(k+prefetch.Distance, len(suspects))])
		}
		p.reconsider(i, change.Jumped)
	}
	w.suspects = suspects
	p.expectWholes(queuedBefore)
	if change.Jumped {
		p.jumpedAt = p.flight.next
		p.rerankDebts()
	}
}

// reconsider settles what the peer is owed of one entity. Twice in a tick is the same as once.
func (p *Peer) reconsider(i uint32, jumped bool) {
	s, now := p.source, p.source.now.tick
	m, k := &s.motions[i], p.known.find(i)
	had := k != nil && k.inView()
	// Whatever the client had under this index is gone if another entity has just taken it.
	replaced := m.barrier == now && s.details[i].born == now && (k == nil || k.reset != now)

	if !m.is(networked) || !s.feed.Sees(p.view, i) {
		if had {
			p.leave(k, m.generation == 0 || replaced)
		}
		return
	}

	owns := s.feed.Owns(p.view, i)
	switch {
	case !had || replaced:
		if k == nil {
			k = p.known.add(i)
		}
		p.enter(k, replaced && !jumped, jumped)
		p.oweWhole(k, owns)
	case m.barrier == now || owns != k.is(ownersCopy):
		p.oweWhole(k, owns)
	case m.noticed != now:
	case owns:
		p.owe(k, now-min(now, ownerRedundancy))
		if m.versions[0] == now {
			p.owe(k, m.sharedSince(now))
		}
	case m.versions[0] == now && (!m.is(shared) || !s.feed.Covers(p.view, i)):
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
	if jumped && !k.is(streaming) {
		k.flags |= streaming
		p.unstreamed++
	}
	p.forgetCustoms(k)
	prefetch.All(&p.source.details[k.index()])
}

func (p *Peer) forgetCustoms(k *known) {
	if len(p.customs) > 0 {
		delete(p.customs, k.index())
	}
}

// streams holds at least until the client has heard of the last jump, so that it is told of the end of every one.
func (p *Peer) streams() bool { return p.unstreamed > 0 || p.flight.heard <= p.jumpedAt }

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
	k.set(ownersCopy, owns)
	p.queue(k)
}

func (p *Peer) leave(k *known, deleted bool) {
	p.restart(k, owedLeave)
	p.streamed(k)
	p.forgetCustoms(k)
	if !k.is(mayHold) {
		p.known.remove(k.index())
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
