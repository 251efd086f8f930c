package replication

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

// commitComponents compares each dirtied component with its last sent state.
func (s *Source) commitComponents(all bool) {
	for _, r := range s.removals {
		if s.world.Alive(r.entity) && !s.columns[r.component.number].has(r.entity) {
			s.commitComponent(r.entity, r.component, false)
		}
	}
	s.removals = s.removals[:0]

	// A component that doesn't fit gets a second try, as the entity's others may shrink in this tick.
	s.postponing = true
	for number, col := range s.columns {
		c := s.schema.components[number]
		s.changed = col.appendChanged(s.changed[:0], all)
		for _, e := range s.changed {
			s.commitComponent(e, c, false)
		}
	}
	s.postponing = false
	for _, p := range s.postponed {
		s.commitComponent(p.entity, p.component, false)
	}
	s.postponed = s.postponed[:0]

	for number, col := range s.columns {
		if c := s.schema.components[number]; s.audit && !all && !col.custom() {
			s.changed = col.appendChanged(s.changed[:0], true)
			for _, e := range s.changed {
				s.commitComponent(e, c, true)
			}
		}
	}
}

func (s *Source) commitComponent(e ecs.Entity, c *componentType, auditing bool) {
	i, col := e.Index(), s.columns[c.number]
	d := &s.details[i]
	if col.has(e) {
		s.enlist(i)
	}
	if col.custom() {
		if rare := d.rarities(); !slices.Contains(rare.customs, c) {
			rare.customs = append(rare.customs, c)
		}
		s.notice(i, hasCustom|noted)
		return
	}

	change := s.capture(e, c, d, col.encode(&s.encoded, e, 0), auditing)
	if d.rare != nil && len(d.rare.logs) > 0 {
		s.motions[i].flags |= hasLogs
	}
	if change&publicChange != 0 {
		m := s.notice(i, 0)
		m.advance(s.now.tick)
		m.fieldsTick = s.now.tick
	}
	if change&privateChange != 0 {
		s.notice(i, hasPrivate)
		d.privateTick = s.now.tick
	}
}

type change uint8

const (
	publicChange change = 1 << iota
	privateChange
)

func (s *Source) changeTo(id fieldID) change {
	if s.schema.slots[id].ownerOnly {
		return privateChange
	}
	return publicChange
}

// capture makes d hold the state in s.encoded, or no such component if has is false.
func (s *Source) capture(e ecs.Entity, c *componentType, d *detail, has, auditing bool) (changed change) {
	state := layered{&d.fields, d.proto, s.schema}
	if has {
		if err := s.checkEncoded(c, &d.fields); err != nil {
			if s.postponing && errors.Is(err, ErrTooLarge) {
				s.postponed = append(s.postponed, attachment{e, c})
			} else if !auditing {
				s.report(e, c.name, "", err)
			}
			return 0
		}
	}
	set := func(id fieldID, value []byte) {
		d.fields.set(entry{id: id, tick: s.now.tick, usual: bytes.Equal(value, state.baseline(id))}, value)
		changed |= s.changeTo(id)
	}
	if has != state.has(c) {
		d.fields.reset(c)
		d.dropLogs(c.presence, c.end())
		if has {
			set(c.presence, []byte(present))
		} else {
			set(c.presence, []byte(absent))
		}
	}
	if !has {
		return changed
	}
	for i, f := range c.fields {
		id, value := c.field(i), s.encoded.field(i)
		if old := state.value(id); !bytes.Equal(old, value) {
			s.logEdit(d, id, old, value)
			set(id, value)
			if auditing {
				s.report(e, c.name, f.Name, ErrNotDirtied)
			}
		}
	}
	return changed
}

// checkEncoded says whether s.encoded may replace the component in f.
func (s *Source) checkEncoded(c *componentType, f *fields) error {
	if err := s.encoded.Err(); err != nil {
		return err
	}
	if size := len(f.data) + len(s.encoded.Buf); size > MaxEntityBytes {
		if size -= f.sizeOf(c); size > MaxEntityBytes {
			return fmt.Errorf("%w: the entity would take %d bytes, and the limit is %d", ErrTooLarge, size, MaxEntityBytes)
		}
	}
	return nil
}

// adoptPrototype gives a new entity its baseline.
func (s *Source) adoptPrototype(e ecs.Entity, d *detail) {
	d.proto = s.prototypeOf(e)
	for _, c := range d.proto.components {
		if !s.columns[c.number].has(e) {
			d.fields.set(entry{id: c.presence, tick: s.now.tick}, []byte(absent))
		}
	}
}

func (s *Source) prototypeOf(e ecs.Entity) *prototype {
	label := s.world.PrototypeOf(e)
	if label == nil {
		return s.prototypes[0]
	}
	if p := s.byLabel[label]; p != nil {
		return p
	}
	if len(s.prototypes) > MaxPrototypes || len(label.Name()) > maxPrototypeName {
		s.report(e, "", "", fmt.Errorf("%w: it is sent without its prototype, since there are at most %d, with names of up to %d bytes",
			ErrTooLarge, MaxPrototypes, maxPrototypeName))
		return s.prototypes[0]
	}
	p := &prototype{id: uint32(len(s.prototypes)), label: label}
	for number, col := range s.columns {
		// What is left out here goes with each instance instead, and is reported there if it is at fault.
		c := s.schema.components[number]
		if c.ownerOnly || col.custom() || !col.encodePrototype(&s.encoded, label) || s.checkEncoded(c, &p.fields) != nil {
			continue
		}
		p.components = append(p.components, c)
		p.fields.set(entry{id: c.presence}, []byte(present))
		for i := range c.fields {
			slot, value := s.schema.slots[c.field(i)], s.encoded.field(i)
			if !slot.ownerOnly && !bytes.Equal(value, slot.zero) {
				p.fields.set(entry{id: c.field(i)}, value)
			}
		}
	}
	p.record = s.appendPrototype(nil, p)
	s.prototypes, s.byLabel[label] = append(s.prototypes, p), p
	return p
}

const maxPrototypeName = 1 << 10

// captureCustoms works out the components that differ by client, for the
// entities that the peer was told to look at. It calls game code, so it runs
// on the world's goroutine, between the two parallel phases.
func (p *Peer) captureCustoms() {
	s := p.source
	slices.Sort(p.staleCustoms)
	for _, i := range slices.Compact(p.staleCustoms) {
		own, k, e := p.customs[i], p.known.find(i), s.feed.Entity(i)
		if own == nil {
			own = &detail{proto: s.prototypes[0]}
			p.customs[i] = own
		}
		own.born = s.now.tick // edits are not worth logging for one client
		for _, c := range s.details[i].rare.customs {
			has := s.columns[c.number].encode(&s.encoded, e, p.cfg.Session)
			if s.capture(e, c, own, has, false) != 0 {
				p.owe(k, s.now.tick-1)
			}
		}
	}
	p.staleCustoms = p.staleCustoms[:0]
}
