package receiver

import (
	"fmt"

	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// AppendCheckpoint appends all that the receiver holds. One that loads it takes the packets
// that follow exactly as this one does. It reports false while a record is only partly here.
func (r *Receiver) AppendCheckpoint(dst []byte) ([]byte, bool) {
	if r.assembling() {
		return dst, false
	}
	for g := range r.ghosts.all() {
		if g.is(leaving) || g.is(unwritten) && !r.predicted.has(g) {
			return dst, false
		}
	}
	w := checkpointWriter{
		receiver: r, checkpoint: protocol.Checkpoint{Epoch: r.ack.Epoch, Tick: r.tick, Complete: r.complete},
		written: make(map[*ghost]bool, r.Len()),
	}
	w.buf = w.checkpoint.Append(dst)
	for _, p := range r.prototypes[1:] {
		if p != nil {
			w.entries = p.Values.AppendEntries(w.entries[:0])
			w.buf = w.checkpoint.AppendPrototype(w.buf, &protocol.Prototype{ID: p.ID, Name: []byte(p.Label.Name()), Entries: w.entries})
		}
	}
	for _, index := range r.ghosts.indices() {
		w.writeWithAncestors(r.ghosts.at(index))
	}
	return w.buf, true
}

type checkpointWriter struct {
	receiver   *Receiver
	checkpoint protocol.Checkpoint
	written    map[*ghost]bool
	buf        []byte
	entries    []byte // scratch space
}

func (w *checkpointWriter) writeWithAncestors(g *ghost) {
	if w.written[g] {
		return
	}
	w.written[g] = true
	ghosts := &w.receiver.ghosts
	placement := protocol.RootPlacement(g.is(hasTransform))
	if parent := ghosts.get(g.parent); parent != nil {
		w.writeWithAncestors(parent)
		placement = protocol.ChildPlacement(g.is(hasTransform), parent.remote.Index())
	}
	w.entries = ghosts.valuesOf(g).AppendEntries(w.entries[:0])
	w.buf = w.checkpoint.AppendEntity(w.buf, &protocol.Full{
		Index: g.remote.Index(), Generation: g.remote.Generation(), Prototype: g.prototype,
		Placement: placement, Pose: g.pose(), Private: g.is(private), Entries: w.entries,
	}, g.version)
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
		err = r.applyRecord(&in)
	}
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
