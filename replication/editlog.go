package replication

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
)

const (
	// minEditedBytes is the size from which a field is sent as edits.
	minEditedBytes = 48
	// maxLoggedEdits bounds one field's log. A client further behind gets the whole field,
	// so it must outlast the transfer of the largest entity at a usual rate.
	maxLoggedEdits = 1024
)

// An editLog is the unbroken run of a large field's latest changes. It is kept
// smaller than half of the field, so sending any part of it beats sending the field.
type editLog struct {
	id      fieldID
	edits   []edit // oldest first
	scripts []byte // end to end
}

// An edit turns the value that the field had from one tick on into that of a later tick.
type edit struct {
	from, to ecs.Tick
	size     int
}

// logOf is nil if the field has none.
func (d *detail) logOf(id fieldID) *editLog {
	if d.rare != nil {
		for i := range d.rare.logs {
			if d.rare.logs[i].id == id {
				return &d.rare.logs[i]
			}
		}
	}
	return nil
}

// dropLogs forgets the edits of the fields from first up to end.
func (d *detail) dropLogs(first, end fieldID) {
	if d.rare != nil {
		d.rare.logs = slices.DeleteFunc(d.rare.logs, func(l editLog) bool { return l.id >= first && l.id < end })
	}
}

// logEdit records a change to a field, before the field itself is set.
func (s *Source) logEdit(d *detail, id fieldID, old, value []byte) {
	from := max(d.born, d.fields.tickOf(id), d.fields.tickOf(s.schema.slots[id].component.presence))
	limit := len(value) / 2
	ok := from < s.now.tick && len(old) >= minEditedBytes && len(value) >= minEditedBytes
	if ok {
		s.script, ok = s.differ.Append(s.script[:0], old, value, limit)
	}
	if !ok {
		d.dropLogs(id, id+1)
		return
	}
	log := d.logOf(id)
	if log == nil {
		rare := d.rarities()
		rare.logs = append(rare.logs, editLog{id: id})
		log = &rare.logs[len(rare.logs)-1]
	}
	for len(log.edits) == maxLoggedEdits || len(log.scripts)+len(s.script) > limit {
		log.scripts = slices.Delete(log.scripts, 0, log.edits[0].size)
		log.edits = slices.Delete(log.edits, 0, 1)
	}
	log.edits = append(log.edits, edit{from, s.now.tick, len(s.script)})
	log.scripts = append(log.scripts, s.script...)
}

// after returns the edits that follow the value held at since, and their
// scripts, or none if the log doesn't reach back that far.
func (l *editLog) after(since ecs.Tick) ([]edit, []byte) {
	if l == nil || l.edits[0].from > since {
		return nil, nil
	}
	edits, scripts := l.edits, l.scripts
	for len(edits) > 0 && edits[0].to <= since {
		edits, scripts = edits[1:], scripts[edits[0].size:]
	}
	return edits, scripts
}
