package tickwire

import (
	"encoding/binary"
	"fmt"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/driver"
	"github.com/tickwire/tickwire/netchan"
)

// Our messages, in the range that GoldSrc leaves to games. 66 is avoided: at the
// head of a fragmented message it could begin the marker of a compressed one.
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

	// FirstRawOpcode is the lowest opcode that a game may use for raw messages of its own.
	FirstRawOpcode netchan.Opcode = 96
)

// outsideGame marks an event for a session that is not playing, which its client must not record.
const outsideGame = 1

// A hello rides in the request to connect.
//
//	"TW", u8 version, u64 schema hash, the game's token
type hello struct {
	schema uint64
	token  []byte
}

const (
	helloMagic   = "TW"
	helloVersion = 2
	helloLen     = len(helloMagic) + 1 + 8

	// MaxToken bounds [ClientConfig.Token].
	MaxToken int = 8 << 10
	// MaxClassicToken bounds it in classic mode.
	MaxClassicToken = netchan.MaxClassicHello - helloLen
)

func (h hello) encode() []byte {
	return append(binary.LittleEndian.AppendUint64(append([]byte(helloMagic), helloVersion), h.schema), h.token...)
}

func parseHello(b []byte) (hello, error) {
	if len(b) < helloLen || string(b[:len(helloMagic)]) != helloMagic {
		return hello{}, errNotTickwire
	}
	if version := b[len(helloMagic)]; version != helloVersion {
		return hello{}, fmt.Errorf("%w: the client speaks version %d of Tickwire's protocol, and the server %d", netchan.ErrVersion, version, helloVersion)
	}
	return hello{binary.LittleEndian.Uint64(b[len(helloMagic)+1:]), b[helloLen:]}, nil
}

// A welcome rides in the accept. A client ignores bytes after those that it knows.
//
//	u16 ticks a second
func encodeWelcome(tickRate int) []byte {
	return binary.LittleEndian.AppendUint16(nil, uint16(tickRate))
}

func parseWelcome(b []byte) (tickRate int, ok bool) {
	if len(b) < 2 {
		return 0, false
	}
	tickRate = int(binary.LittleEndian.Uint16(b))
	return tickRate, tickRate >= 1 && tickRate <= MaxTickRate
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

// hello returns what rides in the request to connect.
func (c *Client) hello(token []byte) []byte { return hello{c.schema.Hash(), token}.encode() }
