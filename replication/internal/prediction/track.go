package prediction

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A track is one predicted entity: what the client made of it on each tick, and what the server says.
//
// An entity gets a track when a shared system changes, deletes or spawns it, and loses it once the server's
// state has passed its last change. One that has the Predicted component has a track for as long as it has that.
type track struct {
	// entity is suspended, and not alive, while it is predicted to be deleted or not yet spawned.
	entity ecs.Entity
	// replicated is set once the receiver has a ghost of it. Until then it is a spawn that waits for the server's.
	replicated bool
	// spawn names the spawn that made it. It is zero for an entity that was not born in a predicted tick.
	spawn spawnID
	// standIn is zero unless that spawn is not the client's own.
	standIn standIn
	// stash holds its components while it is suspended. It is nil while it is alive.
	stash *stash
	// revivedForEvent is set while it is alive only because an event names it.
	revivedForEvent bool

	history history
	// lastChange is the last tick on which it changed. The server has yet to confirm that while it is later than certain.
	lastChange ecs.Tick
	// touched is set when anything has written to it since it was last recorded, and touchedManual if that was to a manual state.
	touched, touchedManual bool
	// manualChanged is set while its manual states may differ from the server's.
	manualChanged bool

	authority
	// unchecked is set when the authority has yet to be compared with the history.
	unchecked bool
	// wrong is set between a comparison that failed and its replay.
	wrong bool
	// wrongSince is then the first tick that is known to be wrong, if that is before the certain one. Otherwise it is zero.
	wrongSince ecs.Tick
	// misplaced is set from when the world had no place for a state of it, until a comparison passes. The client asks about it meanwhile.
	misplaced bool
	// awaitsParent is set while it is suspended only because its parent is.
	awaitsParent bool
	// unannounced is set while the game has yet to hear of the server's changes.
	unannounced bool
	// countsFrom is the first tick that was really predicted. A difference before it is the server's news, and no misprediction.
	countsFrom ecs.Tick
	// outOfStep is set if its prediction started from the state of another tick, so that its first difference is no
	// misprediction either. It was first changed some steps after that tick, or the client had fallen behind the server.
	outOfStep bool

	// moved is set once its transform has changed. Until then it need not be known past the position step.
	moved bool
	// changed says which of its parts prediction has changed.
	changed Parts
	// These say whether its transform, and its quantised fields, stem from values that were known exactly.
	exactPose, exactFields bool
	// startedAt is the last tick on which it had the server's values.
	startedAt ecs.Tick
	// wasSpatial is set if it has had a Transform3 since then.
	wasSpatial bool
	// rounded is set if the server rounds it at the end of each tick, as it does each entity that has Predicted.
	rounded bool
}

// An authority is the server's word on a predicted entity.
type authority struct {
	// coarse is the state as the wire has it, at the ghost's version.
	coarse  state
	pose    protocol.Pose
	version ecs.Tick
	// marked is set if the entity has the Predicted component, which carries the rest of its position.
	marked bool
	owned  bool
	// certain is the newest tick at which the server is known to have had that state. It is zero while nothing is known.
	certain ecs.Tick

	// The last report said that the entity's version was reportedVersion at the tick reported, and gave these residuals.
	reported, reportedVersion ecs.Tick
	residuals                 residuals
}

// precise reports whether the state at the certain tick is known past the precision of the wire.
func (a *authority) precise() bool {
	return a.marked || a.reported == a.certain && a.reportedVersion <= a.version
}

// tracks is all of a client's tracks.
type tracks struct {
	all      []*track // in the order in which they began
	byEntity map[ecs.Entity]*track
	spare    []*track
}

const (
	// maxSpareTracks bounds the tracks whose memory is kept for the next.
	maxSpareTracks = 64
	// maxScannedTracks is the number of tracks up to which reading the list is faster than asking the map.
	maxScannedTracks = 8
)

func newTracks() tracks { return tracks{byEntity: map[ecs.Entity]*track{}} }

// of returns an entity's track, or nil.
func (ts *tracks) of(e ecs.Entity) *track {
	if len(ts.all) > maxScannedTracks || e.IsZero() {
		return ts.byEntity[e]
	}
	for _, t := range ts.all {
		if t.entity == e {
			return t
		}
	}
	return nil
}

func (ts *tracks) add(e ecs.Entity) *track {
	var t *track
	if last := len(ts.spare) - 1; last >= 0 {
		t, ts.spare = ts.spare[last], ts.spare[:last]
		*t = track{history: t.history, authority: authority{coarse: t.coarse}}
	} else {
		t = &track{}
	}
	t.entity = e
	t.coarse.set(&state{})
	ts.all, ts.byEntity[e] = append(ts.all, t), t
	return t
}

// remove forgets a track. It stays in the list, with no entity, until compact.
func (ts *tracks) remove(t *track) {
	delete(ts.byEntity, t.entity)
	t.entity, t.stash = ecs.Entity{}, nil
}

func (ts *tracks) compact() {
	ts.all = slices.DeleteFunc(ts.all, func(t *track) bool {
		if t.entity.IsZero() && len(ts.spare) < maxSpareTracks {
			ts.spare = append(ts.spare, t)
		}
		return t.entity.IsZero()
	})
}

// trackReplicated starts to predict a replicated entity. Up to now it has been as its ghost is.
func (c *Client) trackReplicated(e ecs.Entity) *track {
	t := c.tracks.add(e)
	t.replicated, t.countsFrom, t.owned = true, c.journal.head, c.receiver.Owns(e)
	c.receiver.StartPredicting(e)
	c.readAuthority(t)
	t.history.reset(&t.coarse)
	// A client that has fallen behind steps a state that it has yet to reach, and must compare it again once it has.
	t.unchecked = t.version >= c.journal.head
	// A replay takes a ghost for the state of its own tick, but one that is sent at a lower rate may be of an earlier one.
	mayLag := c.replaying && t.version < c.journal.head-1 && c.receiver.Interval(e) > 1
	t.outOfStep = t.unchecked || mayLag || t.version > c.newestAtStep || c.receiver.CameLate(t.version)
	t.startAt(c.tick)
	t.unannounced, t.exactPose, t.exactFields = false, t.marked, t.marked
	c.Observer.OnPredict(e)
	return t
}

// startAt notes that the entity has the server's values on a tick.
func (t *track) startAt(tick ecs.Tick) {
	t.startedAt, t.wasSpatial = tick, t.coarse.transform.shape == protocol.Spatial
}

// readAuthority decodes a track's ghost, and returns its Predicted component, or zero.
func (c *Client) readAuthority(t *track) schema.Predicted {
	said := c.receiver.Authority(t.entity)
	c.recorder.captureAuthority(&t.coarse, said)
	t.pose, t.marked, t.version = said.Pose, said.Marked, c.receiver.Version(t.entity)
	t.certain, t.unchecked, t.unannounced = t.version, true, true
	// A new owner is sent fields that it could not have predicted.
	if owned := c.receiver.Owns(t.entity); owned != t.owned {
		t.owned, t.countsFrom = owned, max(t.countsFrom, t.version+1)
	}
	if t.marked {
		t.rounded = true
	}
	return said.Mark
}

// record adds an entity's present state to its history, if it has changed.
func (c *Client) record(t *track) {
	c.recorder.capture(&c.live, t.entity)
	if last := &t.history.newest().state; !c.live.identical(last) {
		moved := !c.live.transform.same(&last.transform)
		t.moved, t.wasSpatial = t.moved || moved, t.wasSpatial || c.live.transform.shape == protocol.Spatial
		if moved || c.live.parent != last.parent {
			t.changed |= TransformPart
		}
		if t.changed&LerpPart == 0 && c.recorder.differInLerp(&c.live, last) {
			t.changed |= LerpPart
		}
		t.history.set(c.tick, &c.live)
		t.lastChange = c.tick
	}
	if t.touchedManual {
		t.manualChanged, t.lastChange = true, c.tick
	}
	t.touched, t.touchedManual = false, false
}

// predictedSet is the client's [receiver.Predictor].
type predictedSet struct{ *Client }

func (c predictedSet) OnLeave(e ecs.Entity, revive bool) {
	t := c.tracks.of(e)
	if revive && !c.world.Alive(e) {
		c.revive(t, everyComponent)
	}
	c.dropStash(t)
	c.spawns.forget(t)
	c.tracks.remove(t)
	c.tracks.compact()
	c.Observer.OnRelease(e)
}

func (c predictedSet) OnNamedDying(e ecs.Entity) {
	if !c.world.Alive(e) {
		t := c.tracks.of(e)
		c.revive(t, everyComponent)
		t.revivedForEvent = true
	}
}

func (c predictedSet) OnOrphaned(e ecs.Entity) {
	c.tracks.of(e).touched, c.mustReplay = true, true
}

func (c predictedSet) OnRemapped(e ecs.Entity) { c.tracks.of(e).version = 0 }
