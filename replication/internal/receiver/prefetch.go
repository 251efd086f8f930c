package receiver

import (
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

// A packet names entities all over the view, and each leads through several cache lines: its slot in the index, its ghost,
// and its parts in the world. These functions load them a level at a time, so that the waits overlap. None changes anything.

// prefetchBatch is how many entities are loaded together. The lists of them are on the stack, which is in the cache already.
const prefetchBatch = 128

// prefetchRecords loads what the first records of a packet will touch. It stops at one that is malformed.
func (r *Receiver) prefetchRecords(in protocol.Reader) {
	var movedRoom, changedRoom [prefetchBatch]uint32
	moved, changed := movedRoom[:0], changedRoom[:0]
	var err error
	for err == nil && in.More() && max(len(moved), len(changed)) < prefetchBatch {
		switch in.Peek() {
		case protocol.KindMove:
			var move protocol.Move
			err = in.Move(&move)
			moved = append(moved, move.Index)
		case protocol.KindPatch:
			var patch protocol.Patch
			err = in.Patch(&patch)
			changed = append(changed, patch.Index)
		case protocol.KindFull:
			var full protocol.Full
			err = in.Full(&full)
			changed = append(changed, full.Index)
		case protocol.KindLeave:
			var leave protocol.Leave
			err = in.Leave(&leave)
			changed = append(changed, leave.Index)
		case protocol.KindBundle:
			var bundle protocol.Bundle
			err = in.Bundle(&bundle)
			if int(bundle.Slot) < len(r.bundles) {
				prefetch.Slice(r.bundles[bundle.Slot])
			}
		default:
			r.prefetchEntities(moved, changed)
			return
		}
	}
	r.prefetchEntities(moved, changed)
}

// prefetchMembers loads what the members of a bundle will touch.
func (r *Receiver) prefetchMembers(members []protocol.Full) {
	var indices [protocol.MaxBundleMembers]uint32
	for i := range members {
		indices[i] = members[i].Index
		prefetch.Hint(r.prototype(members[i].Prototype))
	}
	r.prefetchEntities(nil, indices[:len(members)])
}

// prefetchEntities loads the transforms of some of the server's indices, and all of some others.
func (r *Receiver) prefetchEntities(moved, changed []uint32) {
	both := [...][]uint32{moved, changed}
	for _, indices := range both {
		for _, index := range indices {
			r.ghosts.byIndex.Prefetch(index)
		}
	}
	var ghostRoom [2 * prefetchBatch]*ghost
	found := r.appendPrefetched(ghostRoom[:0], moved)
	movers := len(found)
	found = r.appendPrefetched(found, changed)

	var localRoom [2 * prefetchBatch]ecs.Entity
	locals := localRoom[:0]
	for _, g := range found {
		locals = append(locals, g.local)
		if g.is(spatial) {
			prefetch.Hint(&r.ghosts.depths[g.id])
		}
	}
	for _, g := range found[movers:] {
		prefetch.Hint(r.ghosts.valuesOf(g))
		if index := g.local.Index(); r.handles.byLocal.Has(index) {
			prefetch.Hint(r.handles.byLocal.At(index))
		}
	}
	seam.Of(r.world).PrefetchTransforms(locals[:movers])
	seam.Of(r.world).PrefetchEntities(locals[movers:])
	for _, g := range found[movers:] {
		r.ghosts.valuesOf(g).Prefetch()
	}
}

// appendPrefetched starts to load the ghosts that have some indices, and appends them.
func (r *Receiver) appendPrefetched(dst []*ghost, indices []uint32) []*ghost {
	for _, index := range indices {
		if g := r.ghosts.at(index); g != nil {
			prefetch.Hint(g)
			dst = append(dst, g)
		}
	}
	return dst
}
