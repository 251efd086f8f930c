package receiver

import (
	"slices"

	"github.com/tickwire/tickwire/replication/internal/debug"
)

// check asserts the receiver's invariants after a packet. Only a debug build calls it.
func (r *Receiver) check() {
	// A ghost that has lost its index is still reached from its children, or from the lists of the dying and the retained.
	children := map[*ghost]uint32{}
	kept := slices.Clone(r.dying)
	for _, held := range r.retained {
		kept = append(kept, held.ghost)
	}
	for _, g := range slices.AppendSeq(slices.Clone(kept), r.ghosts.all()) {
		for ; g != nil; g = r.ghosts.get(g.parent) {
			children[g] = 0
		}
	}
	for _, g := range kept {
		children[g]++
	}
	bytes := 0
	for g := range children {
		if parent := r.ghosts.get(g.parent); parent != nil {
			children[parent]++
		}
		bytes += r.ghosts.valuesOf(g).Size() + r.prototypes[g.prototype].Values.Size()
	}
	for _, o := range r.orphans {
		bytes += o.values.Size()
	}
	for _, p := range r.prototypes {
		if p != nil {
			bytes += p.Values.Size()
		}
	}
	debug.Assert(len(children) == r.ghosts.pool.Len(), "every ghost has an index or a child", 0)
	debug.Assert(bytes == r.ghosts.bytes, "the ghosts' bytes are counted", 0)
	for remote, id := range r.ghosts.displaced {
		g := r.ghosts.get(id)
		debug.Assert(g.remote == remote && g.is(leaving), "a displaced ghost is listed only while it is leaving", remote.Index())
	}
	for g, count := range children {
		i := g.remote.Index()
		debug.Assert(g.children == count, "a ghost's children are counted", i)
		debug.Assert(!g.is(leaving) || count > 0, "a ghost that is leaving stays only for its children", i)
		debug.Assert(g.is(leaving) || r.ghosts.at(i) == g, "a ghost that is not leaving has its index", i)
		debug.Assert(g.version <= r.tick, "no ghost is later than the newest packet", i)
		debug.Assert(!r.world.Alive(g.local) || r.ghostOf(g.local) == g, "a handle leads to its ghost", i)
		debug.Assert(g.is(predicted) == r.predicted.predicts(g.local), "the receiver and the predictor agree on what is predicted", i)
		debug.Assert(!g.is(deferred) || slices.Contains(r.deferred, g.id), "a ghost that is deferred is listed", i)
	}
}
