package save

import (
	"errors"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
)

// record is one entity of a save, with its components still encoded.
type record struct {
	prototype    string
	hasPrototype bool
	parent       int // a place, or 0
	depth        int
	without      []string
	components   []encoded
}

type encoded struct {
	name  string
	value []byte
}

// readRecords reads the checked list of entities.
func readRecords(body []byte) ([]record, error) {
	c := newCursor()
	c.reset(body)
	n, err := c.in.DecodeArrayLen()
	if err != nil || n < 0 {
		return nil, fmt.Errorf("%w: it has no list of entities", ErrDamaged)
	}
	if n >= ecs.MaxEntities {
		return nil, fmt.Errorf("%w: %d entities are more than a world holds", ErrLimit, n)
	}
	records := make([]record, n)
	for i := range records {
		r := &records[i]
		if err := c.record(r, i); err != nil {
			return nil, fmt.Errorf("%w: entity %d: %w", ErrDamaged, i+1, err)
		}
		if r.parent != 0 {
			r.depth = records[r.parent-1].depth + 1
		}
		if r.depth > ecs.MaxDepth {
			return nil, fmt.Errorf("%w: entity %d has more than %d ancestors", ErrLimit, i+1, ecs.MaxDepth)
		}
	}
	return records, nil
}

// record reads an entity that has the given number of others before it.
func (c *cursor) record(r *record, before int) error {
	return c.entries(func(key string) error {
		var err error
		switch key {
		case prototypeKey:
			r.hasPrototype = true
			r.prototype, err = c.in.DecodeString()
		case parentKey:
			r.parent, err = c.parent(before)
		case withoutKey:
			err = c.in.Decode(&r.without)
		case componentsKey:
			err = c.entries(func(name string) error {
				value, err := c.take()
				r.components = append(r.components, encoded{name, value})
				return err
			})
		default:
			err = fmt.Errorf("unknown key \"%s\"", printable(key))
		}
		return err
	})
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

// entries reads a map with text keys. each must read the key's value.
func (c *cursor) entries(each func(key string) error) error {
	if !isMap(c.remaining()[0]) {
		return errors.New("expected a map")
	}
	n, err := c.in.DecodeMapLen()
	if err != nil {
		return err
	}
	for range n {
		key, err := c.in.DecodeString()
		if err != nil {
			return err
		}
		if err := each(key); err != nil {
			return err
		}
	}
	return nil
}
