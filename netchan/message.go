package netchan

import (
	"bytes"
	"encoding/binary"
)

// Opcode names a kind of message. Those from [FirstOpcode] up are the
// application's, and are framed as: u8 opcode, uvarint length, data.
type Opcode uint8

// FirstOpcode is the lowest opcode that the engine leaves to games.
const FirstOpcode Opcode = 64

// The engine's messages have no length: text ends at a zero byte.
const (
	opNop        Opcode = 1
	opDisconnect Opcode = 2  // to the client: text
	opCommand    Opcode = 3  // to the server: text
	opPrint      Opcode = 8  // to the client: text
	opStuffText  Opcode = 9  // to the client: text that the engine would run; we never do
	opUserMsg    Opcode = 39 // to the client: 18 bytes
	opChoke      Opcode = 42 // to the client
	opFileFailed Opcode = 49 // to the client: text
	// opPath is ours, from the reserved range: a token that the server sends to a
	// client's new address and that the client sends back.
	opPath Opcode = 60

	userMsgSize   = 18
	pathTokenSize = 8

	goodbyeCommand = "dropclient"
)

func appendFrame(dst []byte, op Opcode, size int) []byte {
	return binary.AppendUvarint(append(dst, byte(op)), uint64(size))
}

func appendText(dst []byte, op Opcode, text string) []byte {
	return append(append(append(dst, byte(op)), text...), 0)
}

// nextMessage splits the first message off a payload that is not empty. It
// fails on an unknown opcode too, since that message's length is unknown.
func nextMessage(payload []byte, toServer bool) (op Opcode, data, rest []byte, ok bool) {
	op, rest = Opcode(payload[0]), payload[1:]
	var size uint64
	switch {
	case op >= FirstOpcode:
		var n int
		size, n = binary.Uvarint(rest)
		if n <= 0 {
			return op, nil, nil, false
		}
		rest = rest[n:]
	case op == opNop, op == opChoke && !toServer:
	case op == opPath:
		size = pathTokenSize
	case op == opUserMsg && !toServer:
		size = userMsgSize
	case op.isText(toServer):
		data, rest, ok = bytes.Cut(rest, []byte{0})
		return op, data, rest, ok
	default:
		return op, nil, nil, false
	}
	if size > uint64(len(rest)) {
		return op, nil, nil, false
	}
	return op, rest[:size:size], rest[size:], true
}

func (op Opcode) isText(toServer bool) bool {
	if toServer {
		return op == opCommand
	}
	return op == opDisconnect || op == opPrint || op == opStuffText || op == opFileFailed
}

// fitMessages returns the length of the whole messages at the head of our own queue that fit in room.
func fitMessages(queue []byte, room int, toServer bool) int {
	if len(queue) <= room {
		return len(queue)
	}
	fit := 0
	for {
		_, _, rest, _ := nextMessage(queue[fit:], toServer)
		end := len(queue) - len(rest)
		if end > room {
			return fit
		}
		fit = end
	}
}
