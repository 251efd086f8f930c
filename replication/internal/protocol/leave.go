package protocol

// A Leave tells a client to drop whatever it holds under an index.
//
//	u8     229 if the entity has left the view, or 230 if it was deleted
//	index
type Leave struct {
	Index   uint32
	Deleted bool
}

// Append appends the record.
func (l Leave) Append(dst []byte, s Stamp) []byte {
	if l.Deleted {
		return s.appendHead(dst, deleteByte, l.Index)
	}
	return s.appendHead(dst, leaveByte, l.Index)
}

// Leave parses a record of [KindLeave].
func (r *Reader) Leave(l *Leave) error {
	l.Deleted = r.byte() == deleteByte
	l.Index = r.fixed(r.Stamp.Width)
	return r.err()
}
