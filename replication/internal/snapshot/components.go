package snapshot

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// A pass says why a component is being compared, and so what is done about a problem.
type pass uint8

const (
	// firstPass puts off a component that is too large, since the entity's others may shrink in this tick.
	firstPass pass = iota
	// finalPass reports a component that can't be sent.
	finalPass
	// auditPass reports each field that differs, since nobody dirtied it.
	auditPass
)

// commitComponents compares each component that was removed or dirtied, or all of them, with its last sent state.
func (s *Snapshot) commitComponents(all bool) {
	for _, c := range s.removed {
		if s.world.Alive(c.entity) && !c.column.Has(c.entity) {
			s.commitComponent(c, finalPass)
		}
	}
	s.removed = s.removed[:0]

	if all {
		for i := range s.columns.All {
			s.commitColumn(&s.columns.All[i], true, firstPass)
		}
	} else {
		s.dirtied = s.columns.AppendChanged(s.dirtied[:0])
		for _, column := range s.dirtied {
			s.commitColumn(column, false, firstPass)
		}
	}
	for _, c := range s.tooLarge {
		s.commitComponent(c, finalPass)
	}
	s.tooLarge = s.tooLarge[:0]

	if s.audit && !all {
		for i := range s.columns.All {
			if column := &s.columns.All[i]; !column.PerClient() {
				s.commitColumn(column, true, auditPass)
			}
		}
	}
}

func (s *Snapshot) commitColumn(column *schema.Column, all bool, why pass) {
	if all {
		s.changed = column.AppendAll(s.changed[:0])
	} else {
		s.changed = column.AppendChanged(s.changed[:0])
	}
	for _, e := range s.changed {
		s.commitComponent(component{e, column}, why)
	}
}

func (s *Snapshot) commitComponent(c component, why pass) {
	i := c.entity.Index()
	d := &s.details[i]
	if !s.motions[i].is(networked) && c.column.Has(c.entity) {
		s.touch(i, networked|candidate)
	}
	if c.column.PerClient() {
		if rare := d.needRare(); !slices.Contains(rare.perClient, c.column) {
			rare.perClient = append(rare.perClient, c.column)
		}
		s.touch(i, hasPerClient|candidate)
		return
	}

	has := c.column.Encode(&s.encoded, c.entity, 0)
	changed := s.storeEncoded(c, d, has, why)
	if d.rare != nil && len(d.rare.editLogs) > 0 {
		s.motions[i].flags |= hasEditLog
	}
	if changed.public {
		m := s.touch(i, 0)
		m.addVersion(s.now.Tick)
		m.fieldsChanged = s.now.Tick
	}
	if changed.private {
		s.touch(i, hasPrivate)
		d.privateChanged = s.now.Tick
	}
}

// changedFields says which kinds of field have changed: those for everyone, and those for the owner alone.
type changedFields struct{ public, private bool }

// storeEncoded makes d hold the state in s.encoded, or no such component if has is false.
func (s *Snapshot) storeEncoded(c component, d *Detail, has bool, why pass) (changed changedFields) {
	typ := c.column.Type
	if has {
		if err := s.checkEncoded(typ, &d.values); err != nil {
			s.refuse(c, why, err)
			return changed
		}
	}
	state := schema.State{Own: &d.values, Prototype: &d.prototype.Prototype, Schema: s.schema}
	set := func(id schema.FieldID, value []byte) {
		d.values.Set(schema.Entry{ID: id, Changed: s.now.Tick, AtBaseline: bytes.Equal(value, state.Baseline(id))}, value)
		if s.schema.OwnerOnly(id) {
			changed.private = true
		} else {
			changed.public = true
		}
	}
	if has != state.Has(typ) {
		d.values.Drop(typ)
		d.dropEditLogs(typ.Presence, typ.EndID())
		if has {
			set(typ.Presence, []byte(schema.Present))
		} else {
			set(typ.Presence, []byte(schema.Absent))
		}
	}
	if !has {
		return changed
	}
	for i := range typ.Fields {
		id, value := typ.FieldID(i), s.encoded.Field(i)
		if old := state.Value(id); !bytes.Equal(old, value) {
			s.logEdit(d, id, old, value)
			set(id, value)
			if why == auditPass {
				s.report(c.entity, typ.Name, typ.Fields[i].Name, ErrNotDirtied)
			}
		}
	}
	return changed
}

// refuse deals with a component that can't be sent. It keeps its last good state.
func (s *Snapshot) refuse(c component, why pass, err error) {
	switch {
	case why == firstPass && errors.Is(err, ErrTooLarge):
		s.tooLarge = append(s.tooLarge, c)
	case why != auditPass:
		s.report(c.entity, c.column.Type.Name, "", err)
	}
}

// checkEncoded says whether s.encoded may replace a component among the values.
func (s *Snapshot) checkEncoded(typ *schema.Component, values *schema.Values) error {
	if err := s.encoded.Err(); err != nil {
		return err
	}
	size := values.Size() + len(s.encoded.Buf)
	if size <= protocol.MaxEntityBytes {
		return nil
	}
	size -= values.SizeOf(typ)
	if size <= protocol.MaxEntityBytes {
		return nil
	}
	return fmt.Errorf("%w: the entity would take %d bytes, and the limit is %d", ErrTooLarge, size, protocol.MaxEntityBytes)
}

// A PerClientState is the components of one entity that differ by client, as one client is to have them. The zero value has none.
type PerClientState struct{ detail Detail }

// Changed returns the tick of the last change to any of the components.
func (p *PerClientState) Changed() (tick ecs.Tick) {
	for _, e := range p.detail.values.Entries() {
		tick = max(tick, e.Changed)
	}
	return tick
}

// Size returns how many bytes the components take.
func (p *PerClientState) Size() int { return p.detail.Size() }

// UpdatePerClient asks the game for a session's state of entity i, and reports whether that has changed.
// It runs game code, so only the world's goroutine may call it.
func (s *Snapshot) UpdatePerClient(state *PerClientState, i uint32, session events.SessionID) (changed bool) {
	d, e := &state.detail, s.interest.Entity(i)
	// An edit log is not worth keeping for one client. Marking the state as born in this tick prevents one.
	d.prototype, d.born = s.prototypes[0], s.now.Tick
	for _, column := range s.details[i].rare.perClient {
		has := column.Encode(&s.encoded, e, session)
		fields := s.storeEncoded(component{e, column}, d, has, finalPass)
		changed = changed || fields.public || fields.private
	}
	return changed
}
