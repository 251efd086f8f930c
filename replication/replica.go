package replication

import (
	"fmt"
	"math/rand/v2"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
)

// A Replica turns state packets into a world. It belongs to that world's goroutine.
//
// The world may hold entities and components of the client's own beside the
// replicated ones. A replicated entity's handle is good while the entity is in
// view, and for as long as any replicated field refers to it.
type Replica struct {
	schema     *Schema
	world      *ecs.World
	bus        *events.Bus
	transforms *ecs.Store[ecs.Transform]
	columns    []column

	copies     copies
	prototypes []*prototype // by id; nil where it has not come
	handles    handles
	pieces     []assembly // by transfer slot
	keeper     keeper

	ack      ack
	started  bool     // a packet of this epoch has been taken
	tick     ecs.Tick // of the newest packet
	complete bool

	// Scratch space.
	reader   wire.Reader
	next     fields
	affected []*componentType
	applied  []appliedState
	changed  []int
	edited   []byte
	moving   []uint32
	movers   []*replicated
}

// NewReplica makes a world the client's end of a [Source] with an equal schema.
func NewReplica(w *ecs.World, schema *Schema) (*Replica, error) {
	columns, err := schema.bind(w)
	if err != nil {
		return nil, err
	}
	r := &Replica{
		schema: schema, world: w, bus: events.BusOf(w),
		transforms: ecs.StoreOf[ecs.Transform](w),
		columns:    columns,
		prototypes: []*prototype{{}},
		handles:    handles{referenced: map[ecs.Entity]ecs.Entity{}, reserved: map[ecs.Entity]ecs.Entity{}},
	}
	r.copies.byIndex.salt = rand.Uint32()
	r.reader.MapEntity = r.Local
	r.keeper.attach(r)
	return r, nil
}

// Apply takes one state packet, and raises the events that follow from it.
// Packets may be lost, repeated or reordered.
//
// After an error the replica asks for a resync in its acknowledgements, and
// takes no more packets until the server grants it. Nothing else is needed.
func (r *Replica) Apply(packet []byte) error {
	c := cursor{rest: packet}
	head, sequence, tick := byte(c.fixed(1)), uint16(c.fixed(2)), ecs.Tick(c.fixed(4))
	at := stamp{tick, int(head&widthMask) + 1}
	if c.failed || at.width > maxIndexWidth || tick == 0 {
		return fmt.Errorf("replication: %w packet header", ErrMalformed)
	}
	if epoch := head >> epochShift; r.ack.resync && epoch == (r.ack.epoch+1)&epochMask {
		r.startEpoch(epoch)
	} else if r.ack.resync || epoch != r.ack.epoch {
		return nil
	}
	if r.started && (tick < r.tick || tick == r.tick && int16(sequence-r.ack.sequence) <= 0) {
		return nil
	}

	r.tick = tick
	if err := r.applyRecords(&c, at); err != nil {
		r.Resync()
		return fmt.Errorf("replication: the packet of tick %d: %w", tick, err)
	}
	if r.started {
		gap := sequence - r.ack.sequence
		r.ack.earlier = r.ack.earlier<<gap | 1<<(gap-1)
	}
	r.started, r.ack.sequence = true, sequence
	r.sweepHandles()

	was := r.complete
	if r.complete = head&headerStreams == 0; r.complete && !was {
		events.Raise(r.bus, ViewComplete{})
	}
	return nil
}

// AppendAck appends an acknowledgement for [Peer.Acknowledge], or nothing if
// no packet has come yet. Send one on every tick; they may be lost.
func (r *Replica) AppendAck(dst []byte) []byte {
	if !r.started && !r.ack.resync {
		return dst
	}
	return r.ack.append(dst)
}

// Resync asks the server to forget what it has sent and start again. The world
// stands still until it does, within 64 ticks; then every entity leaves, and enters afresh.
func (r *Replica) Resync() { r.ack.resync, r.complete = true, false }

func (r *Replica) startEpoch(epoch uint8) {
	r.ack, r.started, r.pieces = ack{epoch: epoch}, false, nil
	for _, index := range r.copies.indices() {
		if c := r.copies.at(index); c != nil {
			r.depart(c, false)
		}
	}
	r.prototypes, r.copies.bytes = []*prototype{r.prototypes[0]}, 0
}

// Tick returns the server's tick as of the newest packet, or zero before the first.
func (r *Replica) Tick() ecs.Tick { return r.tick }

// Complete reports whether the view has arrived in full since the last join, teleport or resync.
func (r *Replica) Complete() bool { return r.complete }

// Version returns a server tick at which e was just as the server last described it,
// or zero if e is not replicated. It does not advance while e stays unchanged.
func (r *Replica) Version(e ecs.Entity) ecs.Tick {
	if c := r.copyOf(e); c != nil {
		return c.version
	}
	return 0
}

// Owns reports whether this client is e's owner, and so has its owner-only fields.
func (r *Replica) Owns(e ecs.Entity) bool {
	c := r.copyOf(e)
	return c != nil && c.is(copyPrivate) && (!c.is(copyBehind) || r.keeper.holds(c))
}

// stateOf returns what the server last said of c.
func (r *Replica) stateOf(c *replicated) layered { return r.over(c, r.copies.fieldsOf(c)) }

// over returns the state that c would have with other fields.
func (r *Replica) over(c *replicated, own *fields) layered {
	return layered{own, r.prototypes[c.proto], r.schema}
}

// prototype is nil for one that has not come.
func (r *Replica) prototype(id uint32) *prototype {
	if uint64(id) >= uint64(len(r.prototypes)) {
		return nil
	}
	return r.prototypes[id]
}

var errTooMany = malformed("more than MaxReplicaEntities or MaxReplicaBytes")
