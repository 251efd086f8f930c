package prediction

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// repairTicks is how much longer than a round trip the server may take to make up for a lost record.
const repairTicks = 4

// certainTick returns the newest tick for which silence means that nothing
// happened: a record that was lost back then has had time to be sent again.
func (c *Client) certainTick() ecs.Tick {
	newest, _ := c.receiver.Newest()
	lead := max(int64(c.tick)-int64(newest), 0)
	oldest := int64(c.tick) - int64(len(c.frames)) + 1
	return ecs.Tick(max(int64(newest)-lead-repairTicks, min(oldest, int64(newest)), 0))
}

// reconcile compares each entity's newest certain state with what was predicted for that tick.
func (c *Client) reconcile() {
	silentSince, mispredicted := c.certainTick(), false
	c.dropTracks(func(t *track) bool {
		if !t.remote.IsZero() {
			return !c.refresh(t)
		}
		if t.born > silentSince {
			return false
		}
		// The server never made it. If the client has deleted it too, it may just have been too brief to be sent.
		mispredicted = c.world.Delete(t.entity) || mispredicted
		return true
	})
	for e := range c.predicted.All() {
		if remote, ok := c.receiver.StartPredicting(e); ok {
			t := c.newTrack(e)
			t.remote = remote
			c.refresh(t)
		}
	}

	base, rollBack := ecs.Tick(0), false
	for _, t := range c.tracks {
		if t.remote.IsZero() {
			continue
		}
		certain := min(max(t.version, silentSince), c.tick)
		base = max(base, certain)
		if t.news || certain > t.checked {
			predicted := t.at(certain)
			t.checked, t.wrong = max(t.checked, certain), predicted == nil || !predicted.equal(&t.authority)
			rollBack = rollBack || t.wrong
			mispredicted = mispredicted || t.wrong && predicted != nil
		}
	}
	if mispredicted {
		c.countMisprediction()
	}
	// While the server is silent, a client that is past its memory only runs on.
	if newest, _ := c.receiver.Newest(); rollBack && int64(c.tick)-int64(newest) < int64(len(c.frames)) {
		c.replayFrom(base)
	} else if rollBack {
		c.replayFrom(c.tick)
	}
	for _, t := range c.tracks {
		if t.news {
			t.news = false
			c.receiver.Announce(t.remote)
		}
	}
}

// warnAfter is how many corrections it takes to suspect that the client lacks the shared systems.
const warnAfter = 30

// countMisprediction counts one, and warns a game that seems to lack its shared systems. That is no error,
// since a game may mean to act on its inputs on the server alone.
func (c *Client) countMisprediction() {
	c.Stats.MispredictedTicks++
	if c.everSet && !c.everRead && !c.warned && c.Stats.MispredictedTicks >= warnAfter {
		c.warned = true
		c.host.Log.Warn("this client sets inputs, but none of its systems uses predict.Inputs, so each move waits " +
			"for the server's correction: add the shared systems to the client's world too")
	}
}

// refresh fetches any news of a confirmed entity, and reports whether it is still predicted.
func (c *Client) refresh(t *track) bool {
	local, version, ok := c.receiver.StillPredicted(t.remote)
	if ok && version != t.version {
		t.entity, t.version, t.news = local, version, true
		c.rounder.captureAuthority(&t.authority, c.receiver.Authority(t.remote), c.receiver.Columns().ByStore(c.predicted.ID()))
	}
	return ok
}

// replayFrom puts every predicted entity back as it was at the end of a tick, and takes the steps since again.
func (c *Client) replayFrom(base ecs.Tick) {
	head := c.tick
	c.Observer.BeforeCorrection(c.now)
	defer c.Observer.AfterCorrection(c.now)
	c.tick, c.replaying = base, true
	for _, t := range c.tracks {
		c.rewind(t, base)
	}
	for c.tick < head {
		c.step(ecs.Shared)
		c.Stats.ReplayedTicks++
	}
	c.replaying = false

	c.dropTracks(func(t *track) bool {
		if t.unborn {
			c.world.Release(t.entity)
		}
		return t.unborn
	})
}

func (c *Client) rewind(t *track, base ecs.Tick) {
	confirmed, past := !t.remote.IsZero(), t.at(base)
	switch {
	case !confirmed && t.born > base:
		c.world.Suspend(t.entity)
		t.unborn = true
		return
	case confirmed && (t.wrong || past == nil):
		past = t.record(base)
		past.set(&t.authority)
		t.checked, t.wrong = base, false
	case past == nil:
		return
	}
	switch {
	case !past.alive:
		c.world.Delete(t.entity)
		return
	case c.world.Alive(t.entity):
	case confirmed:
		t.entity, t.news = c.receiver.Respawn(t.remote), true
	default:
		t.entity = c.world.Spawn()
	}
	c.rounder.restore(t.entity, past)
}

// Spawn makes an entity that waits for the server's. A replay gets the same one back, unless it has a prototype.
func (c *Client) Spawn(proto *ecs.Prototype) ecs.Entity {
	// Before the clock is known the systems run outside any step. What they spawn then is deleted at the first.
	if c.frames == nil || c.clock.synced && !c.stepping {
		panic("predict: on a client, Spawn is only for shared systems that act on inputs or predicted entities")
	}
	t := c.unconfirmed(c.tick, c.spawns)
	if t == nil {
		t = c.newTrack(ecs.Entity{})
	}
	if proto == nil {
		c.world.Revive(t.entity)
	}
	if !c.world.Alive(t.entity) {
		c.world.Release(t.entity)
		t.entity = spawnFrom(c.world, proto)
		c.Observer.OnPredict(t.entity)
	}
	t.born, t.serial, t.unborn = c.tick, c.spawns, false
	c.spawns++
	c.predicted.Set(t.entity, schema.Predicted{Born: t.born, Serial: t.serial})
	return t.entity
}

func (c *Client) unconfirmed(born ecs.Tick, serial uint32) *track {
	for _, t := range c.tracks {
		if t.remote.IsZero() && t.born == born && t.serial == serial {
			return t
		}
	}
	return nil
}

func (c *Client) claim(remote ecs.Entity, p schema.Predicted) (ecs.Entity, bool) {
	t := c.unconfirmed(p.Born, p.Serial)
	if t == nil {
		return ecs.Entity{}, false
	}
	t.remote = remote
	return t.entity, true
}
