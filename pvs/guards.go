package pvs

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// guardIndex lists the outermost guards: the containers and private entities that are in no other.
// A change of owner alters access only from these down, so the rest of what is owned need not be visited.
type guardIndex struct {
	ancestors map[ecs.Entity][]ecs.Entity         // of each guard that has any
	below     map[ecs.Entity]*entityMap[struct{}] // the guards under each of those ancestors
}

// appendAncestors appends e's ancestors, nearest first.
func (ix *Index) appendAncestors(dst []ecs.Entity, e ecs.Entity) []ecs.Entity {
	for e = ix.world.Parent(e); !e.IsZero(); e = ix.world.Parent(e) {
		dst = append(dst, e)
	}
	return dst
}

// listGuard lists n under its ancestors if it is an outermost guard, and unlists it otherwise. The parent is nil for a root.
func (ix *Index) listGuard(n, parent *node) {
	outermost := n.is(container|private) && parent != nil && !parent.is(guarded|container)
	if !outermost && !n.is(listedGuard) {
		return
	}
	n.set(listedGuard, outermost)
	ix.lineage = ix.lineage[:0]
	if outermost {
		ix.lineage = ix.appendAncestors(ix.lineage, n.entity)
	}
	ix.guards.set(n.entity, ix.lineage)
}

// set lists a guard under these ancestors, and under no others.
func (g *guardIndex) set(guard ecs.Entity, ancestors []ecs.Entity) {
	old := g.ancestors[guard]
	if slices.Equal(old, ancestors) {
		return
	}
	for _, e := range ancestors {
		if g.below[e] == nil {
			g.below[e] = &entityMap[struct{}]{}
		}
		g.below[e].findOrAdd(guard)
	}
	for _, e := range old {
		if slices.Contains(ancestors, e) {
			continue
		}
		g.below[e].remove(guard)
		if len(g.below[e].keys) == 0 {
			delete(g.below, e)
		}
	}
	if len(ancestors) == 0 {
		delete(g.ancestors, guard)
	} else {
		g.ancestors[guard] = append(old[:0], ancestors...)
	}
}

// markGuardsPending has the outermost guards below e refreshed.
func (ix *Index) markGuardsPending(e ecs.Entity) {
	if guards := ix.guards.below[e]; guards != nil {
		for _, guard := range guards.keys {
			ix.markPending(guard)
		}
	}
}

// takeNewOwners touches the entities whose owner has changed, and has all that they guard refreshed.
func (ix *Index) takeNewOwners() {
	for _, e := range ix.reowned {
		switch n := ix.nodeOf(e); {
		case n == nil || n.is(dying):
		case n.is(guarded | container):
			ix.markPending(e)
		default:
			ix.touch(e.Index())
			ix.markGuardsPending(e)
		}
	}
	ix.reowned = ix.reowned[:0]
}
