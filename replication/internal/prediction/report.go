package prediction

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// The server sends only what changes, so a client that hears nothing of an entity can't tell whether the server
// refused what it predicted, or a packet was lost, or the change is waiting for the budget. So it asks. A query
// leaves with the input of its tick, and arrives as that does, just in time. The report then gives each entity's
// version. If the ghost is that new, it is certain for the report's tick.

// clientQueries is the client's end of queries and reports.
type clientQueries struct {
	query query
	// next is the track that the next query starts at, when they do not all fit.
	next       int
	lastReport ecs.Tick
}

// AppendQuery appends the query for this tick, or nothing if all that the client has done is confirmed.
func (c *Client) AppendQuery(dst []byte) []byte {
	if !c.clock.synced {
		return dst
	}
	q, all := &c.queries.query, c.tracks.all
	q.clear()
	for n := 0; n < len(all) && q.len() < MaxQueried; n++ {
		c.queries.next = (c.queries.next + 1) % len(all)
		switch t := all[c.queries.next]; {
		case !t.replicated && !t.spawn.foreign():
			q.spawns = append(q.spawns, t.spawn.key())
		case t.standIn.waits && !slices.Contains(q.spawns, keyOfTick(t.spawn.born)):
			q.spawns = append(q.spawns, keyOfTick(t.spawn.born))
		case t.replicated && (t.lastChange > t.certain || t.unchecked || t.misplaced):
			q.entities = append(q.entities, queriedOf(c.receiver.Remote(t.entity).Index(), t.changed))
		}
	}
	q.commands = c.commands.anyUnconfirmed()
	if q.len() == 0 && !q.commands {
		return dst
	}
	return q.append(dst)
}

// OnReport takes a report from the server, and reports whether it is well formed.
func (c *Client) OnReport(message []byte) bool {
	r := messageReader{rest: message}
	head := r.reportHead()
	if r.failed || !c.enabled() {
		return false
	}
	if head.tick <= c.queries.lastReport {
		return true
	}
	c.queries.lastReport = head.tick
	c.commands.onReport(head)
	for len(r.rest) > 0 {
		switch a := r.answer(); {
		case r.failed:
			return false
		case a.key.isOfTick():
			c.onBirthsAnswer(head.tick, &a)
		case a.key != 0:
			c.onSpawnAnswer(head.tick, &a)
		default:
			c.onEntityAnswer(head.tick, &a)
		}
	}
	return true
}

func (c *Client) onEntityAnswer(tick ecs.Tick, a *answer) {
	t := c.tracks.of(c.receiver.LocalAt(a.entity.Index()))
	if t == nil {
		return
	}
	t.reported, t.reportedVersion, t.rounded = tick, tick-min(tick, a.age), a.rounded
	t.residuals.pose, t.residuals.fields = a.residuals.pose, append(t.residuals.fields[:0], a.residuals.fields...)
	// The state of that tick may have come first, and been compared without the residuals.
	t.unchecked = t.unchecked || t.certain == tick
}

func (c *Client) onSpawnAnswer(tick ecs.Tick, a *answer) {
	// A confirmed spawn may have the same key, so the one that waits for the answer is looked for.
	i := slices.IndexFunc(c.tracks.all, func(t *track) bool {
		return !t.replicated && !t.spawn.foreign() && t.spawn.key() == a.key
	})
	if i < 0 {
		return
	}
	t := c.tracks.all[i]
	comes := a.inView
	if !a.entity.IsZero() && c.receiver.Remote(t.entity).IsZero() {
		bound := c.receiver.Bind(a.entity, t.entity)
		comes = comes && bound
	}
	if comes {
		t.certain, t.unchecked = 0, false
		return
	}
	// The client is not to have it. That is no misprediction if the server made it, and it is only out of view.
	t.certain, t.unchecked = tick, true
	if !a.entity.IsZero() {
		t.countsFrom = tick + 1
	}
}

const (
	// queryTicks is how long the server goes on answering a query, in case the next is lost.
	queryTicks = 4
	// MaxReportBytes bounds a report. The answers that do not fit come first in the next.
	MaxReportBytes = 1000
	// maxFieldResiduals bounds the bytes of one entity's field residuals. Past it the client is sent none.
	maxFieldResiduals = 128
)

// playerQueries is the server's end of one client's queries.
type playerQueries struct {
	query   query
	expires ecs.Tick
	// next is the answer that the next report starts at.
	next int
	// births has this report's answer to each key of a tick.
	births map[spawnKey]births
}

// ReceiveQuery takes a client's query, in place of its last.
func (p *Player) ReceiveQuery(message []byte) error {
	p.queries.expires = p.server.world.Tick() + queryTicks
	return p.queries.query.parse(message)
}

// predicts reports whether the client has lately said that it predicts a part of an entity.
func (p *Player) predicts(e ecs.Entity, part Parts) bool {
	return !e.IsZero() && slices.ContainsFunc(p.queries.query.entities, func(q queried) bool {
		return q.index() == e.Index() && q.changed()&part != 0
	})
}

// exactValues holds, by index, the residuals of the entities that any client has asked about in this tick.
type exactValues struct {
	byIndex map[uint32]answer
	fields  fieldResiduals // of all of them, end to end
}

// measureQueried works out the residuals for this tick's reports. That runs generated code, which the workers must not.
func (s *Server) measureQueried() {
	exact := &s.exact
	clear(exact.byIndex)
	exact.fields = exact.fields[:0]
	for _, p := range s.players {
		if s.world.Tick() >= p.queries.expires {
			p.queries.query.clear()
		}
		for _, q := range p.queries.query.entities {
			if _, done := exact.byIndex[q.index()]; !done {
				exact.byIndex[q.index()] = s.measure(s.sender.EntityAt(q.index()))
			}
		}
	}
}

func (s *Server) measure(e ecs.Entity) answer {
	r, exact := &s.recorder, &s.exact
	a := answer{entity: e, rounded: s.predicted.Has(e)}
	r.transforms.read(&r.live.transform, e)
	a.residuals.pose = poseResidualOf(&r.live.transform, r.columns.Schema.PositionStep)
	if a.rounded {
		return a
	}
	start := len(exact.fields)
	r.present = r.columns.AppendOf(r.present[:0], e)
	for _, column := range r.present {
		if column.Lossy() && !column.PerClient() {
			column.Load(e)
			exact.fields = r.encode(exact.fields, column, false)
		}
	}
	if len(exact.fields)-start > maxFieldResiduals {
		exact.fields = exact.fields[:start]
	}
	a.residuals.fields = exact.fields[start:]
	return a
}

// AppendReport appends the answer to the client's last query, of at most limit bytes. It appends nothing if there is no
// query, or if this tick's state says all of it. It runs on the worker that has just built the client's packets.
func (p *Player) AppendReport(dst []byte, limit int) []byte {
	q, now := &p.queries, p.server.world.Tick()
	if now >= q.expires {
		return dst
	}
	p.findBirths()
	start, informative := len(dst), q.query.commands
	dst = reportHead{now, p.commands.acted, p.commands.received}.append(dst)
	for n := range q.query.len() {
		q.next = (q.next + 1) % q.query.len()
		a, worthSending := p.answer(q.next, now)
		if !worthSending {
			continue
		}
		longer := a.append(dst)
		if len(longer)-start > min(limit, MaxReportBytes) {
			q.next += q.query.len() - min(n, 1) // the next report starts with this one, unless it fits none
			break
		}
		dst, informative = longer, true
	}
	if !informative || len(dst)-start > limit {
		return dst[:start]
	}
	return dst
}

// answer returns the answer to the nth item of the query. It reports false if there is nothing to say, or nothing that may be said.
func (p *Player) answer(n int, now ecs.Tick) (answer, bool) {
	q := &p.queries.query
	if n >= len(q.entities) {
		a := answer{key: q.spawns[n-len(q.entities)]}
		if a.key.isOfTick() {
			a.births = p.queries.births[a.key]
			return a, true
		}
		a.entity = p.spawns.byKey[a.key].entity
		_, _, inView := p.client.Version(a.entity.Index())
		a.inView = inView && p.server.world.Alive(a.entity)
		return a, a.key != 0
	}
	version, owns, inView := p.client.Version(q.entities[n].index())
	a := p.server.exact.byIndex[q.entities[n].index()]
	if !inView || a.entity.IsZero() {
		return a, false
	}
	a.age = now - version
	if owns && a.rounded {
		// Its Predicted and Fine components have the residuals, and a record of this tick needs no report beside it.
		a.residuals = residuals{}
		return a, a.age > 0
	}
	return a, true
}
