package protocol

import (
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
)

// An Entry sets one field, or edits its encoded bytes. Only a patch has edits.
//
//	uvarint field×2, one MessagePack value
//	uvarint field×2+1, uvarint age, block script
type Entry struct {
	// Field is the field's id in the schema.
	Field  uint32
	IsEdit bool
	// Age is how many ticks ago an edit was made.
	Age ecs.Tick
	// Data is the value, or the edit's script for package splice.
	Data []byte
}

// AppendValue appends an entry that sets a field.
func AppendValue(dst []byte, field uint32, value []byte) []byte {
	return append(appendUvarint(dst, field<<1), value...)
}

// AppendEdit appends an entry that edits a field.
func AppendEdit(dst []byte, field uint32, age ecs.Tick, script []byte) []byte {
	return appendBlock(appendUvarint(appendUvarint(dst, field<<1|1), uint32(age)), script)
}

// CutEntry parses the first of a record's entries, and returns the rest.
func CutEntry(entries []byte, e *Entry) (rest []byte, err error) {
	c := cursor{rest: entries}
	code := c.uvarint()
	*e = Entry{Field: code >> 1, IsEdit: code&1 != 0}
	if e.IsEdit || c.failed {
		e.Age, e.Data = ecs.Tick(c.uvarint()), c.block()
		return c.rest, c.err()
	}
	size, err := wire.Size(c.rest)
	if err != nil {
		return nil, Malformed("the value of field %d: %v", e.Field, err)
	}
	e.Data = c.rest[:size]
	return c.rest[size:], nil
}
