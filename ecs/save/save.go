package save

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// World saves every entity of w, except those that are queued for deletion and their descendants. The same world always
// gives the same bytes. The error for a world that can't be saved matches [ErrUnsupported] or [ErrLimit].
func World(w *ecs.World) ([]byte, error) {
	s := newWriter(w)
	for e := range w.Entities() {
		if w.Parent(e).IsZero() && !w.DeleteQueued(e) {
			s.collect(e)
		}
	}
	return s.write()
}

// Subtree saves root and its descendants, as World would if there were nothing
// else. The root keeps its local transform and loses its parent. If it is not
// alive, the error matches ecs.ErrNotAlive.
func Subtree(w *ecs.World, root ecs.Entity) ([]byte, error) {
	if !w.Alive(root) {
		return nil, fmt.Errorf("saving entity %v: %w", root, ecs.ErrNotAlive)
	}
	s := newWriter(w)
	s.collect(root)
	return s.write()
}

// writer writes the entities of one save.
type writer struct {
	encoder
	w        *ecs.World
	types    map[reflect.Type]*ecs.ComponentType
	entities []ecs.Entity // parents first
}

func newWriter(w *ecs.World) *writer {
	s := &writer{w: w, types: scene.TypesOf(w)}
	s.places, s.now = map[ecs.Entity]uint32{}, w.Tick()
	s.out = msgpack.NewEncoder(&s.buf)
	return s
}

func (s *writer) collect(e ecs.Entity) {
	s.entities = append(s.entities, e)
	s.places[e] = uint32(len(s.entities))
	for child := range s.w.Children(e) {
		// Saving what the game has already destroyed would bring it back.
		if !s.w.DeleteQueued(child) {
			s.collect(child)
		}
	}
}

func (s *writer) write() ([]byte, error) {
	s.buf.WriteString(magic)
	s.buf.WriteByte(formatVersion)
	if err := s.out.EncodeArrayLen(len(s.entities)); err != nil {
		return nil, err
	}
	for _, e := range s.entities {
		if err := s.entity(e); err != nil {
			return nil, fmt.Errorf("saving entity %v: %s: %w", e, &s.path, err)
		}
	}
	data := seal(s.buf.Bytes())
	// A save that could not be loaded must fail now, while the world is still there.
	if _, err := unseal(data); err != nil {
		return nil, err
	}
	if s.weight+4*int64(len(data)) > scene.MaxMemory/2 {
		if err := s.checkMemory(data); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// checkMemory rehearses the load of a very large save, and fails if that passes a limit.
func (s *writer) checkMemory(data []byte) error {
	byName := map[string]*ecs.Prototype{}
	for _, e := range s.entities {
		if p := s.w.PrototypeOf(e); p != nil {
			byName[p.Name()] = p
		}
	}
	l, err := newLoader(s.w, data, Options{Prototypes: func(name string) (*ecs.Prototype, error) { return byName[name], nil }})
	if err == nil {
		err = scene.Rehearse(s.w, l.nodes, l.memory, l.fill)
	}
	err = asLimit(err)
	if errors.Is(err, ErrLimit) {
		return fmt.Errorf("the save could not be loaded again: %w", err)
	}
	return nil
}

func (s *writer) entity(e ecs.Entity) error {
	type entry struct {
		key   string
		write func() error
	}
	var entries []entry
	p := s.w.PrototypeOf(e)
	if p != nil {
		entries = append(entries, entry{prototypeKey, func() error { return s.out.EncodeString(p.Name()) }})
	}
	if place, inside := s.places[s.w.Parent(e)]; inside {
		entries = append(entries, entry{parentKey, func() error { return s.out.EncodeUint(uint64(place)) }})
	}
	if names := s.removed(e, p); len(names) > 0 {
		entries = append(entries, entry{withoutKey, func() error { return s.out.Encode(names) }})
	}
	all := slices.Collect(s.w.ComponentsOf(e))
	s.weight += scene.EntityBytes
	for _, t := range all {
		s.weight += scene.ComponentBytes + scene.ValueBytes(t.Type(), 1)
	}
	saved := slices.DeleteFunc(all, func(t *ecs.ComponentType) bool { return !t.Saved() })
	if len(saved) > 0 {
		entries = append(entries, entry{componentsKey, func() error { return s.components(e, saved) }})
	}

	if err := s.out.EncodeMapLen(len(entries)); err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.out.EncodeString(entry.key); err != nil {
			return err
		}
		if err := entry.write(); err != nil {
			return err
		}
	}
	return nil
}

// removed names the saved components that p has and e lacks. Listing these,
// rather than taking every absence for a removal, lets a prototype gain a
// component after the save.
func (s *writer) removed(e ecs.Entity, p *ecs.Prototype) []string {
	if p == nil {
		return nil
	}
	var names []string
	for v := range p.Values() {
		if t := s.types[v.Type()]; t != nil && t.Saved() && !t.Get(e).IsValid() {
			names = append(names, t.Name())
		}
	}
	slices.Sort(names)
	return names
}

func (s *writer) components(e ecs.Entity, types []*ecs.ComponentType) error {
	if err := s.out.EncodeMapLen(len(types)); err != nil {
		return err
	}
	for _, t := range types {
		s.path.push(t.Name())
		if err := s.out.EncodeString(t.Name()); err != nil {
			return err
		}
		if err := s.value(t.Get(e), 0); err != nil {
			return err
		}
		s.path.pop()
	}
	return nil
}
