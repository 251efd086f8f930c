package replication

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/receiver"
)

// A Replica turns state packets into a world. It belongs to that world's goroutine.
//
// The world may hold entities and components of the client's own beside the replicated ones. A replicated entity's
// handle is valid while the entity is in view, and for as long as any replicated field refers to it.
type Replica struct {
	replicaSeam
	receiver *receiver.Receiver
}

// NewReplica makes a world the client's end of a [Source] with an equal schema. The errors are those of
// [Schema.Install].
func NewReplica(w *ecs.World, schema *Schema) (*Replica, error) {
	columns, err := schema.types.Bind(w)
	if err != nil {
		return nil, err
	}
	r := receiver.New(columns, viewEvents{events.BusOf(w)})
	return &Replica{seam.New(replicaInside{r}), r}, nil
}

// Apply takes one state packet, and raises the events that follow from it. Packets may be lost, repeated or reordered.
//
// If a packet's records can't be applied, the replica asks for a resync in its acknowledgements, and ignores packets
// until the server starts it. The caller need do nothing. A packet with a malformed header is only dropped. The error
// for bad bytes matches [ErrMalformed].
func (r *Replica) Apply(packet []byte) error { return r.receiver.Apply(packet) }

// Skip takes a state packet as [Replica.Apply] does, but ignores its records: the packet is acknowledged and the tick
// advances, while the world stays empty. It is for load tests. A replica that has skipped a packet must skip all the
// rest.
func (r *Replica) Skip(packet []byte) error { return r.receiver.Skip(packet) }

// AppendAck appends an acknowledgement for [Peer.Acknowledge], or nothing if
// no packet has come yet. Send one on every tick; they may be lost.
func (r *Replica) AppendAck(dst []byte) []byte { return r.receiver.AppendAck(dst) }

// Resync asks the server to forget what it has sent and start again. The world stops updating until the server does so,
// which takes at most 64 ticks. Every entity then leaves and enters again.
func (r *Replica) Resync() { r.receiver.Resync() }

// Tick returns the server's tick as of the newest packet, or zero before the first.
func (r *Replica) Tick() ecs.Tick {
	tick, _ := r.receiver.Newest()
	return tick
}

// Complete reports whether the view has arrived in full since the last join, teleport or resync.
func (r *Replica) Complete() bool { return r.receiver.Complete() }

// Version returns a server tick at which e had the state that this client last received, or zero if e is not
// replicated. It does not advance while e stays unchanged.
func (r *Replica) Version(e ecs.Entity) ecs.Tick { return r.receiver.Version(e) }

// Owns reports whether this client is e's owner, and so has its owner-only fields.
func (r *Replica) Owns(e ecs.Entity) bool { return r.receiver.Owns(e) }

// Remote returns the server's handle for one of this world's entities, or zero if it has none.
func (r *Replica) Remote(local ecs.Entity) ecs.Entity { return r.receiver.Remote(local) }

// Local returns this world's handle for one of the server's entities. If the entity is not here the handle is not
// alive, and comes alive when it arrives. Such a handle eventually expires unless a replicated field refers to it.
func (r *Replica) Local(remote ecs.Entity) ecs.Entity { return r.receiver.Local(remote) }
