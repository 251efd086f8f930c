package snapshot

import (
	"slices"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// minEditedBytes is the size from which a field is sent as edits.
const minEditedBytes = 48

// An editLog holds a large field's latest changes, with none left out. It is kept smaller than half of
// the field, so sending any part of it beats sending the field. A client that is further behind gets the
// whole field, so [protocol.MaxEdits] must outlast the transfer of the largest entity at a usual rate.
type editLog struct {
	id      schema.FieldID
	edits   []edit // oldest first
	scripts []byte // end to end
}

// An edit turns the value that the field had from one tick on into that of a later tick.
type edit struct {
	from, to ecs.Tick
	size     int
}

// editLog returns a field's log, or nil.
func (d *Detail) editLog(id schema.FieldID) *editLog {
	if d.rare != nil {
		for i := range d.rare.editLogs {
			if d.rare.editLogs[i].id == id {
				return &d.rare.editLogs[i]
			}
		}
	}
	return nil
}

// dropEditLogs forgets the edits of the fields from first up to end.
func (d *Detail) dropEditLogs(first, end schema.FieldID) {
	if d.rare != nil {
		d.rare.editLogs = slices.DeleteFunc(d.rare.editLogs, func(l editLog) bool { return l.id >= first && l.id < end })
	}
}

// logEdit records a change to a field. Call it before the field itself is set.
func (s *Snapshot) logEdit(d *Detail, id schema.FieldID, old, value []byte) {
	from := max(d.born, d.values.Changed(id), d.values.Changed(s.schema.ComponentOf(id).Presence))
	limit := len(value) / 2
	worthwhile := from < s.now.Tick && len(old) >= minEditedBytes && len(value) >= minEditedBytes
	if worthwhile {
		s.script, worthwhile = s.differ.Append(s.script[:0], old, value, limit)
	}
	if !worthwhile {
		d.dropEditLogs(id, id+1)
		return
	}
	log := d.editLog(id)
	if log == nil {
		rare := d.needRare()
		rare.editLogs = append(rare.editLogs, editLog{id: id})
		log = &rare.editLogs[len(rare.editLogs)-1]
	}
	for len(log.edits) == protocol.MaxEdits || len(log.scripts)+len(s.script) > limit {
		log.scripts = slices.Delete(log.scripts, 0, log.edits[0].size)
		log.edits = slices.Delete(log.edits, 0, 1)
	}
	log.edits = append(log.edits, edit{from, s.now.Tick, len(s.script)})
	log.scripts = append(log.scripts, s.script...)
}

// after returns the edits that follow the value held at since, and their scripts.
// It returns none if the log is nil, or doesn't reach back that far.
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
