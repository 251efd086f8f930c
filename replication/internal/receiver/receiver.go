// Package receiver is the client's end of replication: it applies packets, maps entities, and writes the world.
//
// The client keeps a ghost of each entity that it is sent: the server's last word on it, as encoded
// fields. The ghosts have a hierarchy of their own, which is the server's. A record changes the ghost first,
// and what differs is then written to the world, unless prediction has taken the entity over.
//
//	receiver.go    which packets are taken, and the acknowledgement
//	apply.go       each kind of record changes a ghost
//	reparent.go    a large entity changes its parent, perhaps while it is on its way
//	fragments.go   large records are put together
//	bundles.go     the cache from which many entities enter or leave at once
//	intervals.go   how often the server sends each entity
//	prefetch.go    what a packet will touch is loaded ahead
//	world.go       a ghost's changes reach the world: this is what calls HandleState
//	leave.go       entities are taken out of the world
//	handles.go     the server's entities are mapped to the client's
//	predicted.go   the entities that prediction has taken over
//	checkpoint.go  all ghosts are saved and loaded, for replays
//	reset.go       the server is forgotten, for a client that connects again
package receiver

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/debug"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

const (
	// MaxEntities bounds the entities that a client holds or has references to.
	MaxEntities = 1 << 22
	// MaxBytes bounds the encoded fields of all that a client holds, each instance of a prototype counted in full.
	MaxBytes = 512 << 20
)

var errTooMuch = protocol.Malformed("more than MaxReplicaEntities or MaxReplicaBytes")

// Events raises the public events of package replication.
type Events interface {
	Entered(e ecs.Entity, spawned bool)
	Left(e ecs.Entity, deleted bool)
	ViewComplete()
	// HearsLeft reports whether Left has any handler.
	HearsLeft() bool
}

// A Receiver turns state packets into a world. replication.Replica describes the methods that it passes on.
type Receiver struct {
	world       *ecs.World
	schema      *schema.Schema // the server's, in whose terms the ghosts are kept
	columns     *schema.Columns
	transforms  *ecs.Store[ecs.Transform]
	transforms3 *ecs.Store[ecs.Transform3]
	events      Events
	// maxEntities is MaxEntities, except in tests.
	maxEntities int

	ghosts     ghosts
	prototypes []*schema.Prototype // by id; nil where one has not come
	handles    handles
	assemblies []assembly         // by transfer slot; made on first use
	bundles    [][]byte           // the members of each, by slot
	orphans    map[uint32]*orphan // by the server's index
	predicted  predictedSet
	intervals  intervals
	// deferred lists the ghosts that wait for a place in the world. Some may have got one, or left.
	deferred []ghostID
	// dying lists the ghosts that were deleted, and are kept for the events of their tick, if keepsDying is set.
	dying      []*ghost
	keepsDying bool
	// retained lists, in order of tick, the ghosts that are kept for events which have yet to come.
	retained []retention

	ack      protocol.Ack
	started  bool     // a packet of this epoch has been taken
	tick     ecs.Tick // of the newest packet
	complete bool

	// Scratch space.
	reader wire.Reader
	// next is the fields that the record at hand gives its entity, and affected the components that it speaks of.
	next     schema.Values
	affected []*schema.Component
	present  []*schema.Column
	applied  []appliedState
	changed  []int
	edited   []byte
}

// New returns a receiver that writes to the columns' world.
func New(columns *schema.Columns, events Events) *Receiver {
	r := &Receiver{
		world: columns.World, schema: columns.Schema, columns: columns, events: events, maxEntities: MaxEntities,
		transforms: ecs.StoreOf[ecs.Transform](columns.World), transforms3: ecs.StoreOf[ecs.Transform3](columns.World),
		prototypes: []*schema.Prototype{{}},
		handles:    handles{referenced: map[ecs.Entity]ecs.Entity{}, reserved: map[ecs.Entity]ecs.Entity{}},
	}
	r.ghosts.byIndex.Salt = rand.Uint32()
	r.reader.MapEntity = r.Local
	return r
}

// Columns returns the networked components of the receiver's world.
func (r *Receiver) Columns() *schema.Columns { return r.columns }

// Adapt has the receiver take the state of another build, or of its own if the adapter is nil. It must hold no entity.
func (r *Receiver) Adapt(a *schema.Adapter) {
	r.columns.Adapt(a)
	r.schema = r.columns.Wire
	seam.Set(&r.reader, seam.Codec{NilIsZero: a != nil})
}

// Apply takes one state packet, unless it is older than the last or of another epoch.
func (r *Receiver) Apply(packet []byte) error {
	header, records, err := protocol.ParsePacket(packet)
	if err != nil {
		return fmt.Errorf("replication: %w", err)
	}
	if r.ack.Resync && header.Epoch == r.ack.Epoch.Next() {
		r.startEpoch(header.Epoch)
	}
	if r.ack.Resync || header.Epoch != r.ack.Epoch || !r.isNewest(header) {
		return nil
	}

	if header.Tick == r.tick {
		r.predicted.noteLate(header.Tick)
	}
	r.tick = header.Tick
	in := protocol.NewReader(records, header.Stamp)
	if err := r.applyRecords(&in); err != nil {
		r.Resync()
		return fmt.Errorf("replication: the packet of tick %d: %w", header.Tick, err)
	}
	r.WriteDeferred()
	r.acknowledge(header.Sequence)
	r.sweepHandles()
	if debug.Enabled {
		r.check()
	}

	wasComplete := r.complete
	r.complete = !header.Streaming
	if r.complete && !wasComplete {
		r.events.ViewComplete()
	}
	return nil
}

// Skip is Apply for a packet without its records.
func (r *Receiver) Skip(packet []byte) error {
	return r.Apply(packet[:min(len(packet), protocol.HeaderLen)])
}

// isNewest reports whether a packet is later than all that were taken. The server
// relies on no other being taken, to know that what was not acknowledged is lost for good.
func (r *Receiver) isNewest(h protocol.Header) bool {
	return !r.started || h.Tick > r.tick || h.Tick == r.tick && int16(h.Sequence-r.ack.Sequence) > 0
}

// acknowledge adds a packet to the acknowledgement.
func (r *Receiver) acknowledge(sequence uint16) {
	if r.started {
		gap := sequence - r.ack.Sequence
		r.ack.Earlier = r.ack.Earlier<<gap | 1<<(gap-1)
	}
	r.started, r.ack.Sequence = true, sequence
}

// Took reports whether so many packets in a row were all taken, from the one with a sequence number. It knows only of the last 65.
func (r *Receiver) Took(first, packets uint16) bool {
	for n := range packets {
		age := r.ack.Sequence - (first + n)
		if !r.started || age != 0 && r.ack.Earlier>>(age-1)&1 == 0 {
			return false
		}
	}
	return true
}

// AppendAck appends the acknowledgement, or nothing if there is nothing to say yet.
func (r *Receiver) AppendAck(dst []byte) []byte {
	if !r.started && !r.ack.Resync {
		return dst
	}
	return r.ack.Append(dst)
}

// Resync asks the server to start again. No packet is taken until it does.
func (r *Receiver) Resync() { r.ack.Resync, r.complete = true, false }

// startEpoch drops all entities, prototypes, bundles and fragments.
func (r *Receiver) startEpoch(epoch protocol.Epoch) {
	r.ack, r.started, r.assemblies, r.bundles, r.orphans = protocol.Ack{Epoch: epoch}, false, nil, nil, nil
	r.ReleaseRetained(math.MaxUint32, 0)
	r.FinishDeletions()
	for _, index := range r.ghosts.indices() {
		if g := r.ghosts.at(index); g != nil {
			r.leave(g, false)
		}
	}
	r.prototypes, r.ghosts.bytes = []*schema.Prototype{r.prototypes[0]}, 0
}

// Newest names the last packet that was taken. The tick is zero before the first.
func (r *Receiver) Newest() (tick ecs.Tick, sequence uint16) { return r.tick, r.ack.Sequence }

// TickOf returns the tick that a state packet describes, or zero if its header is malformed.
func (r *Receiver) TickOf(packet []byte) ecs.Tick {
	header, _, _ := protocol.ParsePacket(packet)
	return header.Tick
}

// Complete reports whether the view has arrived in full.
func (r *Receiver) Complete() bool { return r.complete }

// Version returns the version of e's ghost, or zero if it has none.
func (r *Receiver) Version(e ecs.Entity) ecs.Tick {
	if g := r.ghostOf(e); g != nil {
		return g.version
	}
	return 0
}

// Owns reports whether the world has e's owner-only fields.
func (r *Receiver) Owns(e ecs.Entity) bool {
	g := r.ghostOf(e)
	return g != nil && g.is(private) && (!g.is(unwritten) || g.is(predicted))
}

// Received returns the client's handle for one of the server's entities, and the fields
// that the server last sent of it. It reports false if the entity is not here.
func (r *Receiver) Received(remote ecs.Entity) (local ecs.Entity, state schema.State, ok bool) {
	g := r.ghosts.of(remote)
	if g == nil {
		return local, state, false
	}
	return g.local, r.stateOf(g), true
}

// Remotes returns the server's names for the entities that are here, in order of index.
func (r *Receiver) Remotes() []ecs.Entity {
	var remotes []ecs.Entity
	for _, index := range r.ghosts.indices() {
		remotes = append(remotes, r.ghosts.at(index).remote)
	}
	return remotes
}

// Len returns how many entities are here.
func (r *Receiver) Len() int { return r.ghosts.byIndex.Len() }

// stateOf returns the fields that the server last sent of a ghost.
func (r *Receiver) stateOf(g *ghost) schema.State { return r.stateWith(g, r.ghosts.valuesOf(g)) }

// stateWith returns the state that a ghost would have with other values of its own.
func (r *Receiver) stateWith(g *ghost, own *schema.Values) schema.State {
	return schema.State{Own: own, Prototype: r.prototypes[g.prototype], Schema: r.schema}
}

// prototype returns the prototype with an id from the wire, or nil if it has not come.
func (r *Receiver) prototype(id uint32) *schema.Prototype {
	if uint64(id) >= uint64(len(r.prototypes)) {
		return nil
	}
	return r.prototypes[id]
}
