package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A journal finds the entities that a client's shared systems touch. The world lists what was dirtied, so
// the journal reads those lists whenever a system of one side is followed by one of the other.
type journal struct {
	// running is set while the systems run, and shared while what they write is to be predicted.
	running, shared bool
	// head is the newest tick that has been stepped, also during a replay.
	head ecs.Tick

	flatCursor, spatialCursor ecs.Cursor
	cursors                   []ecs.Cursor // by the number of a component
	// candidates are the entities that shared systems have dirtied and that have no track. They may repeat.
	candidates []candidate

	// Scratch space.
	columns  []*schema.Column
	entities []ecs.Entity
}

type candidate struct {
	entity ecs.Entity
	manual bool
}

func (c *Client) startJournal() {
	j := &c.journal
	j.cursors = make([]ecs.Cursor, len(c.recorder.columns.All))
	run := c.host.Run
	c.host.Run = func(side ecs.Side) { c.runJournalled(run, side) }
	seam.Of(c.world).Watch(c.switchSide, c.keepHandle)
	c.world.Observe(ecs.Hooks{Removing: func(e ecs.Entity, id ecs.ComponentID) {
		if column := c.recorder.columns.ByStore(id); column != nil || c.recorder.transforms.Holds(id) {
			c.touch(e, column != nil && column.Type.Manual())
		}
	}})
}

// runJournalled runs the systems, and gives a track to each replicated entity that the shared ones have changed.
func (c *Client) runJournalled(run func(ecs.Side), side ecs.Side) {
	if !c.serverPredicts() {
		run(side) // nothing could confirm a prediction
		return
	}
	j := &c.journal
	c.readJournal()
	if !c.replaying {
		j.head = c.Tick()
	}
	j.running = true
	run(side)
	c.readJournal()
	j.running = false
	c.trackCandidates()
}

// switchSide is called whenever shared code starts or stops running.
func (c *Client) switchSide(shared bool) {
	if j := &c.journal; j.running {
		c.readJournal()
		j.shared = shared
	}
}

// readJournal notes what has been dirtied since the last call.
func (c *Client) readJournal() {
	j := &c.journal
	for e := range c.recorder.transforms.Flat.Drain(&j.flatCursor) {
		c.touch(e, false)
	}
	for e := range c.recorder.transforms.Spatial.Drain(&j.spatialCursor) {
		c.touch(e, false)
	}
	j.columns = c.recorder.columns.AppendChanged(j.columns[:0])
	for _, column := range j.columns {
		j.entities = column.AppendDrained(j.entities[:0], &j.cursors[column.Type.Number])
		for _, e := range j.entities {
			c.touch(e, column.Type.Manual())
		}
	}
}

// touch notes a write to one of an entity's networked components.
func (c *Client) touch(e ecs.Entity, manual bool) {
	j := &c.journal
	if t := c.tracks.of(e); t != nil {
		t.touched = true
		t.touchedManual = t.touchedManual || manual && j.shared
	} else if j.shared {
		j.candidates = append(j.candidates, candidate{e, manual})
	}
}

// trackCandidates gives a track to each candidate that is replicated, unless it was dirtied and left as it was.
func (c *Client) trackCandidates() {
	j := &c.journal
	for _, dirtied := range j.candidates {
		t := c.tracks.of(dirtied.entity)
		if t == nil && c.receiver.Version(dirtied.entity) != 0 && (dirtied.manual || c.differsFromGhost(dirtied.entity)) {
			t = c.trackReplicated(dirtied.entity)
		}
		if t != nil {
			t.touched, t.touchedManual = true, t.touchedManual || dirtied.manual
		}
	}
	j.candidates = j.candidates[:0]
}

func (c *Client) differsFromGhost(e ecs.Entity) bool {
	c.recorder.captureAuthority(&c.authority, c.receiver.Authority(e))
	c.recorder.capture(&c.live, e)
	return !c.live.identical(&c.authority)
}
