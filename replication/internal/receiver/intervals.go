package receiver

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// intervals holds how often the server sends the entities that it does not send on every update.
type intervals struct {
	// current is what the packet in hand has last said.
	current ecs.Tick
	// byGhost has, by id, the interval of each ghost that is flagged as slow.
	byGhost []uint8
}

func (r *Receiver) applyInterval(in *protocol.Reader) error {
	var record protocol.Interval
	if err := in.Interval(&record); err != nil {
		return err
	}
	r.intervals.current = record.Ticks
	return nil
}

// noteInterval gives a ghost the interval of the delta that is being applied to it.
func (r *Receiver) noteInterval(g *ghost) {
	in := &r.intervals
	g.flags &^= slow
	if in.current > 1 && !g.is(private) {
		g.flags |= slow
		in.byGhost = append(in.byGhost, make([]uint8, max(int(g.id)+1-len(in.byGhost), 0))...)
		in.byGhost[g.id] = uint8(in.current)
	}
}

// Interval returns the ticks between an entity's updates, as its last delta gave them. It is 1 for one that is not slowed.
func (r *Receiver) Interval(local ecs.Entity) ecs.Tick {
	if len(r.intervals.byGhost) > 0 {
		if g := r.ghostOf(local); g != nil && g.is(slow) {
			return ecs.Tick(r.intervals.byGhost[g.id])
		}
	}
	return 1
}
