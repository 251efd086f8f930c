package receiver

import (
	"fmt"
	"maps"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// AppendCheckpoint appends all that the receiver holds. One that loads it takes the packets that follow exactly as this one does.
func (r *Receiver) AppendCheckpoint(dst []byte) []byte {
	w := checkpointWriter{
		receiver: r, checkpoint: protocol.Checkpoint{Epoch: r.ack.Epoch, Tick: r.tick, Complete: r.complete},
		written: make(map[*ghost]uint32, r.Len()), spareIndex: ecs.MaxEntities,
	}
	w.buf = w.checkpoint.Append(dst)
	for _, p := range r.prototypes[1:] {
		if p != nil {
			w.entries = p.Values.AppendEntries(w.entries[:0])
			w.buf = w.checkpoint.AppendPrototype(w.buf, &protocol.Prototype{ID: p.ID, Name: []byte(p.Label.Name()), Entries: w.entries})
		}
	}
	for slot, members := range r.bundles {
		if len(members) > 0 {
			w.buf = w.checkpoint.AppendBundle(w.buf, uint32(slot), members)
		}
	}
	for _, index := range r.ghosts.indices() {
		w.writeWithAncestors(r.ghosts.at(index))
	}
	for _, leave := range w.leaves {
		w.buf = w.checkpoint.AppendLeave(w.buf, leave)
	}
	for _, index := range slices.Sorted(maps.Keys(r.orphans)) {
		w.writeOrphan(r.orphans[index])
	}
	for _, a := range r.assemblies {
		for _, number := range slices.Sorted(maps.Keys(a.fragments)) {
			w.buf = w.checkpoint.AppendFragment(w.buf, &protocol.Fragment{Serial: a.serial, Size: a.size, Number: number, Data: a.fragments[number]})
		}
	}
	return w.buf
}

type checkpointWriter struct {
	receiver   *Receiver
	checkpoint protocol.Checkpoint
	// written has the index under which each ghost was written.
	written map[*ghost]uint32
	// spareIndex is the last index that was given to a ghost that has none.
	spareIndex uint32
	leaves     []protocol.Leave
	buf        []byte
	entries    []byte // scratch space
}

// indexFor returns a ghost's index. One that another entity has taken its index from gets one that is not in use.
func (w *checkpointWriter) indexFor(g *ghost) uint32 {
	ghosts := &w.receiver.ghosts
	if ghosts.at(g.remote.Index()) == g {
		return g.remote.Index()
	}
	w.spareIndex--
	for ghosts.at(w.spareIndex) != nil {
		w.spareIndex--
	}
	return w.spareIndex
}

// writeWithAncestors writes a ghost, unless it has been written, and returns its index in the checkpoint.
func (w *checkpointWriter) writeWithAncestors(g *ghost) uint32 {
	if index, ok := w.written[g]; ok {
		return index
	}
	ghosts, index := &w.receiver.ghosts, w.indexFor(g)
	w.written[g] = index
	placement := protocol.RootPlacement(g.shape())
	if parent := ghosts.get(g.parent); parent != nil {
		placement = protocol.ChildPlacement(g.shape(), w.writeWithAncestors(parent))
	}
	if g.is(leaving) {
		w.leaves = append(w.leaves, protocol.Leave{Index: index, Deleted: g.is(deleted)})
	}
	w.entries = ghosts.valuesOf(g).AppendEntries(w.entries[:0])
	w.buf = w.checkpoint.AppendEntity(w.buf, &protocol.Full{
		Index: index, Generation: g.remote.Generation(), Prototype: g.prototype,
		Placement: placement, Pose: ghosts.poseOf(g), Private: g.is(private), Entries: w.entries,
	}, g.version)
	return index
}

func (w *checkpointWriter) writeOrphan(o *orphan) {
	w.entries = o.values.AppendEntries(w.entries[:0])
	w.buf = w.checkpoint.AppendEntity(w.buf, &protocol.Full{
		Index: o.remote.Index(), Generation: o.remote.Generation(), Prototype: o.prototype.ID,
		Placement: protocol.OrphanPlacement, Private: o.flags&private != 0, Spawned: o.spawned, Entries: w.entries,
	}, o.version)
}

// LoadCheckpoint makes every entity leave, and those of the checkpoint enter. An empty checkpoint has none.
func (r *Receiver) LoadCheckpoint(data []byte) error {
	checkpoint, in, err := protocol.ParseCheckpoint(data)
	r.startEpoch(checkpoint.Epoch)
	r.tick, r.complete = checkpoint.Tick, checkpoint.Complete
	if len(data) == 0 {
		return nil
	}
	for err == nil && in.More() {
		checkpoint.Next(&in)
		err = r.applyRecordOrFragment(&in)
	}
	r.WriteDeferred()
	if err != nil {
		return fmt.Errorf("replication: a checkpoint: %w", err)
	}
	return nil
}

// Follow applies a packet that another receiver has taken. It starts a new epoch whenever that one did.
func (r *Receiver) Follow(packet []byte) error {
	if header, _, err := protocol.ParsePacket(packet); err == nil && header.Epoch != r.ack.Epoch {
		r.startEpoch(header.Epoch)
	}
	return r.Apply(packet)
}
