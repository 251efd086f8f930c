package schema

import (
	"slices"
	"sync"

	"github.com/tickwire/tickwire/ecs"
)

// A Prototype is the baseline of its instances: the public part of an [ecs.Prototype].
type Prototype struct {
	// ID counts from 1. An entity that has no prototype has the empty one, whose ID is 0 and whose Label is nil.
	ID         uint32
	Label      *ecs.Prototype
	Values     Values
	Components []*Component
}

// maxSharedPrototypeBytes bounds the names and values of the prototypes that a schema keeps for its clients to share.
const maxSharedPrototypeBytes = 4 << 20

// sharedPrototypes holds, for each id, the last prototype that any of a schema's clients was sent.
type sharedPrototypes struct {
	mu    sync.Mutex
	byID  map[uint32]*Prototype
	bytes int
}

// ReceivedPrototype returns the prototype that a server has described. It copies its arguments, and the result must not be changed.
// Clients that are sent the same description get the same prototype, so a swarm has one copy, which stays in the cache.
func (s *Schema) ReceivedPrototype(id uint32, name []byte, values *Values, components []*Component) *Prototype {
	shared := s.prototypes
	shared.mu.Lock()
	defer shared.mu.Unlock()
	old := shared.byID[id]
	if old != nil && old.Label.Name() == string(name) && old.Values.equal(values) && slices.Equal(old.Components, components) {
		return old
	}

	p := &Prototype{ID: id, Label: ecs.NewPrototype(string(name)), Components: slices.Clone(components)}
	p.Values.CopyFrom(values)
	if size := shared.bytes - old.size() + p.size(); size <= maxSharedPrototypeBytes {
		shared.byID[id], shared.bytes = p, size
	}
	return p
}

// size returns the bytes of a prototype's name and values, or zero for nil.
func (p *Prototype) size() int {
	if p == nil {
		return 0
	}
	return len(p.Label.Name()) + p.Values.Size()
}
