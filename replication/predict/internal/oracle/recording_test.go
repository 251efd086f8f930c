package oracle

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/replay"
)

// This file checks that a client's recording always starts, and plays back what that client had been sent.

var tickPlayedBack = situation{"a tick of a recording is compared with what its client had", 40}

// A holding is one entity that a client had, as the server last described it.
type holding struct {
	remote  ecs.Entity
	version ecs.Tick
	owned   bool
}

// An observation is all that a client had once it had taken the packets of a tick.
type observation struct {
	tick     ecs.Tick
	holdings []holding
	// partial is set if it may have been sent more: an entity does not enter while it, or its parent, is predicted to be gone or unborn.
	partial bool
}

type recordingCheck struct {
	startAt   ecs.Tick // the server's; zero if this client does not record
	recording *tickwire.Recording
	file      bytes.Buffer
	// before is the tick of the client's state when it began to record, and first that of its next.
	before, first ecs.Tick
	observations  []observation
}

func (c *client) planRecording() {
	c.recording.startAt = c.match.server.tick + ecs.Tick(c.match.rand.IntN(150))
}

// sawDatagram drops an observation that was made before all the packets of its tick had come.
func (r *recordingCheck) sawDatagram(tick ecs.Tick) {
	if last := len(r.observations) - 1; last >= 0 && r.observations[last].tick == tick {
		r.observations = r.observations[:last]
	}
}

func (c *client) observeForRecording() {
	r, m, replica := &c.recording, c.match, c.host.Replica()
	if r.recording == nil {
		if r.startAt != 0 && m.server.tick >= r.startAt {
			var err error
			r.recording, err = c.host.Record(&r.file)
			m.must(err)
			r.before = replica.Tick()
		}
		return
	}
	if last := len(r.observations) - 1; replica.Tick() == r.before || last >= 0 && r.observations[last].tick == replica.Tick() {
		return
	}
	if r.first == 0 {
		r.first = replica.Tick()
	}
	if c.awaitsNoticeOfDeletion() {
		return // it keeps that entity for the handler, and a player does not
	}
	o := observation{replica.Tick(), make([]holding, 0, len(c.handles.inView)), c.handles.rearranged || slices.Contains(m.round.verbs, spawn)}
	for remote, s := range c.handles.inView {
		o.holdings = append(o.holdings, holding{remote, replica.Version(s.handle), replica.Owns(s.handle)})
	}
	r.observations = append(r.observations, o)
}

func (c *client) checkPlayback() {
	r, m := &c.recording, c.match
	if r.recording == nil {
		return
	}
	err := r.recording.Close(m.t.Context())
	if r.first == 0 {
		return // the match ended before the next state
	}
	if err != nil {
		c.fail(trueRecording, "%v", err)
		return
	}
	player, err := replay.Open(bytes.NewReader(r.file.Bytes()), Register)
	if err != nil {
		c.fail(trueRecording, "it does not open: %v", err)
		return
	}
	if first := player.Info().First; first == 0 || first > r.first {
		c.fail(trueRecording, "it starts at tick %d, and not by %d", first, r.first)
		return
	}
	played := newGame(m, player.World())
	for _, o := range r.observations {
		for player.Tick() < o.tick {
			if err := player.Step(); err != nil {
				c.fail(trueRecording, "after tick %d: %v", player.Tick(), err)
				return
			}
		}
		m.meet(&tickPlayedBack, true)
		if played.world.Len() != len(o.holdings) && !o.partial {
			c.fail(trueRecording, "tick %d has %d entities, and not %d", o.tick, played.world.Len(), len(o.holdings))
		}
		for _, h := range o.holdings {
			e := player.Replica().Local(h.remote)
			if !played.world.Alive(e) && m.server.factAt(o.tick, h.remote).state == nil {
				continue // it stays only for its children, and another entity may have its index
			}
			got, truth := played.stateOf(e, player.Replica().Remote), m.server.factAt(h.version, h.remote).state
			if truth != nil && !got.parent.IsZero() && !truth.parent.IsZero() && m.server.factAt(o.tick, truth.parent).state == nil {
				got.parent = truth.parent // a checkpoint renames a deleted parent whose index another entity has taken
			}
			if truth == nil || !got.matches(*truth, h.owned) && !m.server.hadSince(h.version, h.remote, got) {
				c.fail(trueRecording, "at tick %d, %v", o.tick, &differenceError{h.remote, h.version, got, truth})
			}
		}
	}
	for err == nil {
		err = player.Step()
	}
	if !errors.Is(err, io.EOF) {
		c.fail(trueRecording, "after tick %d: %v", player.Tick(), err)
	}
	if got, want := player.Replica().Remote(player.Entity()), c.remote(c.host.Entity()); got != want {
		c.fail(trueRecording, "it ends attached to the server's %v, and not to %v", got, want)
	}
}
