package protocol

import (
	"encoding/binary"
	"fmt"
)

// An Ack says which of the last 65 packets a client has taken.
//
//	u8   bit 0: it asks for a resync; bits 4-7: epoch
//	u16  the newest sequence that it took
//	u64  bit n: it took the packet n+1 before that
type Ack struct {
	Epoch    Epoch
	Resync   bool
	Sequence uint16
	Earlier  uint64
}

const (
	ackLen    = 11
	ackResync = 1 << 0
)

// Append appends the acknowledgement.
func (a Ack) Append(dst []byte) []byte {
	dst = append(dst, byte(a.Epoch)<<epochShift|flag(a.Resync, ackResync))
	dst = binary.LittleEndian.AppendUint16(dst, a.Sequence)
	return binary.LittleEndian.AppendUint64(dst, a.Earlier)
}

// ParseAck parses exactly one acknowledgement.
func ParseAck(b []byte) (Ack, error) {
	if len(b) != ackLen {
		return Ack{}, fmt.Errorf("%w acknowledgement of %d bytes", ErrMalformed, len(b))
	}
	return Ack{
		Epoch:    Epoch(b[0] >> epochShift),
		Resync:   b[0]&ackResync != 0,
		Sequence: binary.LittleEndian.Uint16(b[1:]),
		Earlier:  binary.LittleEndian.Uint64(b[3:]),
	}, nil
}
