package protocol

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// A Header starts a state packet. Records follow it to the packet's end.
//
//	u8   bits 0-1: the width of an entity index, less 1; bit 2: streaming; bit 3: set, but in version 1; bits 4-7: epoch
//	u16  sequence
//	u32  tick
type Header struct {
	Stamp
	Epoch Epoch
	// Streaming is set while the view has yet to arrive in full, after a join or a teleport.
	Streaming bool
	Sequence  uint16
}

// HeaderLen is the length of a [Header].
const HeaderLen = 7

const (
	widthMask       = 3
	headerStreaming = 1 << 2
	headerVersion2  = 1 << 3
	epochShift      = 4
)

// Append appends the header.
func (h Header) Append(dst []byte) []byte {
	dst = append(dst, byte(h.Epoch)<<epochShift|flag(h.Streaming, headerStreaming)|flag(!h.Version1, headerVersion2)|byte(h.Width-1))
	dst = binary.LittleEndian.AppendUint16(dst, h.Sequence)
	return binary.LittleEndian.AppendUint32(dst, uint32(h.Tick))
}

var errHeader = fmt.Errorf("%w packet header", ErrMalformed)

// ParsePacket returns a packet's header, and the bytes of its records.
func ParsePacket(packet []byte) (Header, []byte, error) {
	if len(packet) < HeaderLen {
		return Header{}, nil, errHeader
	}
	h := Header{
		Stamp:     Stamp{Tick: ecs.Tick(binary.LittleEndian.Uint32(packet[3:])), Width: int(packet[0]&widthMask) + 1},
		Epoch:     Epoch(packet[0] >> epochShift),
		Streaming: packet[0]&headerStreaming != 0,
		Sequence:  binary.LittleEndian.Uint16(packet[1:]),
	}
	h.Version1 = packet[0]&headerVersion2 == 0
	if !h.valid() {
		return Header{}, nil, errHeader
	}
	return h, packet[HeaderLen:], nil
}

// An Epoch counts a client's resyncs, modulo 16. Packets and acknowledgements of another epoch are ignored.
type Epoch uint8

const epochMask = 0xF

// Next returns the epoch that a resync starts.
func (e Epoch) Next() Epoch { return (e + 1) & epochMask }

// A Stamp is the context that is needed to write or read a record: the tick, the version, and the width of an index.
type Stamp struct {
	// Tick is the tick that they describe. Ages count back from it.
	Tick ecs.Tick
	// Version1 is set for a packet of that version, which only a replay holds.
	Version1 bool
	// Width is the number of bytes in an entity index.
	Width int
}

// MaxIndexWidth is the width of an index in the largest world.
const MaxIndexWidth = 3

// IndexWidth returns the width that holds every index of a world with so many slots.
func IndexWidth(slots int) int { return max((bits.Len(uint(max(slots-1, 0)))+7)/8, 1) }

func (s Stamp) valid() bool { return s.Tick != 0 && s.Width >= 1 && s.Width <= MaxIndexWidth }

// appendHead appends the first byte of a record and an entity's index.
func (s Stamp) appendHead(dst []byte, first byte, index uint32) []byte {
	return binary.LittleEndian.AppendUint32(dst, index<<8|uint32(first))[:len(dst)+1+s.Width]
}
