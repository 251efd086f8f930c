package prediction

import (
	"slices"
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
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

	// from is where it was drawn at the end of the step before the last.
	from state
	// drawOffset is how far from its true place it is drawn, since a correction.
	drawOffset ecs.Vec2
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
	return t
}

func (c *Client) dropTracks(gone func(*track) bool) {
	c.tracks = slices.DeleteFunc(c.tracks, func(t *track) bool {
		if !gone(t) {
			return false
		}
		if len(c.spare) < maxSpareTracks {
			c.spare = append(c.spare, t)
		}
		return true
	})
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

// drawOffsetKept is the share of a correction that is still hidden after each step.
const drawOffsetKept = 0.7

func (t *track) beforeStep() {
	t.from = state{}
	if s := t.at(t.last); s != nil {
		t.from = state{hasTransform: s.hasTransform, transform: s.transform, parent: s.parent}
		t.from.transform.Pos = s.transform.Pos.Add(t.drawOffset)
	}
	t.drawOffset = t.drawOffset.Scale(drawOffsetKept)
	if t.drawOffset.Len() < 1e-6 {
		t.drawOffset = ecs.Vec2{}
	}
}

// Drawn moves a predicted entity's own transform back to where to draw it: between its last two steps,
// and easing out of corrections. It leaves alone any other entity, and one that has gone further than teleport.
func (c *Client) Drawn(e ecs.Entity, to *ecs.Transform, now time.Time, teleport float64) {
	i := slices.IndexFunc(c.tracks, func(t *track) bool { return t.entity == e })
	if i < 0 {
		return
	}
	t := c.tracks[i]
	from := t.from.transform
	if !t.from.hasTransform || t.from.parent != c.world.Parent(e) || to.Pos.Sub(from.Pos).Len() > teleport {
		t.from.hasTransform, t.drawOffset = false, ecs.Vec2{}
		return
	}
	share := min(max(Ticks(now.Sub(c.stepped), c.clock.tickRate), 0), 1)
	to.Pos = from.Pos.Add(to.Pos.Add(t.drawOffset).Sub(from.Pos).Scale(share))
	wire.LerpAngle(&to.Angle, from.Angle, to.Angle, share)
}
