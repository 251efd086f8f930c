package oracle

import (
	"fmt"
	"time"

	"github.com/tickwire/tickwire/ecs"
)

// This file draws what happens in a round: its rules, its network and its stalls.

// A kind of round meets the preconditions of some of the checks.
type kind string

const (
	// In a wild round anything may happen.
	wild kind = "wild"
	// In a faithful round one client plays and sees all the toys, and the server changes only scenery.
	faithful kind = "faithful"
	// A smooth round has no teleport and no stall, so that nearly all drawing must be continuous.
	smooth kind = "smooth"
	// A timed round loses no packet, and goes on for long enough after a stall or a change of rate to measure delay.
	timed kind = "timed"
)

// A stall stops the server, a client or a client's route for a time.
type stall struct {
	what        stalled
	client      int
	after, span time.Duration // from the start of the round
}

func (s stall) String() string {
	return fmt.Sprintf("%s %d for %v after %v", s.what, s.client, s.span, s.after)
}

type stalled string

const (
	serverLoop  stalled = "server"
	clientLoop  stalled = "client"
	clientRoute stalled = "route"
)

// A round is a stretch of play under one set of rules.
type round struct {
	kind  kind
	ticks ecs.Tick
	// The shared systems act by themselves from the first of these ticks until before the second.
	from, to ecs.Tick
	started  time.Time

	// verbs are what players and the server may do, and habits what toys do.
	verbs         []Verb
	habits        []habit
	mortalAvatars bool
	// These are chances for each tick.
	commands, meddling, notices float64
	// star is the only client that plays in a faithful round.
	star int

	faults faults
	// serverFrames is the frames from one tick of the server to the next.
	serverFrames int
	stalls       []stall
}

func (r *round) covers(tick ecs.Tick) bool { return r.from <= tick && tick < r.to }

func (r *round) String() string {
	return fmt.Sprintf("%s round, ticks %d to %d, verbs %v, habits %v, meddling %v, %+v, a server tick every %d frames, stalls %v",
		r.kind, r.from, r.to, r.verbs, r.habits, r.meddling, r.faults, r.serverFrames, r.stalls)
}

// stops reports whether a stall is in progress. The client is zero for the server's loop.
func (r *round) stops(what stalled, client int, now time.Time) bool {
	for _, s := range r.stalls {
		since := now.Sub(r.started) - s.after
		if s.what == what && s.client == client && since >= 0 && since < s.span {
			return true
		}
	}
	return false
}

func (m *match) drawRound() *round {
	r := &round{
		kind:  oneOf(m, wild, wild, faithful, faithful, smooth, timed),
		ticks: ecs.Tick(40 + m.rand.IntN(40)), star: m.rand.IntN(len(m.clients)), serverFrames: framesPerTick,
		commands: oneOf(m, 0.05, 0.2, 0.6), meddling: oneOf(m, 0, 0.1, 0.5), notices: oneOf(m, 0.03, 0.2),
	}
	m.drawRules(r)
	if r.kind != timed && m.chance(0.7) {
		r.faults = faults{loss: oneOf(m, 0, 0.02, 0.1), duplication: oneOf(m, 0, 0.1), reordering: oneOf(m, 0, 0.05)}
	}
	switch r.kind {
	case wild:
		r.mortalAvatars = m.chance(0.4)
		r.faults.loss *= oneOf(m, 1.0, 3)
		r.serverFrames = oneOf(m, 2, 2, 2, 3, 4)
		for range m.rand.IntN(3) {
			r.stalls = append(r.stalls, m.drawStall(2*time.Second, serverLoop, clientLoop, clientRoute))
		}
	case timed:
		r.ticks, r.commands, r.meddling = 110, r.commands/4, r.meddling/4
		if m.chance(0.4) {
			r.serverFrames, r.ticks = oneOf(m, 3, 4), 80
		} else {
			r.stalls = append(r.stalls, m.drawStall(time.Second/4, serverLoop, clientLoop))
		}
	}
	return r
}

func (m *match) drawRules(r *round) {
	for verb := write; verb < verbs; verb++ {
		// Boarding computes with the transforms of ancestors, which a client knows only as the wire rounds them.
		// So its result differs a little from the server's, and is a cause for a correction.
		barred := r.kind == faithful && verb == board || r.kind == smooth && verb == teleport ||
			m.geometry.kind != mixedWorld && verb == convert
		if !barred && m.chance(0.6) {
			r.verbs = append(r.verbs, verb)
		}
	}
	r.verbs = append(r.verbs, write)
	for range m.rand.IntN(3) {
		h := habit{verb: oneOf(m, r.verbs...), every: 15 + m.rand.IntN(60)}
		// What is spawned on behalf of another's entity is not this client's to predict.
		if h.verb != load && (h.verb != spawn || r.kind == wild) {
			r.habits = append(r.habits, h)
		}
	}
}

func (m *match) drawStall(within time.Duration, what ...stalled) stall {
	s := stall{what: oneOf(m, what...), after: m.upTo(within)}
	s.span = oneOf(m, 100*time.Millisecond, 300*time.Millisecond, 700*time.Millisecond, 1500*time.Millisecond)
	if s.what != serverLoop {
		s.client = m.rand.IntN(len(m.clients))
	}
	return s
}

// drawDeed returns a deed of the round among some entities, one of which may be the actor.
func (m *match) drawDeed(actor ecs.Entity, among []ecs.Entity) Deed {
	if len(among) == 0 {
		return Deed{}
	}
	// The actor and the newest entity are favoured, so that deeds often meet on one entity.
	pick := func() ecs.Entity {
		return oneOf(m, actor, among[len(among)-1], among[0], oneOf(m, among...), oneOf(m, among...), oneOf(m, among...))
	}
	d := Deed{Verb: oneOf(m, m.round.verbs...), Target: pick(), Other: pick(), Amount: m.rand.IntN(1000)}
	if m.chance(0.15) {
		d.Other = ecs.Entity{}
	}
	return d
}

func (m *match) drawPlace() ecs.Transform {
	return ecs.Transform{Pos: ecs.Vec2{X: m.rand.Float64()*16 - 8, Y: m.rand.Float64()*16 - 8}, Angle: m.rand.Float64()*6 - 3}
}

func (m *match) chance(p float64) bool { return p > 0 && m.rand.Float64() < p }

func (m *match) upTo(d time.Duration) time.Duration {
	return time.Duration(m.rand.Int64N(int64(d) + 1))
}

func oneOf[T any](m *match, choices ...T) T { return choices[m.rand.IntN(len(choices))] }
