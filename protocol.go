package tickwire

import (
	"encoding/binary"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/netchan"
)

// Our opcodes are in the range that GoldSrc leaves to games. 66 is unused, because at the start of a fragmented message
// it could be mistaken for the marker of a compressed message.
const (
	opState      netchan.Opcode = 64 // to the client: a state packet
	opAck        netchan.Opcode = 65 // to the server: an acknowledgement of state packets
	opEvent      netchan.Opcode = 67 // a reliable event; to the client it follows a uvarint of twice the tick, plus outsideGame
	opLossyEvent netchan.Opcode = 68 // an unreliable one, likewise
	opAttach     netchan.Opcode = 69 // to the client: u32 index and u32 generation of its entity
	opInputs     netchan.Opcode = 70 // to the server: the newest inputs; see replication/internal/prediction
	opReceipt    netchan.Opcode = 71 // to the client: when its inputs arrive
	opCommands   netchan.Opcode = 72 // to the server: the commands that it has yet to acknowledge
	opQuery      netchan.Opcode = 73 // to the server: the entities that the client predicts
	opReport     netchan.Opcode = 74 // to the client: the answer to that
	opLaterEvent netchan.Opcode = 75 // to the server: u32 tick, u32 count of commands, and an event that must wait for those
	opMentions   netchan.Opcode = 76 // to the client: deleted entities that reliable events name; see mentions.go

	// These are for a client of another build; see serverbuilds.go.
	opDescribe    netchan.Opcode = 77 // to the server: a request for the description of its types
	opDescription netchan.Opcode = 78 // to the client: a piece of that
	opAdapted     netchan.Opcode = 79 // to the server: the types and fields that the client lacks
	opUnmappable  netchan.Opcode = 80 // to the server, in place of that: why the client can't map them, as text

	// FirstRawOpcode is the lowest opcode that a game may use for raw messages of its own.
	FirstRawOpcode netchan.Opcode = 96
)

// outsideGame marks an event for a session that is not playing, which its client must not record.
const outsideGame = 1

// A hello rides in the request to connect.
//
//	"TW", u8 version, u64 schema hash, [u32 build number, if the version has the bit helloNumbered],
//	[u64 digest of the limits, if it has the bit helloLimited], the game's token
type hello struct {
	build Build
	// limits is the digest of the build's maxbytes and rate options, which its hash leaves out. It is zero if there are none.
	limits uint64
	token  []byte
}

const (
	helloMagic    = "TW"
	helloVersion  = 2
	helloNumbered = 0x80
	helloLimited  = 0x40
	helloLen      = len(helloMagic) + 1 + 8

	// MaxToken bounds [ClientConfig.Token].
	MaxToken int = 8 << 10
	// MaxClassicToken bounds [ClientConfig.Token] in classic mode. Setting [ClientConfig.BuildNumber] lowers the limit
	// by 4 bytes.
	MaxClassicToken = netchan.MaxClassicHello - helloLen
)

func (h hello) encode() []byte {
	b := binary.LittleEndian.AppendUint64(append([]byte(helloMagic), helloVersion), h.build.Schema)
	if h.build.Number != 0 {
		b[len(helloMagic)] |= helloNumbered
		b = binary.LittleEndian.AppendUint32(b, h.build.Number)
	}
	if h.limits != 0 {
		b[len(helloMagic)] |= helloLimited
		b = binary.LittleEndian.AppendUint64(b, h.limits)
	}
	return append(b, h.token...)
}

func parseHello(b []byte) (hello, error) {
	if len(b) < helloLen || string(b[:len(helloMagic)]) != helloMagic {
		return hello{}, errNotTickwire
	}
	if version := b[len(helloMagic)] &^ (helloNumbered | helloLimited); version != helloVersion {
		return hello{}, fmt.Errorf("%w: the client speaks version %d of Tickwire's protocol, and the server %d", netchan.ErrVersion, version, helloVersion)
	}
	h := hello{build: Build{Schema: binary.LittleEndian.Uint64(b[len(helloMagic)+1:])}, token: b[helloLen:]}
	if b[len(helloMagic)]&helloNumbered != 0 {
		if len(h.token) < 4 {
			return hello{}, errNotTickwire
		}
		h.build.Number, h.token = binary.LittleEndian.Uint32(h.token), h.token[4:]
	}
	if b[len(helloMagic)]&helloLimited != 0 {
		if len(h.token) < 8 {
			return hello{}, errNotTickwire
		}
		h.limits, h.token = binary.LittleEndian.Uint64(h.token), h.token[8:]
	}
	return h, nil
}

// A welcome rides in the accept. A client ignores bytes after those that it knows.
//
//	u16 ticks a second, [u8 flags, [u64 digest of the server's description, if they have the bit welcomeOther]]
type welcome struct {
	tickRate int
	// isOther is set if the client is of another build than the server.
	isOther bool
	digest  uint64
}

const welcomeOther = 1

func (w welcome) encode() []byte {
	b := binary.LittleEndian.AppendUint16(nil, uint16(w.tickRate))
	if w.isOther {
		b = binary.LittleEndian.AppendUint64(append(b, welcomeOther), w.digest)
	}
	return b
}

func parseWelcome(b []byte) (w welcome, ok bool) {
	if len(b) < 2 {
		return w, false
	}
	w.tickRate, w.isOther = int(binary.LittleEndian.Uint16(b)), len(b) > 2 && b[2]&welcomeOther != 0
	if w.isOther {
		if len(b) < 3+8 {
			return w, false
		}
		w.digest = binary.LittleEndian.Uint64(b[3:])
	}
	return w, w.tickRate >= 1 && w.tickRate <= MaxTickRate
}

func encodeAttach(e ecs.Entity) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, e.Index()), e.Generation())
}

func parseAttach(b []byte) (ecs.Entity, bool) {
	if len(b) != 8 {
		return ecs.Entity{}, false
	}
	return ecs.EntityAt(binary.LittleEndian.Uint32(b), binary.LittleEndian.Uint32(b[4:])), true
}

func sendEvent(conn *netchan.Conn, payload []byte, reliable bool) error {
	if reliable {
		return conn.Send(opEvent, payload)
	}
	return conn.SendUnreliable(opLossyEvent, payload)
}

// sendLaterEvent sends an event that names a spawn which the server will make on a tick.
func sendLaterEvent(conn *netchan.Conn, wait driver.EventWait, payload []byte, reliable bool) error {
	message := binary.LittleEndian.AppendUint32(nil, uint32(wait.Tick))
	message = append(binary.LittleEndian.AppendUint32(message, wait.Commands), payload...)
	if reliable {
		return conn.Send(opLaterEvent, message)
	}
	return conn.SendUnreliable(opLaterEvent, message)
}

func parseLaterEvent(message []byte) (wait driver.EventWait, payload []byte, ok bool) {
	if len(message) < 8 {
		return wait, nil, false
	}
	wait.Tick, wait.Commands = ecs.Tick(binary.LittleEndian.Uint32(message)), binary.LittleEndian.Uint32(message[4:])
	return wait, message[8:], true
}
