package protocol

// A Prototype is the baseline of the full states that name its id.
//
//	u8       231
//	uvarint  id
//	block    name
//	block    entries
type Prototype struct {
	ID      uint32
	Name    []byte
	Entries []byte
}

// Append appends the record. It is the same under every stamp.
func (p *Prototype) Append(dst []byte) []byte {
	dst = appendUvarint(append(dst, prototypeByte), p.ID)
	return appendBlock(appendBlock(dst, p.Name), p.Entries)
}

// Prototype parses a record of [KindPrototype].
func (r *Reader) Prototype(p *Prototype) error {
	r.byte()
	*p = Prototype{ID: r.uvarint(), Name: r.block(), Entries: r.noteEntries()}
	if !r.failed && (p.ID > MaxPrototypes || len(p.Name) > MaxPrototypeName) {
		return Malformed("prototype %d is past the limits", p.ID)
	}
	return r.err()
}
