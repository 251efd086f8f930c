package prediction

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// A track is the recent past of one predicted entity.
type track struct {
	entity ecs.Entity // not alive once its deletion is predicted
	remote ecs.Entity // zero for a spawn that the server has yet to confirm
	born   ecs.Tick
	serial uint32
	// unborn is set while a rollback has gone back to before the spawn.
	unborn bool

	past []dated // by tick
	last ecs.Tick

	authority state
	version   ecs.Tick // of authority
	checked   ecs.Tick // the last tick that was compared with authority
	// These describe the reconciliation in progress.
	news, wrong bool
}

type dated struct {
	tick  ecs.Tick
	state state
}

// maxSpareTracks bounds those that are kept for the next spawns.
const maxSpareTracks = 64

func (c *Client) newTrack(e ecs.Entity) *track {
	t := &track{}
	if n := len(c.spare); n > 0 {
		t, c.spare = c.spare[n-1], c.spare[:n-1]
		*t = track{past: t.past}
		t.forget()
	} else {
		t.past = make([]dated, len(c.frames))
	}
	t.entity = e
	c.tracks = append(c.tracks, t)
	if !e.IsZero() {
		c.Observer.OnPredict(e)
	}
	return t
}

func (c *Client) dropTracks(gone func(*track) bool) {
	var released []ecs.Entity
	c.tracks = slices.DeleteFunc(c.tracks, func(t *track) bool {
		if !gone(t) {
			return false
		}
		if c.world.Alive(t.entity) {
			released = append(released, t.entity)
		}
		if len(c.spare) < maxSpareTracks {
			c.spare = append(c.spare, t)
		}
		return true
	})
	for _, e := range released {
		c.Observer.OnRelease(e)
	}
}

func (t *track) forget() {
	for i := range t.past {
		t.past[i].tick = 0
	}
	t.last, t.checked = 0, 0
}

// at returns what was predicted for a tick, or nil.
func (t *track) at(tick ecs.Tick) *state {
	if d := &t.past[tick%ecs.Tick(len(t.past))]; d.tick == tick && tick != 0 {
		return &d.state
	}
	return nil
}

// record returns the state to fill for a tick.
func (t *track) record(tick ecs.Tick) *state {
	d := &t.past[tick%ecs.Tick(len(t.past))]
	d.tick, t.last = tick, tick
	return &d.state
}
