package prediction

import (
	"cmp"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/transform"
)

// reconcile compares the server's newest certain state of each predicted entity with what was predicted for that
// tick. If any differs, it goes back to there and runs the shared systems again. It then lets go of what is confirmed.
func (c *Client) reconcile() {
	c.journal.head = c.tick + 1
	c.trackMarked()
	newest, _ := c.receiver.Newest()
	// A client that is further ahead than it remembers can only take the server's state as it comes.
	from := min(newest, c.tick)
	pastMemory := from < c.oldestTick()
	if pastMemory {
		from = c.tick
	}

	replay := c.mustReplay
	c.mustReplay, c.mispredictions = false, c.mispredictions[:0]
	if late := c.commands.undoFrom; late != 0 {
		from, replay, c.commands.undoFrom = min(from, max(late-1, c.oldestTick())), true, 0
	}
	c.retireStandIns(newest)
	for _, t := range c.tracks.all {
		c.refresh(t)
		if pastMemory && t.unchecked && t.certain != 0 {
			t.certain, t.countsFrom = c.tick, c.tick+1
		}
		// A state that is older than the inputs, such as a large one that took long to come, must wait for a newer word.
		if t.unchecked && t.certain != 0 && t.certain >= c.oldestTick() {
			c.check(t)
		}
		if t.wrong {
			from, replay = min(from, t.correctedFrom()), true
		}
	}
	if replay {
		c.replayFrom(from)
	}
	c.announce()
	c.releaseConfirmed()
	c.reportMispredictions()
}

// trackMarked gives a track to each entity that has come to have the Predicted component. Its inputs are replayed at once.
func (c *Client) trackMarked() {
	for e := range c.predicted.All() {
		if c.tracks.of(e) != nil || c.receiver.Version(e) == 0 {
			continue
		}
		said := c.receiver.Authority(e)
		if !said.Marked {
			continue
		}
		t := c.trackReplicated(e)
		t.touched, t.outOfStep, c.mustReplay = true, false, true
		t.unchecked = t.version > c.tick
		if id := spawnIDOf(said.Mark); id.born > c.oldestTick() {
			// A replay that makes this spawn must find that it has come already.
			c.spawns.remember(t, id)
			t.history.reset(&state{})
			t.history.set(min(id.born, c.tick), &t.coarse) // after an outage, the client may be behind its newest state
		}
	}
}

// refresh takes in the server's news of an entity.
func (c *Client) refresh(t *track) {
	if t.revivedForEvent {
		t.revivedForEvent = false
		c.world.Delete(t.entity)
	}
	if t.replicated && c.receiver.Version(t.entity) != t.version {
		c.readAuthority(t)
	}
	if t.replicated && t.reportedVersion <= t.version && t.reported > t.certain {
		t.certain, t.unchecked = t.reported, true
	}
}

// check compares the server's state of an entity with what was predicted for that tick.
func (c *Client) check(t *track) {
	// A state that the client has yet to reach must be compared again, since the steps up to it may change the entity.
	t.unchecked = t.certain > c.tick
	tick := min(t.certain, c.tick)
	d := c.compare(t, t.history.at(tick), c.authorityOf(t))
	t.wrong, t.unchecked = d.needsReplay, t.unchecked || d.undecided
	t.misplaced = t.misplaced && t.wrong
	if t.certain >= t.countsFrom && t.certain <= c.tick {
		if d.isMisprediction && !t.outOfStep {
			c.mispredictions = append(c.mispredictions, c.describe(t, tick, d))
			c.backdate(t)
		}
		t.outOfStep = false
	}
	if !t.wrong && t.precise() {
		t.exactFields, t.exactPose = true, t.exactPose || t.moved
	}
}

// backdate finds out whether a mispredicted entity was wrong before its certain tick. The server has had the
// same state since its version, so a replay from there also undoes what the mistake did to other entities.
func (c *Client) backdate(t *track) {
	if !t.replicated {
		return
	}
	server := c.authorityOf(t)
	for tick := t.certain; tick > max(t.version, t.countsFrom, c.oldestTick()); tick-- {
		if !c.compare(t, t.history.at(tick-1), server).isMisprediction {
			return
		}
		t.wrongSince = tick - 1
	}
}

// correctedFrom returns the first tick on which a replay holds an entity to the server's state. Its certain tick is the last.
func (t *track) correctedFrom() ecs.Tick { return cmp.Or(t.wrongSince, t.certain) }

// authorityOf returns the server's state at the track's certain tick. It is valid until the next call.
func (c *Client) authorityOf(t *track) *state {
	if t.marked || !t.precise() || !t.coarse.alive {
		return &t.coarse
	}
	s := &c.authority
	s.set(&t.coarse)
	s.residuals = append(s.residuals, c.ownResiduals(t)...)
	s.transform = t.residuals.pose.apply(t.coarse.transform.shape, t.pose, c.recorder.columns.Wire.PositionStep)
	return s
}

// replayFrom puts every predicted entity back as it was at the end of a tick, and takes the steps since again.
// As each entity's certain tick comes round, it is given the server's state if it differs from that.
func (c *Client) replayFrom(from ecs.Tick) {
	head := c.tick
	c.Observer.BeforeCorrection(c.now)
	c.tick, c.replaying = from, true
	for _, t := range c.tracks.all {
		t.history.truncate(from)
		t.lastChange = min(t.lastChange, from)
		if t.wrong && (t.correctedFrom() <= from || from == head) {
			c.takeAuthority(t)
		}
	}
	c.restore(c.tracks.all)
	for c.tick < head {
		c.step(ecs.Shared)
		c.Stats.ReplayedTicks++
		c.correctAt(head)
	}
	for _, t := range c.tracks.all {
		t.wrongSince = 0
	}
	c.receiver.WriteDeferred()
	c.replaying = false
	c.Observer.AfterCorrection(c.now)
}

// correctAt gives the server's state to each entity that is known at the tick that was just replayed, and differs.
func (c *Client) correctAt(head ecs.Tick) {
	c.restoring = c.restoring[:0]
	for _, t := range c.tracks.all {
		if t.awaitsParent && t.replicated && c.tick > t.certain {
			// Its parent's state is of a later tick than its own, and may bring both back now.
			c.takeAuthority(t)
			t.outOfStep = true
			c.restoring = append(c.restoring, t)
		}
		if c.tick < min(t.correctedFrom(), head) || c.tick > t.certain {
			continue
		}
		t.wrong = false
		d := c.compare(t, t.history.at(c.tick), c.authorityOf(t))
		t.unchecked = t.unchecked || d.undecided
		if d.needsReplay {
			c.takeAuthority(t)
			c.restoring = append(c.restoring, t)
		}
	}
	if len(c.restoring) > 0 {
		c.restore(c.restoring)
	}
}

// takeAuthority makes the server's state the newest in an entity's history.
func (c *Client) takeAuthority(t *track) {
	t.history.set(c.tick, c.authorityOf(t))
	t.wrong, t.exactPose, t.exactFields = false, t.precise(), t.precise()
	t.outOfStep = t.certain > c.tick
	t.startAt(c.tick)
}

// restore makes each of the entities as the newest state in its history says.
func (c *Client) restore(tracks []*track) {
	c.reviveParentsFirst(tracks)
	c.restoreParents(tracks)
	for _, t := range tracks {
		if s := &t.history.newest().state; s.alive && c.world.Alive(t.entity) {
			c.recorder.restore(t.entity, s)
		}
	}
	// Deletions come last, when those that are to outlive their parents have moved.
	for _, t := range tracks {
		if !t.history.newest().state.alive {
			c.rescueChildren(t)
			c.world.Delete(t.entity)
		}
	}
	c.receiver.WriteDeferred()

	// What could not be restored, and what went with a parent, is recorded as it really is.
	c.readJournal()
	for _, t := range c.tracks.all {
		if !t.touched {
			continue
		}
		if s := &t.history.newest().state; s.alive != c.world.Alive(t.entity) || s.parent != c.world.Parent(t.entity) {
			c.record(t)
			t.misplaced = true
		}
		t.touched = false
	}
}

// rescueChildren moves out from under a spawn that is being undone the entities that have since been put in it, and that
// nothing has deleted. Each stays where it stands, until the server's word of it or until the spawn is made again.
func (c *Client) rescueChildren(spawn *track) {
	if spawn.spawn.born == 0 {
		return
	}
	for e := range c.world.Children(spawn.entity) {
		switch t := c.tracks.of(e); {
		case t == nil && c.receiver.Version(e) == 0:
			continue // it is the client's own, and is stashed with the spawn
		case t == nil:
			c.receiver.AwaitParent(e)
		case !t.history.newest().state.alive:
			c.rescueChildren(t) // it goes too, and may be another such spawn
			continue
		default:
			t.touched = true
		}
		transform.Detach(c.recorder.world, e)
	}
}

// restoreParents gives the entities their parents. One move may have to wait for another, so it goes round
// for as long as any succeeds. An entity whose parent has gone stays where it is, until the server's word of it.
func (c *Client) restoreParents(tracks []*track) {
	for progress, waiting := true, true; progress && waiting; {
		progress, waiting = false, false
		for _, t := range tracks {
			s := &t.history.newest().state
			if !s.alive || !c.world.Alive(t.entity) || c.world.Parent(t.entity) == s.parent {
				continue
			}
			t.touched = true
			moved := c.recorder.setParent(t.entity, s.parent)
			progress, waiting = progress || moved, waiting || !moved
		}
		if waiting {
			wrote := c.receiver.WriteDeferred()
			progress = progress || wrote
		}
	}
}

// announce tells the game of the server's changes to the predicted entities that are alive.
func (c *Client) announce() {
	for i := 0; i < len(c.tracks.all); i++ { //nolint:intrange // a handler may delete an entity, which adds a track
		if t := c.tracks.all[i]; t.unannounced && c.world.Alive(t.entity) {
			t.unannounced = false
			c.receiver.Announce(t.entity)
		}
	}
}

// releaseConfirmed lets go of each entity whose last change the server's state has passed.
func (c *Client) releaseConfirmed() {
	released := false
	for _, t := range c.tracks.all {
		if t.certain == 0 || t.certain < t.lastChange || t.unchecked {
			continue
		}
		if t.replicated && !c.world.Alive(t.entity) && c.isPredictedGone(t.coarse.parent) {
			continue
		}
		if t.manualChanged && t.replicated && c.world.Alive(t.entity) {
			t.manualChanged = false
			c.receiver.WriteManualStates(t.entity)
		}
		if !t.marked {
			c.release(t)
			released = true
		}
	}
	if released {
		c.tracks.compact()
		c.receiver.WriteDeferred()
	}
}

// release ends an entity's prediction, and leaves it as the server has it.
func (c *Client) release(t *track) {
	e := t.entity
	if t.replicated {
		if !c.world.Alive(e) {
			c.revive(t, everyComponent)
		}
		// If the world has no place for it under its parent, the receiver writes it once there is one.
		placed := c.world.Parent(e) == t.coarse.parent || c.recorder.setParent(e, t.coarse.parent)
		if placed {
			c.recorder.restore(e, &t.coarse)
		}
		c.receiver.StopPredicting(e)
	} else {
		c.rescueChildren(t)
		c.world.Delete(e)
		c.dropStash(t)
		c.receiver.ReleaseSpawn(e)
	}
	c.spawns.forget(t)
	c.tracks.remove(t)
	c.Observer.OnRelease(e)
}
