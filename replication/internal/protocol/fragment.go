package protocol

import (
	"encoding/binary"

	"github.com/tickwire/tickwire/ecs"
)

// A Fragment is a part of a large record, which is one that fits no packet.
//
//	u8       232
//	uvarint  serial
//	uvarint  size
//	uvarint  number
//	bytes    FragmentLen of them, or fewer in the last
//
// A large record takes many ticks to send, so it carries its own stamp. The fragments are cut from:
//
//	u32 tick, u8 index width, [u8 233, uvarint generation of the parent], record
type Fragment struct {
	// Serial names the transfer. The client gathers it in slot Serial mod [TransferSlots].
	Serial uint32
	// Size is that of the whole large record, with its stamp.
	Size uint32
	// Number counts the fragments from 0.
	Number uint32
	Data   []byte
}

const (
	// FragmentLen is the length of the data in every fragment but the last.
	FragmentLen = 1160
	// TransferSlots is how many large records may be on their way to a client at once.
	TransferSlots = 8

	stampLen = 5
)

// FragmentCount returns how many fragments a large record of this size has.
func FragmentCount(size uint32) uint32 { return (size + FragmentLen - 1) / FragmentLen }

// CutFragment returns one fragment of a large record.
func CutFragment(large []byte, serial, number uint32) Fragment {
	data := large[number*FragmentLen:]
	return Fragment{Serial: serial, Size: uint32(len(large)), Number: number, Data: data[:min(len(data), FragmentLen)]}
}

// Append appends the record. It is the same under every stamp.
func (f *Fragment) Append(dst []byte) []byte {
	dst = appendUvarint(append(dst, fragmentByte), f.Serial)
	return append(appendUvarint(appendUvarint(dst, f.Size), f.Number), f.Data...)
}

// Fragment parses a record of [KindFragment].
func (r *Reader) Fragment(f *Fragment) error {
	r.byte()
	*f = Fragment{Serial: r.uvarint(), Size: r.uvarint(), Number: r.uvarint()}
	if f.Size > MaxLargeRecordBytes+stampLen || f.Number >= FragmentCount(f.Size) {
		return Malformed("fragment %d of a record of %d bytes", f.Number, f.Size)
	}
	f.Data = r.bytes(min(FragmentLen, f.Size-f.Number*FragmentLen))
	return r.err()
}

// StartLargeRecord returns the start of a large record, to which the record itself is to be appended.
func (s Stamp) StartLargeRecord() []byte {
	return append(binary.LittleEndian.AppendUint32(nil, uint32(s.Tick)), byte(s.Width))
}

// AppendParentGeneration appends, to the start of a large record, the generation of the parent that the record
// names by its index. The client can then tell if that parent has gone by the time that the record is complete.
func AppendParentGeneration(start []byte, generation uint32) []byte {
	return appendUvarint(append(start, parentByte), generation)
}

// ParseLargeRecord returns a reader of the record that was put together from fragments.
func ParseLargeRecord(large []byte) (Reader, error) {
	c := cursor{rest: large}
	stamp := Stamp{Tick: ecs.Tick(c.fixed(4)), Width: int(c.byte())}
	if !stamp.valid() {
		return Reader{}, Malformed("the stamp of a record in fragments")
	}
	r := NewReader(c.rest, stamp)
	if r.More() && r.rest[0] == parentByte {
		r.byte()
		r.ParentGeneration = r.uvarint()
	}
	return r, r.err()
}
