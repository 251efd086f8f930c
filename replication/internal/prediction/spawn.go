package prediction

import (
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A spawnID names a predicted spawn alike on both sides. It is kept in the entity's Predicted component.
//
// The serial counts the spawns that one player has made in the tick. A spawn that a command made is counted
// within that command instead, and is born at the command's tick, so that it has the same name if the command is late.
type spawnID struct {
	born   ecs.Tick
	serial uint32
}

const (
	// The low bits of a serial are the count, and a command's has its sequence number above them.
	countBits   = 12
	countMask   = 1<<countBits - 1
	byCommand   = 1 << 31
	foreignFlag = 1 << 30 // only on a client: the spawn is not this client's, so the server's will have another name
)

func spawnIDOf(mark schema.Predicted) spawnID { return spawnID{mark.Born, mark.Serial} }

func (id spawnID) mark() schema.Predicted { return schema.Predicted{Born: id.born, Serial: id.serial} }

func (id spawnID) foreign() bool { return id.serial&(byCommand|foreignFlag) == foreignFlag }

// A spawnKey is a spawnID in 32 bits, which is unique for some hours of play. It is never zero.
type spawnKey uint32

func (id spawnID) key() spawnKey {
	if id.serial&byCommand != 0 {
		return spawnKey(id.serial)
	}
	return spawnKey((uint32(id.born)<<countBits | (id.serial+1)&countMask) &^ byCommand)
}

// alias returns what a client sends in place of a spawn that the server has not yet named. No entity has index 0.
func (k spawnKey) alias() ecs.Entity { return ecs.EntityAt(0, uint32(k)) }

// keyOfAlias reports false for an entity that is no alias.
func keyOfAlias(e ecs.Entity) (spawnKey, bool) {
	return spawnKey(e.Generation()), e.Index() == 0 && !e.IsZero()
}

// A spawnNamer names one player's spawns. Both sides have one, and must call it alike.
type spawnNamer struct {
	inTick uint32
	// command is the one that a system is acting on, or nil.
	command *commandHead
}

// next names the next spawn. It reports false once a tick or a command has made more than a key can count.
func (n *spawnNamer) next(now ecs.Tick) (spawnID, bool) {
	if cmd := n.command; cmd != nil {
		cmd.spawns++
		return spawnID{cmd.tick, byCommand | cmd.sequence<<countBits | cmd.spawns&countMask}, cmd.spawns <= countMask
	}
	n.inTick++
	return spawnID{now, n.inTick - 1}, n.inTick <= countMask
}

// clientSpawns is a client's predicted spawns.
type clientSpawns struct {
	spawnNamer
	foreign uint32 // how many of this tick were not the client's own
	byID    map[spawnID]*track
	// anyWaits is set while a stand-in may be waiting, and arrivals then lists the entities that have entered in this tick.
	anyWaits bool
	arrivals []ecs.Entity
	// wait is what must happen before the server has the unconfirmed spawns that the event at hand names.
	wait driver.EventWait
}

func (s *clientSpawns) beginStep() { s.spawnNamer, s.foreign = spawnNamer{}, 0 }

func (s *clientSpawns) remember(t *track, id spawnID) {
	if s.byID == nil {
		s.byID = map[spawnID]*track{}
	}
	t.spawn, s.byID[id] = id, t
}

func (s *clientSpawns) forget(t *track) {
	if s.byID[t.spawn] == t {
		delete(s.byID, t.spawn)
	}
}

// Spawn makes an entity that waits for the server's. A replay gets the same handle back, with its local components.
func (c *Client) Spawn(by ecs.Entity, prototype *ecs.Prototype) ecs.Entity {
	// Before the clock is known, and while it waits, systems run outside any step. What they spawn then is soon deleted.
	if !c.enabled() || c.clock.synced && !c.journal.running {
		panic("predict: on a client, Spawn is only for shared systems, in a game that has inputs or commands")
	}
	id := c.nameSpawn(by)
	t := c.spawns.byID[id]
	if t == nil {
		t = c.tracks.add(c.world.Reserve())
		t.history.reset(&state{})
		t.countsFrom, t.rounded, t.exactPose, t.exactFields = c.tick, true, true, true
		c.spawns.remember(t, id)
		// One whose tick the server's state has passed waits for nothing, since its counterpart may be here already.
		if newest, _ := c.receiver.Newest(); id.foreign() && id.born > newest {
			t.standIn.waits, c.spawns.anyWaits = true, true
		}
		defer c.Observer.OnPredict(t.entity)
	} else {
		c.Observer.OnRespawn(t.entity)
	}
	t.lastChange = c.tick // even if it is deleted again in this tick, and so leaves no mark in its history
	if prototype != nil {
		seam.Of(c.world).ReviveFrom(t.entity, prototype)
	}
	c.revive(t, localComponents)
	c.predicted.Set(t.entity, id.mark())
	return t.entity
}

func (c *Client) nameSpawn(by ecs.Entity) spawnID {
	if c.clock.synced && c.owns(by) {
		if id, ok := c.spawns.next(c.tick); ok {
			return id
		}
	}
	c.spawns.foreign++
	return spawnID{max(c.Tick(), 1), foreignFlag | c.spawns.foreign}
}

// owns reports whether the server will take this client for an entity's owner.
func (c *Client) owns(e ecs.Entity) bool {
	if t := c.tracks.of(e); t != nil && !t.replicated {
		return c.world.Alive(e) && !t.spawn.foreign()
	}
	return c.world.Alive(e) && c.receiver.Owns(e)
}

func (c predictedSet) Claim(_ ecs.Entity, mark schema.Predicted, handle ecs.Entity) (ecs.Entity, bool) {
	t := c.tracks.of(handle)
	if t == nil {
		t = c.spawns.byID[spawnIDOf(mark)]
		// One that is bound to another entity only has the same name, as after a change of owner.
		if t != nil && !c.receiver.Remote(t.entity).IsZero() {
			t = nil
		}
	}
	if t == nil || t.replicated {
		return ecs.Entity{}, false
	}
	t.replicated, t.certain, t.owned = true, 0, true
	return t.entity, true
}

// awaitsName reports whether a track, which may be nil, is of one of the client's spawns that the server has yet to name.
func (c *Client) awaitsName(t *track) bool {
	return t != nil && !t.replicated && !t.spawn.foreign() && c.receiver.Remote(t.entity).IsZero()
}

// alignSpawns returns a component's predicted fields, with each spawn that awaits its name replaced by the server's entity in that
// place, if that one has not arrived. The two may be the same: a state can name a spawn before a report says whose it is.
func (c *Client) alignSpawns(column *schema.Column, predicted, server []byte) []byte {
	r := &c.recorder
	defer func() { r.reader.MapEntity = nil }()
	var named []ecs.Entity
	r.reader.MapEntity = func(e ecs.Entity) ecs.Entity {
		named = append(named, e)
		return e
	}
	if !r.decode(column, server, nil) {
		return predicted
	}
	r.reader.MapEntity = func(e ecs.Entity) ecs.Entity {
		if len(named) == 0 {
			return e
		}
		other := named[0]
		named = named[1:]
		absent := c.receiver.Version(other) == 0 && c.tracks.of(other) == nil && !c.receiver.Remote(other).IsZero()
		if absent && c.awaitsName(c.tracks.of(e)) {
			return other
		}
		return e
	}
	if !r.decode(column, predicted, nil) {
		return predicted
	}
	r.live.residuals = r.encode(r.live.residuals[:0], column, true)
	return slices.Clone(r.writer.Buf)
}

// remoteOrSpawn maps an entity that the client names to the server. An unconfirmed spawn goes by its alias.
func (c *Client) remoteOrSpawn(local ecs.Entity) ecs.Entity {
	remote := c.receiver.RemoteInMessage(local)
	if t := c.tracks.of(local); remote.IsZero() && t != nil && !t.spawn.foreign() {
		return t.spawn.key().alias()
	}
	return remote
}

// localOrSpawn is the reverse of remoteOrSpawn.
func (c *Client) localOrSpawn(remote ecs.Entity) ecs.Entity {
	key, isAlias := keyOfAlias(remote)
	if !isAlias {
		return c.receiver.LocalInMessage(remote)
	}
	if t := c.spawnWithKey(key); t != nil {
		return t.entity
	}
	return ecs.Entity{}
}

func (c *Client) spawnWithKey(key spawnKey) *track {
	for i := len(c.tracks.all) - 1; i >= 0; i-- {
		if t := c.tracks.all[i]; t.spawn.born != 0 && !t.spawn.foreign() && t.spawn.key() == key {
			return t
		}
	}
	return nil
}

// RemoteInEvent maps an entity that an event names to the server, and notes one that is an unconfirmed spawn.
func (c *Client) RemoteInEvent(local ecs.Entity) ecs.Entity {
	remote := c.remoteOrSpawn(local)
	if _, isAlias := keyOfAlias(remote); isAlias {
		id, wait := c.tracks.of(local).spawn, &c.spawns.wait
		wait.Tick = max(wait.Tick, id.born)
		if id.serial&byCommand != 0 {
			wait.Commands = max(wait.Commands, c.commands.issuedBy(id.born))
		}
	}
	return remote
}

// EventWaitsFor returns what must happen on the server before it raises the event that was just encoded.
func (c *Client) EventWaitsFor() (wait driver.EventWait) {
	wait, c.spawns.wait = c.spawns.wait, driver.EventWait{}
	return wait
}

// serverSpawns is the spawns that the server has lately made for one player.
type serverSpawns struct {
	spawnNamer
	byKey   map[spawnKey]madeSpawn
	pruneAt int
}

type madeSpawn struct {
	entity ecs.Entity
	tick   ecs.Tick
}

// maxSpawnAge is when a spawn is forgotten even if it lives: long after its client has it, and long before its key comes round again.
const maxSpawnAge = 1 << 16

// Spawn makes a predicted entity that belongs to by's owner, if it has one. The prototype may be nil.
func (s *Server) Spawn(by ecs.Entity, prototype *ecs.Prototype) ecs.Entity {
	p, now := s.ownerOf(by), s.world.Tick()
	id, named := spawnID{born: now}, false
	if p != nil {
		id, named = p.spawns.next(now)
	}
	var e ecs.Entity
	if prototype != nil {
		e = s.world.SpawnFrom(prototype)
	} else {
		e = s.world.Spawn()
	}
	if p != nil {
		p.view.Own(e, true)
	}
	if named {
		p.rememberSpawn(id.key(), e)
	}
	ecs.StoreOf[schema.Predicted](s.world).Set(e, id.mark())
	return e
}

func (p *Player) rememberSpawn(key spawnKey, e ecs.Entity) {
	s, w := &p.spawns, p.server.world
	if s.byKey == nil {
		s.byKey = map[spawnKey]madeSpawn{}
	}
	if len(s.byKey) >= s.pruneAt {
		maps.DeleteFunc(s.byKey, func(_ spawnKey, made madeSpawn) bool {
			age := w.Tick() - made.tick
			return age > maxSpawnAge || age > 2*p.server.window && !w.Alive(made.entity)
		})
		s.pruneAt = 2*len(s.byKey) + minWindow
	}
	s.byKey[key] = madeSpawn{e, w.Tick()}
}

// Resolve returns the entity that one from this client's message stands for. An alias of a spawn that was never made is zero.
func (p *Player) Resolve(e ecs.Entity) ecs.Entity {
	if key, isAlias := keyOfAlias(e); isAlias {
		return p.spawns.byKey[key].entity
	}
	return e
}
