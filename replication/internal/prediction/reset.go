package prediction

import (
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// Reset makes the client as it was before it connected. Predicted spawns are deleted, replicated entities leave,
// and commands that have yet to act are dropped. Only the counts in Stats and the newest value of each input stay.
func (c *Client) Reset() {
	c.dropSpawns()
	c.receiver.Reset()

	// The rest comes after the entities have left, since their handlers may set inputs and issue commands.
	c.resetInputs()
	c.clock, c.tick, c.newestAtStep, c.mustReplay = clock{}, 0, 0, false
	c.spawns, c.queries, c.other = clientSpawns{}, clientQueries{}, otherBuild{}
	c.commands = newClientCommands(c.receiver.Columns().Schema)
	c.journal.head = 0
	c.Stats.Lead, c.Stats.InputDelay = 0, 0
	c.Observer.OnReset()
}

// dropSpawns deletes the predicted spawns that the server has not confirmed.
func (c *Client) dropSpawns() {
	for _, t := range c.tracks.all {
		if !t.replicated {
			c.release(t)
		}
	}
	c.tracks.compact()
}

// resetInputs keeps only the newest value of each input, so that a button which is held stays down.
// Any entity in it becomes zero, since the next server would take its name for another's.
func (c *Client) resetInputs() {
	c.applyClear()
	old := c.clientInputs
	c.clientInputs = newClientInputs(c.receiver.Columns().Schema)
	c.everSet, c.everRead, c.sentAt = old.everSet, old.everRead, old.sentAt

	var reader wire.Reader
	reader.MapEntity = func(ecs.Entity) ecs.Entity { return ecs.Entity{} }
	for i := range c.queues {
		value := old.Inputs[i : i+1]
		_ = value.decode(&reader, old.queues[i].newest()) // this build encoded it
		c.queues[i].applied = value.encode()
	}
}

// ClearInputs makes the player's inputs zero until its next message.
func (p *Player) ClearInputs() {
	clear(p.waiting)
	p.current.inputs = nil
}

func (noInputs) ClearInputs() {}
