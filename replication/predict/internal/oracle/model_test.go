package oracle

import (
	"fmt"
	"hash/crc32"
	"math"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication"
)

// This file is the model: a plain copy of the server's world after each tick.

// These are the steps to which the wire rounds.
const (
	positionStep = 1.0 / 64
	angleStep    = 2 * math.Pi / 65536
	spinStep     = 0.0001
	// rotationError is how far a 3D rotation may be from the server's.
	rotationError = 0.25 * math.Pi / 180
)

// An optional is a component that an entity may lack.
type optional[T comparable] struct {
	has   bool
	value T
}

func read[T comparable](store *ecs.Store[T], e ecs.Entity) optional[T] {
	if value := store.Get(e); value != nil {
		return optional[T]{true, *value}
	}
	return optional[T]{}
}

// A state is all that is replicated of one entity. It names other entities as the server does.
type state struct {
	tag            optional[Tag]
	parent         ecs.Entity
	at             optional[ecs.Transform]
	at3            optional[ecs.Transform3]
	gaze           optional[Gaze]
	counter        optional[Counter]
	mark           optional[Mark]
	motion         optional[Motion]
	fuse           optional[Fuse]
	cargo          optional[Cargo]
	avatar, paused bool
}

// stateOf reads an entity. Remote translates a handle to the server's name.
func (g *game) stateOf(e ecs.Entity, remote func(ecs.Entity) ecs.Entity) state {
	s := state{
		tag: read(g.tags, e), parent: remote(g.world.Parent(e)), at: read(g.transforms, e), counter: read(g.counters, e),
		mark: read(g.marks, e), motion: read(g.motions, e), fuse: read(g.fuses, e), cargo: read(g.cargoes, e),
		avatar: g.avatars.Has(e), paused: g.paused.Has(e), at3: read(g.transforms3, e), gaze: read(g.gazes, e),
	}
	s.counter.value.Ref = remote(s.counter.value.Ref)
	return s
}

// matches reports whether a client's state is the server's, as far as the wire carries it to that client.
func (s state) matches(truth state, owner bool) bool {
	if !owner {
		truth.counter.value.Secret = 0
	}
	at, trueAt := s.at.value, truth.at.value
	near := math.Abs(at.Pos.X-trueAt.Pos.X) <= positionStep && math.Abs(at.Pos.Y-trueAt.Pos.Y) <= positionStep &&
		turn(at.Angle, trueAt.Angle) <= angleStep && math.Abs(s.motion.value.Spin-truth.motion.value.Spin) <= spinStep
	if at, trueAt := s.at3.value, truth.at3.value; at != trueAt {
		off := at.Pos.Sub(trueAt.Pos)
		near = near && max(math.Abs(off.X), math.Abs(off.Y), math.Abs(off.Z)) <= positionStep && at.Rot.AngleTo(trueAt.Rot) <= rotationError
	}
	s.at.value, s.at3.value, s.motion.value.Spin = trueAt, truth.at3.value, truth.motion.value.Spin
	return near && s == truth
}

func (s state) String() string {
	text, at := s.cargo.value.Text, fmt.Sprintf("%.4f", s.at.value)
	if s.at3.has {
		at = fmt.Sprintf("%.4f", s.at3.value)
	}
	return fmt.Sprintf("{tag %v, parent %v, at %s, gaze %v, counter %v, mark %v, motion %v, fuse %v, cargo of %d bytes (%x), avatar %t, paused %t}",
		s.tag.value, s.parent, at, s.gaze, s.counter.value, s.mark, s.motion, s.fuse, len(text), crc32.ChecksumIEEE([]byte(text)), s.avatar, s.paused)
}

// turn returns the size of the shorter turn between two angles.
func turn(a, b float64) float64 {
	if d := math.Abs(a - b); d < math.Pi {
		return d
	}
	return math.Abs(math.Remainder(a-b, 2*math.Pi))
}

// A fact is what the model knows of one of the server's entities after one tick.
type fact struct {
	entity ecs.Entity
	state  *state // shared with the tick before, if it is unchanged
	seenBy uint8  // a bit for each client
}

// A moment is the server's world after one tick.
type moment struct {
	time  time.Time
	facts []fact // by the entity's index
}

func (s *server) remember() {
	now := moment{time: s.match.now, facts: make([]fact, 0, len(s.history[len(s.history)-1].facts))}
	for e := range s.world.Entities() {
		f := fact{entity: e, state: s.factAt(s.tick-1, e).state}
		if current := s.stateOf(e, func(e ecs.Entity) ecs.Entity { return e }); f.state == nil || *f.state != current {
			f.state = new(current)
		}
		for _, c := range s.match.clients {
			if c.session != nil && c.session.View().Sees(e) {
				f.seenBy |= 1 << c.index
			}
		}
		now.facts = append(now.facts, make([]fact, int(e.Index())-len(now.facts))...)
		now.facts = append(now.facts, f)
	}
	s.history = append(s.history, now)
}

// factAt returns the zero fact if e did not exist after that tick.
func (s *server) factAt(tick ecs.Tick, e ecs.Entity) fact {
	if int(tick) < len(s.history) {
		if facts := s.history[tick].facts; int(e.Index()) < len(facts) && facts[e.Index()].entity == e {
			return facts[e.Index()]
		}
	}
	return fact{}
}

// hadSince reports whether a large entity had a state at some tick after a version. A client goes on showing such a
// state when a change of owner comes in fragments, and is older than what it has by the time that it is whole.
func (s *server) hadSince(version ecs.Tick, e ecs.Entity, got state) bool {
	sent := s.factAt(version, e).state
	if sent == nil || len(sent.cargo.value.Text) <= replication.MaxPacketBytes {
		return false
	}
	for tick := version + 1; tick <= s.tick; tick++ {
		if truth := s.factAt(tick, e).state; truth != nil && (got.matches(*truth, true) || got.matches(*truth, false)) {
			return true
		}
	}
	return false
}

// referredSince reports whether a field, or an attachment, may have named e at any time from a tick on.
func (s *server) referredSince(tick ecs.Tick, e ecs.Entity) bool {
	return slices.ContainsFunc(s.history[tick:], func(then moment) bool {
		return slices.ContainsFunc(then.facts, func(f fact) bool {
			return f.state != nil && (f.state.counter.value.Ref == e || f.entity == e && f.state.avatar)
		})
	})
}

// saw reports whether one of the server's entities was in the client's view after a tick.
func (c *client) saw(tick ecs.Tick, remote ecs.Entity) bool {
	return c.match.server.factAt(tick, remote).seenBy&(1<<c.index) != 0
}
