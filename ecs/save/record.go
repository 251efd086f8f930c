package save

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/scene"
)

// record is one entity of a save, as views of the save's bytes.
type record struct {
	prototype    []byte
	hasPrototype bool
	parent       int    // a place, or 0
	without      []byte // a list of names, or empty
	components   []byte // a map from names to values, or empty
}

// index finds the entities of a save. It keeps little of each, and they are read again when needed.
type index struct {
	body     []byte
	entities []indexEntry
	names    []string // of prototypes, in order of first use
}

type indexEntry struct {
	offset, parent int32
	prototype      int32 // its place in names, from 1
	depth          uint8
}

// What an indexEntry takes, and what a name takes besides its text, with its prototype or its count.
const (
	indexEntryBytes = 16
	nameBytes       = 256
)

// readIndex reads the checked list of entities.
func readIndex(body []byte, memory *scene.Budget) (*index, error) {
	c := newCursor()
	c.reset(body)
	n, err := c.in.DecodeArrayLen()
	if err != nil || n < 0 {
		return nil, fmt.Errorf("%w: it has no list of entities", ErrDamaged)
	}
	if n >= ecs.MaxEntities {
		return nil, fmt.Errorf("%w: %d entities are more than a world holds", ErrLimit, n)
	}
	if int64(n)*(indexEntryBytes+scene.EntityBytes) > scene.MaxMemory-memory.Used() {
		return nil, scene.ErrMemory
	}
	if err := memory.Spend(int64(n) * indexEntryBytes); err != nil {
		return nil, err
	}
	x := &index{body: body, entities: make([]indexEntry, n)}
	places := map[string]int32{}
	for i := range x.entities {
		e := &x.entities[i]
		e.offset = int32(len(body) - c.rest.Len())
		r, err := c.record(i)
		if err != nil {
			return nil, fmt.Errorf("%w: entity %d: %w", ErrDamaged, i+1, err)
		}
		if r.parent != 0 {
			e.parent, e.depth = int32(r.parent), x.entities[r.parent-1].depth+1
		}
		if e.depth > ecs.MaxDepth {
			return nil, fmt.Errorf("%w: entity %d has more than %d ancestors", ErrLimit, i+1, ecs.MaxDepth)
		}
		if !r.hasPrototype {
			continue
		}
		e.prototype = places[string(r.prototype)]
		if e.prototype == 0 {
			if err := memory.Spend(nameBytes + int64(len(r.prototype))); err != nil {
				return nil, err
			}
			name := string(r.prototype)
			x.names = append(x.names, name)
			e.prototype = int32(len(x.names))
			places[name] = e.prototype
		}
	}
	return x, nil
}

// record reads entity i again.
func (x *index) record(c *cursor, i int) (record, error) {
	c.reset(x.body[x.entities[i].offset:])
	return c.record(i)
}

// record reads an entity that has the given number of others before it.
func (c *cursor) record(before int) (r record, err error) {
	err = c.entries(func(key []byte) error {
		var err error
		switch string(key) {
		case prototypeKey:
			r.hasPrototype = true
			r.prototype, err = c.text()
		case parentKey:
			r.parent, err = c.parent(before)
		case withoutKey:
			start := c.remaining()
			err = c.names(func([]byte) {})
			r.without = start[:len(start)-c.rest.Len()]
		case componentsKey:
			if r.components != nil {
				return errors.New("it has two maps of components")
			}
			start := c.remaining()
			err = c.entries(func([]byte) error {
				_, err := c.take()
				return err
			})
			r.components = start[:len(start)-c.rest.Len()]
		default:
			err = fmt.Errorf("unknown key \"%s\"", printable(key))
		}
		return err
	})
	return r, err
}

func (c *cursor) parent(before int) (int, error) {
	place, err := c.in.DecodeInt64()
	if err != nil {
		return 0, err
	}
	if place < 1 || place > int64(before) {
		return 0, fmt.Errorf("its parent, %d, does not come before it", place)
	}
	return int(place), nil
}

// names reads a list of texts.
func (c *cursor) names(each func(name []byte)) error {
	n, err := c.in.DecodeArrayLen()
	if err != nil {
		return err
	}
	for range n {
		name, err := c.text()
		if err != nil {
			return err
		}
		each(name)
	}
	return nil
}

// entries reads a map with text keys. each must read the key's value.
func (c *cursor) entries(each func(key []byte) error) error {
	if !isMap(c.remaining()[0]) {
		return errors.New("expected a map")
	}
	n, err := c.in.DecodeMapLen()
	if err != nil {
		return err
	}
	for range n {
		key, err := c.text()
		if err != nil {
			return err
		}
		if err := each(key); err != nil {
			return err
		}
	}
	return nil
}
