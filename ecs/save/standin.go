package save

import (
	"maps"
	"weak"

	"github.com/tickwire/tickwire/ecs"
)

// standIns are the empty prototypes that carry the names in a world's loads without
// Options.Prototypes. Every load gets the same one for a name, since a server gives each prototype
// that it meets one of a limited number of ids. One that nothing else refers to is freed.
type standIns struct {
	byName  map[string]weak.Pointer[ecs.Prototype]
	sweepAt int // the size of byName at which the names of freed prototypes are dropped
}

func (s *standIns) lookup(name string) (*ecs.Prototype, error) {
	if p := s.byName[name].Value(); p != nil {
		return p, nil
	}
	if len(s.byName) >= s.sweepAt {
		s.sweep()
	}
	p := ecs.NewPrototype(name)
	s.byName[name] = weak.Make(p)
	return p, nil
}

func (s *standIns) sweep() {
	const leastWorthSweeping = 256
	if s.byName == nil {
		s.byName = map[string]weak.Pointer[ecs.Prototype]{}
	}
	maps.DeleteFunc(s.byName, func(_ string, p weak.Pointer[ecs.Prototype]) bool { return p.Value() == nil })
	s.sweepAt = max(2*len(s.byName), leastWorthSweeping)
}
