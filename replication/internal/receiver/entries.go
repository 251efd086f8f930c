package receiver

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/splice"
)

// editRule says which of a record's edits apply. The zero value allows none.
type editRule struct {
	allowed bool
	// An edit of this age or older is in the ghost already.
	oldAge ecs.Tick
}

// readFullEntries makes r.next the entries of a full state or of a prototype, and lists their components in r.affected.
func (r *Receiver) readFullEntries(entries []byte, prototype *schema.Prototype) error {
	r.next.Clear()
	return r.readEntries(entries, prototype, editRule{})
}

// readPatchEntries makes r.next the values of a base, which is of an age, with a patch's entries applied.
// It lists their components in r.affected.
func (r *Receiver) readPatchEntries(entries []byte, base *schema.Values, prototype *schema.Prototype, age ecs.Tick) error {
	r.next.CopyFrom(base)
	return r.readEntries(entries, prototype, editRule{allowed: true, oldAge: age})
}

func (r *Receiver) readEntries(entries []byte, prototype *schema.Prototype, rule editRule) (err error) {
	state := schema.State{Own: &r.next, Prototype: prototype, Schema: r.schema}
	r.affected = r.affected[:0]
	var typ *schema.Component
	var entry protocol.Entry
	for edits := 0; len(entries) > 0; {
		entries, err = protocol.CutEntry(entries, &entry)
		if err != nil {
			return err
		}
		if !r.schema.HasField(entry.Field) {
			return protocol.Malformed("there is no field %d", entry.Field)
		}
		id, value := schema.FieldID(entry.Field), entry.Data
		if typ != r.schema.ComponentOf(id) {
			typ, edits = r.schema.ComponentOf(id), 0
			if slices.Contains(r.affected, typ) {
				return protocol.Malformed("the fields of %s are not together", typ.Name)
			}
			r.affected = append(r.affected, typ)
		}

		if entry.IsEdit {
			edits++
			if !rule.allowed || edits > protocol.MaxEdits*len(typ.Fields) {
				return protocol.Malformed("an edit of %s", typ.Name)
			}
			if entry.Age >= rule.oldAge {
				continue
			}
			r.edited, err = splice.Apply(r.edited[:0], state.Value(id), entry.Data, protocol.MaxEntityBytes)
			if err != nil && r.columns.Adapter.MayIgnore(id) {
				continue
			}
			if err != nil {
				return protocol.Malformed("an edit of %s: %v", typ.Name, err)
			}
			value = r.edited
		}
		if err := r.setNext(typ, id, value); err != nil {
			return err
		}
	}
	return nil
}

// setNext sets one of r.next's values. A presence first drops the component's others.
func (r *Receiver) setNext(typ *schema.Component, id schema.FieldID, value []byte) error {
	if id == typ.Presence {
		if string(value) != schema.Present && string(value) != schema.Absent {
			return protocol.Malformed("the presence of %s", typ.Name)
		}
		r.next.Drop(typ)
	}
	r.next.Set(schema.Entry{ID: id}, value)
	if r.next.Size() > protocol.MaxLargeRecordBytes {
		return protocol.Malformed("an entity is past MaxEntityBytes")
	}
	return nil
}
