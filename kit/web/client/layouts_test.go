package client_test

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/tickwire/tickwire/internal/vectors"
)

// This file takes messages apart as the protocol pages lay them out, with none of the code that wrote them.

type fields map[string]vectors.Plain

// A cursor reads bytes that are known to be well formed.
type cursor struct{ rest []byte }

func (c *cursor) more() bool { return len(c.rest) > 0 }

func (c *cursor) bytes(n uint64) vectors.Hex {
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) all() vectors.Hex   { return c.bytes(uint64(len(c.rest))) }
func (c *cursor) block() vectors.Hex { return c.bytes(c.uvarint()) }
func (c *cursor) entity() string     { return fmt.Sprintf("%dv%d", c.fixed(4), c.fixed(4)) }
func (c *cursor) u64() string        { return fmt.Sprintf("%016x", c.fixed(8)) }

func (c *cursor) fixed(width uint64) uint64 {
	var padded [8]byte
	copy(padded[:], c.bytes(width))
	return binary.LittleEndian.Uint64(padded[:])
}

func (c *cursor) uvarint() uint64 {
	v, n := binary.Uvarint(c.rest)
	c.rest = c.rest[n:]
	return v
}

// list reads items to the end.
func (c *cursor) list(item func() vectors.Plain) []vectors.Plain {
	items := []vectors.Plain{}
	for c.more() {
		items = append(items, item())
	}
	return items
}

// message reads a message with its framing, and returns its opcode and data.
func (c *cursor) message() (opcode uint64, data []byte) {
	switch opcode = c.fixed(1); opcode {
	case 1, 42:
		return opcode, nil
	case 39:
		return opcode, c.bytes(18)
	case 60:
		return opcode, c.bytes(8)
	case 2, 3, 8, 9, 49:
		data, c.rest, _ = bytes.Cut(c.rest, []byte{0})
		return opcode, data
	}
	return opcode, c.block()
}

// The events of package ferry are numbered by name, and Echo is its only request.
const echoType = 0

var plainNames = map[uint64]string{
	1: "nop", 39: "user message", 42: "choke", 60: "migration token", 77: "request for the description", 79: "what the client lacks", 91: "redirect is due", 93: "arrived", 96: "raw",
}

// describe returns a name for a message's form, and its fields.
func describe(opcode uint64, data []byte, toServer bool) (string, fields) {
	c := &cursor{data}
	switch opcode {
	case 2, 3, 8, 9, 49, 80:
		return map[uint64]string{2: "disconnect", 3: "console line", 8: "print", 9: "stufftext", 49: "file failure", 80: "why the client can't play"}[opcode], fields{"text": string(data)}
	case 64:
		flags := c.fixed(1)
		return "state", fields{"width": flags&3 + 1, "isStreaming": flags&4 != 0, "epoch": flags >> 4, "sequence": c.fixed(2), "tick": c.fixed(4)}
	case 65:
		flags := c.fixed(1)
		return "acknowledgement", fields{"resync": flags&1 != 0, "epoch": flags >> 4, "sequence": c.fixed(2), "earlier": c.u64()}
	case 67, 68:
		return describeEvent(c, toServer)
	case 69:
		return "attach", fields{"entity": c.entity()}
	case 75:
		tick, commands := c.fixed(4), c.fixed(4)
		name, f := describeEvent(c, toServer)
		f["tick"], f["commands"] = tick, commands
		return name + " that waits", f
	case 76:
		return "mentions", fields{"tick": c.fixed(4), "entities": c.list(func() vectors.Plain { return c.entity() })}
	case 78:
		return "description", fields{"size": c.fixed(4)}
	case 90:
		return "redirect", describeRedirect(c)
	case 92:
		timeout, tokenLen, seatLen := c.fixed(4), c.fixed(2), c.fixed(1)
		return "trip", fields{"wayBack": fields{"timeout": timeout, "token": c.bytes(tokenLen), "seat": string(c.bytes(seatLen))}, "redirect": describeRedirect(c)}
	case 70, 71, 72, 73, 74:
		return describePrediction(opcode, c)
	}
	return plainNames[opcode], fields{}
}

func describeRedirect(c *cursor) fields {
	return fields{"serverKey": c.bytes(32), "address": string(c.bytes(c.fixed(2))), "token": c.all()}
}

func describeEvent(c *cursor, toServer bool) (string, fields) {
	f := fields{}
	if !toServer {
		head := c.uvarint()
		f["tick"], f["isPlaying"] = head>>1, head&1 == 0
	}
	typ := c.uvarint()
	f["type"] = typ
	if typ != echoType {
		f["value"] = c.all()
		return "event", f
	}
	head := c.uvarint()
	f["serial"], f["kind"] = head>>2, head&3
	switch head & 3 {
	case 2:
		f["causes"], f["text"] = c.bytes(8*c.fixed(1)), string(c.all())
	case 3:
		f["cause"] = c.fixed(1)
	default:
		f["value"] = c.all()
	}
	return []string{"request", "reply", "refusal", "failure"}[head&3], f
}

func describePrediction(opcode uint64, c *cursor) (string, fields) {
	switch opcode {
	case 70:
		f := fields{"stamp": c.fixed(2)}
		if !c.more() {
			return "stamp", f
		}
		f["tick"] = c.fixed(4)
		frames := c.list(func() vectors.Plain { return fields{"viewDelay": c.uvarint(), "inputs": c.block()} })
		f["frames"] = frames
		return map[bool]string{true: "inputs of one tick", false: "inputs of several ticks"}[len(frames) == 1], f
	case 71:
		f := fields{"tick": c.fixed(4), "behind": c.fixed(1), "clock": c.fixed(4), "rate": c.fixed(2)}
		if !c.more() {
			return "receipt with no answer", f
		}
		f["answer"] = fields{"stamp": c.fixed(2), "readAt": c.fixed(2)}
		return "receipt", f
	case 72:
		return "commands", fields{"first": c.uvarint(), "commands": c.list(func() vectors.Plain { return fields{"type": c.uvarint(), "tick": c.uvarint(), "value": c.block()} })}
	case 73:
		return describeQuery(c)
	}
	return describeReport(c)
}

func describeQuery(c *cursor) (string, fields) {
	head, entities := c.uvarint(), []fields{}
	for range head >> 1 {
		item := c.uvarint()
		entities = append(entities, fields{"index": item >> 2, "transform": item&1 != 0, "lerp": item&2 != 0})
	}
	name := "query"
	keys := c.list(func() vectors.Plain {
		key := c.fixed(4)
		name = "query with a spawn"
		if isKeyOfTick(key) {
			name = "query with the spawns of a tick"
		}
		return key
	})
	return name, fields{"commands": head&1 != 0, "entities": entities, "keys": keys}
}

func isKeyOfTick(key uint64) bool { return key >= 1<<31 && key%4096 == 0 }

// describeReport names a report by all the flags that its answers have.
func describeReport(c *cursor) (string, fields) {
	var anyFlags uint64
	name := "report"
	f := fields{"tick": c.fixed(4), "acted": c.uvarint(), "moreArrived": c.uvarint()}
	f["answers"] = c.list(func() vectors.Plain {
		flags := c.fixed(1)
		anyFlags |= flags
		answer := describeAnswer(c, flags)
		if key, _ := answer["key"].(uint64); isKeyOfTick(key) {
			name = "report on the spawns of a tick"
		}
		return answer
	})
	return fmt.Sprintf("%s with the flags %07b", name, anyFlags), f
}

func describeAnswer(c *cursor, flags uint64) fields {
	if flags&1 != 0 {
		key := c.fixed(4)
		if isKeyOfTick(key) {
			tick := fields{"key": key, "anyUnsent": flags&8 != 0}
			if flags&16 != 0 {
				tick["firstSequence"], tick["packets"] = c.fixed(2), c.fixed(2)
			}
			return tick
		}
		spawn := fields{"key": key, "isInView": flags&4 != 0}
		if flags&2 != 0 {
			spawn["entity"] = fmt.Sprintf("%dv%d", c.uvarint(), c.uvarint())
		}
		return spawn
	}
	answer := fields{"index": c.uvarint(), "age": c.uvarint(), "isRounded": flags&2 != 0}
	var residuals [3]int16
	for i := range residuals {
		if flags>>(3+i)&1 != 0 {
			residuals[i] = int16(c.fixed(2))
		}
	}
	answer["residuals"] = residuals
	if flags&64 != 0 {
		answer["fineRotation"] = c.u64()
	}
	if flags&4 != 0 {
		inner := &cursor{c.block()}
		answer["fieldResiduals"] = inner.list(func() vectors.Plain {
			id, field := inner.uvarint(), &cursor{inner.bytes(2 * inner.uvarint())}
			return []vectors.Plain{id, field.list(func() vectors.Plain { return int16(field.fixed(2)) })}
		})
	}
	return answer
}
