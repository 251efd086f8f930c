package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/receiver"
)

// A Replica turns state packets into a world. It belongs to that world's goroutine.
//
// The world may hold entities and components of the client's own beside the
// replicated ones. A replicated entity's handle is good while the entity is in
// view, and for as long as any replicated field refers to it.
type Replica struct {
	replicaSeam
	receiver *receiver.Receiver
}

// NewReplica makes a world the client's end of a [Source] with an equal schema.
func NewReplica(w *ecs.World, schema *Schema) (*Replica, error) {
	columns, err := schema.types.Bind(w)
	if err != nil {
		return nil, err
	}
	r := receiver.New(columns, viewEvents{events.BusOf(w)})
	return &Replica{seam.New(replicaInside{r}), r}, nil
}

// Apply takes one state packet, and raises the events that follow from it.
// Packets may be lost, repeated or reordered.
//
// After an error the replica asks for a resync in its acknowledgements, and
// takes no more packets until the server grants it. Nothing else is needed.
func (r *Replica) Apply(packet []byte) error { return r.receiver.Apply(packet) }

// Skip takes a state packet as [Replica.Apply] does, but passes over its records: the
// packet is acknowledged and the tick advances, while the world stays empty. It is for
// load tests. A replica that has skipped a packet must skip all the rest.
func (r *Replica) Skip(packet []byte) error { return r.receiver.Skip(packet) }

// AppendAck appends an acknowledgement for [Peer.Acknowledge], or nothing if
// no packet has come yet. Send one on every tick; they may be lost.
func (r *Replica) AppendAck(dst []byte) []byte { return r.receiver.AppendAck(dst) }

// Resync asks the server to forget what it has sent and start again. The world
// stands still until it does, within 64 ticks; then every entity leaves, and enters afresh.
func (r *Replica) Resync() { r.receiver.Resync() }

// Tick returns the server's tick as of the newest packet, or zero before the first.
func (r *Replica) Tick() ecs.Tick {
	tick, _ := r.receiver.Newest()
	return tick
}

// Complete reports whether the view has arrived in full since the last join, teleport or resync.
func (r *Replica) Complete() bool { return r.receiver.Complete() }

// Version returns a server tick at which e was just as the server last described it,
// or zero if e is not replicated. It does not advance while e stays unchanged.
func (r *Replica) Version(e ecs.Entity) ecs.Tick { return r.receiver.Version(e) }

// Owns reports whether this client is e's owner, and so has its owner-only fields.
func (r *Replica) Owns(e ecs.Entity) bool { return r.receiver.Owns(e) }

// Remote returns the server's name for one of this world's entities, or zero if it has none.
func (r *Replica) Remote(local ecs.Entity) ecs.Entity { return r.receiver.Remote(local) }

// Local returns this world's handle for one of the server's entities. If the
// entity is not here the handle is not alive, and comes alive when it arrives.
// Such a handle lapses in time unless a replicated field refers to it.
func (r *Replica) Local(remote ecs.Entity) ecs.Entity { return r.receiver.Local(remote) }
