package replication

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/tickwire/tickwire/ecs"
)

// Limits.
const (
	// MaxPacketBytes bounds a state packet.
	MaxPacketBytes = 1200
	// MaxEntityBytes bounds the encoded fields of one entity: 1 MiB, and room
	// for their framing. A change that would pass it is an error, and is not sent.
	MaxEntityBytes = 1<<20 + 1<<12
	// MaxPrototypes bounds the prototypes that one server replicates.
	MaxPrototypes = 1 << 16
	// MaxReplicaEntities bounds the entities that a client holds or has references to.
	MaxReplicaEntities = 1 << 22
	// MaxReplicaBytes bounds the encoded fields of all that a client holds, each instance of a prototype counted in full.
	MaxReplicaBytes = 512 << 20
)

const (
	// maxUpdatePackets bounds what one client is sent in one tick.
	maxUpdatePackets = 32
	// maxBytesInFlight and maxPacketsInFlight bound what a client has not
	// acknowledged. Past either it is sent empty packets, and is owed the rest.
	maxBytesInFlight   = 128 << 10
	maxPacketsInFlight = 512
	// resyncTicks is the least time between two resyncs of one client.
	resyncTicks = 64
)

// protocolVersion is part of the schema hash, so that it is checked at connect.
const protocolVersion = 1

// A state packet is a header and then records, to its end. docs/state-protocol.md is the full specification.
//
//	u8   bits 0-1: the width of an entity index, less 1; bit 2: streaming; bits 4-7: epoch
//	u16  sequence
//	u32  tick
const (
	headerLen      = 7
	maxRecordLen   = MaxPacketBytes - headerLen
	headerStreams  = 1 << 2
	epochShift     = 4
	epochMask      = 0xF
	widthMask      = 3
	maxIndexWidth  = 3
	maxRecordBytes = 4 * MaxEntityBytes // with ids, edits and a client's own fields
)

func (*keeper) TickOf(packet []byte) ecs.Tick {
	if len(packet) < headerLen {
		return 0
	}
	return ecs.Tick(binary.LittleEndian.Uint32(packet[3:]))
}

// The first byte of a record.
const (
	// 0 to 191: a move. Bit 0: it has an angle; the rest: its age, less 1.
	maxMoveAge = 96

	kindWhole       = 192 // to 223, with these flags
	wholeSameParent = 1 << 0
	wholeTurned     = 1 << 1
	wholeFields     = 1 << 2
	wholeSpawned    = 1 << 3
	wholePrivate    = 1 << 4

	kindPatch    = 224 // to 227, with these flags
	patchPose    = 1 << 0
	patchPrivate = 1 << 1

	kindPrivateMove = 228
	kindLeave       = 229
	kindDelete      = 230
	kindPrototype   = 231
	kindPiece       = 232
)

// A record that fits no packet goes in pieces.
const (
	pieceLen      = 1160
	transferSlots = 8
	blobHeaderLen = 5 // u32 tick, u8 index width
)

// An acknowledgement says what a client has of the last 65 packets.
//
//	u8   bit 0: it asks for a resync; bits 4-7: epoch
//	u16  the newest sequence that it took
//	u64  bit n: it took the one n+1 before that
type ack struct {
	epoch    uint8
	resync   bool
	sequence uint16
	earlier  uint64
}

const ackLen = 11

func (a ack) append(dst []byte) []byte {
	dst = append(dst, a.epoch<<epochShift|flag(a.resync, 1))
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16(dst, a.sequence), a.earlier)
}

func parseAck(b []byte) (ack, bool) {
	if len(b) != ackLen {
		return ack{}, false
	}
	return ack{b[0] >> epochShift, b[0]&1 != 0, binary.LittleEndian.Uint16(b[1:]), binary.LittleEndian.Uint64(b[3:])}, true
}

func flag(on bool, bit byte) byte {
	if on {
		return bit
	}
	return 0
}

// A stamp is what a record is written and read against.
type stamp struct {
	tick  ecs.Tick
	width int // bytes in an entity index
}

func indexWidth(slots int) int { return max((bits.Len(uint(max(slots-1, 0)))+7)/8, 1) }

func (s stamp) appendHead(dst []byte, kind byte, index uint32) []byte {
	return binary.LittleEndian.AppendUint32(dst, index<<8|uint32(kind))[:len(dst)+1+s.width]
}

// sealLength turns the byte at dst[at] into the length of all that follows it.
func sealLength(dst []byte, at int) []byte {
	n := len(dst) - at - 1
	var buf [binary.MaxVarintLen32]byte
	length := binary.AppendUvarint(buf[:0], uint64(n))
	dst = append(dst, length[1:]...)
	copy(dst[at+len(length):], dst[at+1:at+1+n])
	copy(dst[at:], length)
	return dst
}

// ErrMalformed is the cause of every error that is due to a peer's bytes.
var ErrMalformed = errors.New("malformed")

// A cursor reads a record's framing. Once it runs out it yields zeros, and stays failed.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) bytes(n uint32) []byte {
	if uint64(n) > uint64(len(c.rest)) {
		c.fail()
		return nil
	}
	b := c.rest[:n]
	c.rest = c.rest[n:]
	return b
}

// fixed reads a little-endian integer of up to 4 bytes.
func (c *cursor) fixed(width int) uint32 {
	var v uint32
	for i, b := range c.bytes(uint32(width)) {
		v |= uint32(b) << (8 * i)
	}
	return v
}

func (c *cursor) uvarint() uint32 {
	v, n := binary.Uvarint(c.rest)
	if n <= 0 || v>>32 != 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return uint32(v)
}

func (c *cursor) varint() int64 {
	v, n := binary.Varint(c.rest)
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return v
}

// block reads a length and that many bytes.
func (c *cursor) block() []byte { return c.bytes(c.uvarint()) }
