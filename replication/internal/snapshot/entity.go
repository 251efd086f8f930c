package snapshot

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Motion is all that the server touches when an entity only moves. It is one cache line.
//
// An entity's versions are the ticks of the changes that everyone may see.
type Motion struct {
	x, y    int64
	history history
	// version is the newest version, and previous the one before.
	version, previous ecs.Tick
	angle             uint16
	flags             entityFlags

	// These are the ticks of the last change to the pose, to its angle or rotation, and to a public field.
	poseChanged, angleChanged, fieldsChanged ecs.Tick
	// oldestBase is the tick of the spawn, or of the last change of placement. No delta crosses it.
	oldestBase ecs.Tick
	// touched is the last tick on which anything happened to the entity.
	touched ecs.Tick
}

type entityFlags uint16

const (
	networked    entityFlags = 1 << iota // it has had a transform, a networked component, a parent or a child
	hasTransform                         // it has a transform now, of either kind
	spatial                              // that is a 3D one, and the rest of it is in the entity's depth
	hasPrivate                           // an owner-only field has changed, so Detail.privateChanged is in use
	hasPerClient                         // it has had a component that differs by client
	hasEditLog                           // a field of it has had an edit log
	hasHadChild
	wasPublic // every view that covered its bucket could see its last version
	bundled   // it is in a bundle
	slow      // it has an interval, which is in its Detail
	deferred  // it is slow, and has public changes that wait for its turn

	// The rest describe the tick on which it was last touched.
	published  // it has been through publish
	candidate  // each client that covers its bucket must judge it
	firstChild // it has just had its first child
	shared     // its change is among the shared records
	released   // it is slow, and this is the turn for the changes that were held

	tickFlags = published | candidate | firstChild | shared | released
)

func (m *Motion) is(f entityFlags) bool { return m.flags&f != 0 }

func (m *Motion) set(f entityFlags, on bool) {
	m.flags &^= f
	if on {
		m.flags |= f
	}
}

// Networked reports whether clients may be sent the entity.
func (m *Motion) Networked() bool { return m.is(networked) }

// HasPerClientState reports whether the entity has had a component that differs by client.
func (m *Motion) HasPerClientState() bool { return m.is(hasPerClient) }

// NeedsTracking reports whether each client that sees the entity must keep a record of it, because
// what that client may be sent depends on when it came to see it.
func (m *Motion) NeedsTracking() bool { return m.is(hasPerClient | hasEditLog) }

// HasHadChild reports whether the entity is or was a parent.
func (m *Motion) HasHadChild() bool { return m.is(hasHadChild) }

// GotFirstChild reports whether the entity had its first child on this tick.
func (m *Motion) GotFirstChild(now ecs.Tick) bool { return m.touched == now && m.is(firstChild) }

// HasNews reports whether this tick has public changes of the entity for its clients: its own, or those of a slow entity whose turn it is.
func (m *Motion) HasNews(now ecs.Tick) bool {
	return m.version == now && !m.is(deferred) || m.touched == now && m.is(released)
}

// Shared reports whether the entity's news is among the shared records.
func (m *Motion) Shared() bool { return m.is(shared) }

// Version returns the tick of the last change that everyone may see.
func (m *Motion) Version() ecs.Tick { return m.version }

// OldestBase returns the tick of the spawn, or of the last change of parent or of its kind of transform. No delta crosses it.
func (m *Motion) OldestBase() ecs.Tick { return m.oldestBase }

// Touched returns the last tick on which anything happened to the entity.
func (m *Motion) Touched() ecs.Tick { return m.touched }

func (m *Motion) shape() protocol.Shape {
	switch {
	case m.is(spatial):
		return protocol.Spatial
	case m.is(hasTransform):
		return protocol.Flat
	}
	return protocol.Unplaced
}

// pose is for an entity that has no 3D transform. [Snapshot.pose] is for any.
func (m *Motion) pose() protocol.Pose { return protocol.Pose{X: m.x, Y: m.y, Turn: uint32(m.angle)} }

// startTick makes the tick flags describe a new tick.
func (m *Motion) startTick(now ecs.Tick) { m.touched, m.flags = now, m.flags&^tickFlags }

// addVersion makes now the newest version, unless it is already.
func (m *Motion) addVersion(now ecs.Tick) {
	if m.version != now {
		m.history.addVersion(now - m.version)
		m.version, m.previous = now, m.version
	}
}

// moveTo gives the entity another 2D pose in its newest version, which must be now.
func (m *Motion) moveTo(p protocol.Pose, now ecs.Tick) {
	dx, dy := p.X-m.x, p.Y-m.y
	m.history.addTravel(max(dx, -dx, dy, -dy))
	if uint16(p.Turn) != m.angle {
		m.angleChanged = now
	}
	m.x, m.y, m.angle, m.poseChanged = p.X, p.Y, uint16(p.Turn), now
}

// steadyTicks is the longest gap between the changes of an entity that counts as changing steadily.
const steadyTicks = 8

// RedundantSince returns the tick after which this tick's delta should carry all changes. An entity
// that changes steadily repeats its previous change, so that one lost packet doesn't stall it.
func (m *Motion) RedundantSince(now ecs.Tick) ecs.Tick {
	if now-m.previous <= steadyTicks && m.previous > m.oldestBase {
		return m.previous - 1
	}
	return m.previous
}

// RedundantSinceFor is RedundantSince for a client with one update in so many ticks. It repeats all of the update that held the previous change.
func (m *Motion) RedundantSinceFor(now, updateTicks ecs.Tick) ecs.Tick {
	since := m.RedundantSince(now)
	if since == m.previous {
		return since
	}
	return max(m.previous-min(m.previous, updateTicks), m.oldestBase)
}

// A Detail is the rest of what the server holds of an entity. It is two cache lines.
type Detail struct {
	identity

	values schema.Values
	born   ecs.Tick
	// privateChanged is the tick of the last change to an owner-only field.
	privateChanged ecs.Tick
	rare           *rareDetail
}

// identity is the cache line of a [Detail] that is enough for most full states.
type identity struct {
	prototype  *Prototype
	parent     ecs.Entity
	generation uint32 // zero while the slot is free
	cached     cachedEntries
}

// cachedEntries is the entries of an entity's public full state, ready to copy, if they are short.
type cachedEntries struct {
	len   uint8 // or notCached
	bytes [43]byte
}

const notCached = math.MaxUint8

// rareDetail is what few entities need.
type rareDetail struct {
	editLogs []editLog
	// hiddenChange is the tick of its last change while it had an edit log, and was not public.
	hiddenChange ecs.Tick
	pace         pace
	// perClient lists the components that differ by client, and that the entity has or had.
	perClient []*schema.Column
}

func (d *Detail) needRare() *rareDetail {
	if d.rare == nil {
		d.rare = &rareDetail{}
	}
	return d.rare
}

// Prototype returns the entity's baseline, which is never nil for one that is alive.
func (d *Detail) Prototype() *Prototype { return d.prototype }

// Parent returns the entity's parent, or zero.
func (d *Detail) Parent() ecs.Entity { return d.parent }

// Generation returns the entity's generation, or zero if its index is free.
func (d *Detail) Generation() uint32 { return d.generation }

// Size returns how many bytes the fields that differ from the prototype take.
func (d *Detail) Size() int { return d.values.Size() }

// Born returns the tick on which an entity last took or gave up this index.
func (d *Detail) Born() ecs.Tick { return d.born }

// PrivateChanged returns the tick of the last change to an owner-only field.
func (d *Detail) PrivateChanged() ecs.Tick { return d.privateChanged }

// Placement returns entity i's parent, and its kind of transform, as a full state gives them.
func (s *Snapshot) Placement(i uint32) protocol.Placement {
	shape, parent := s.motions[i].shape(), s.details[i].parent
	if parent.IsZero() {
		return protocol.RootPlacement(shape)
	}
	return protocol.ChildPlacement(shape, parent.Index())
}
