package snapshot

import (
	"bytes"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A Prototype is a baseline, with the record that describes it to a client.
type Prototype struct {
	schema.Prototype
	Record []byte
}

// setPrototype gives a new entity its baseline.
func (s *Snapshot) setPrototype(e ecs.Entity, d *Detail) {
	d.prototype = s.prototypeOf(e)
	for _, c := range d.prototype.Components {
		if !s.columns.Of(c).Has(e) {
			d.values.Set(schema.Entry{ID: c.Presence, Changed: s.now.Tick}, []byte(schema.Absent))
		}
	}
}

// prototypeOf returns the baseline for an entity's prototype, which it makes on first use.
func (s *Snapshot) prototypeOf(e ecs.Entity) *Prototype {
	label := s.world.PrototypeOf(e)
	if label == nil {
		return s.prototypes[0]
	}
	if p := s.byLabel[label]; p != nil {
		return p
	}
	if len(s.prototypes) > protocol.MaxPrototypes || len(label.Name()) > protocol.MaxPrototypeName {
		s.report(e, "", "", fmt.Errorf("%w: it is sent without its prototype, since there are at most %d, with names of up to %d bytes",
			ErrTooLarge, protocol.MaxPrototypes, protocol.MaxPrototypeName))
		return s.prototypes[0]
	}
	p := &Prototype{Prototype: schema.Prototype{ID: uint32(len(s.prototypes)), Label: label}}
	for _, column := range s.columns.AppendProvided(nil, label) {
		s.addToPrototype(&p.Prototype, column)
	}
	record := protocol.Prototype{ID: p.ID, Name: []byte(label.Name()), Entries: p.Values.AppendEntries(nil)}
	p.Record = record.Append(nil)
	s.prototypes, s.byLabel[label] = append(s.prototypes, p), p
	return p
}

// addToPrototype adds the public fields of a component, if the prototype provides it. What
// is left out here goes with each instance instead, and is reported there if it is at fault.
func (s *Snapshot) addToPrototype(p *schema.Prototype, column *schema.Column) {
	c := column.Type
	if c.OwnerOnly || column.PerClient() {
		return
	}
	provided := column.EncodePrototype(&s.encoded, p.Label)
	if !provided || s.checkEncoded(c, &p.Values) != nil {
		return
	}
	p.Components = append(p.Components, c)
	p.Values.Set(schema.Entry{ID: c.Presence}, []byte(schema.Present))
	for i := range c.Fields {
		id, value := c.FieldID(i), s.encoded.Field(i)
		if !s.schema.OwnerOnly(id) && !bytes.Equal(value, s.schema.Zero(id)) {
			p.Values.Set(schema.Entry{ID: id}, value)
		}
	}
}
