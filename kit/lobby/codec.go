package lobby

import (
	"encoding/binary"
	"net/netip"

	"github.com/tickwire/tickwire/netchan"
)

// A message lists its fields once, for both reading and writing. On the wire
// they follow each other without tags:
//
//	number   uvarint
//	flag     a number, 0 or 1
//	text     a number of bytes, then the bytes
//	address  a text of 0 bytes, or of 4 or 16 and a little-endian port
//	array    its bytes
//
// A reader ignores what follows the last field that it knows, and any message whose
// opcode it does not know. So a later release can add either without a new version.
type message interface {
	opcode() netchan.Opcode
	fields(c *codec)
}

// codec appends to data, or consumes it. After one bad field it reads nothing more.
type codec struct {
	data    []byte
	reading bool
	bad     bool
}

func encode(prefix []byte, m message) []byte {
	c := codec{data: prefix}
	m.fields(&c)
	return c.data
}

// decode reports whether data begins with one m. The message keeps none of data.
func decode(data []byte, m message) bool {
	c := codec{data: data, reading: true}
	m.fields(&c)
	return !c.bad
}

// parse returns the one of kinds that op names, filled from data, or nil.
func parse(op netchan.Opcode, data []byte, kinds func(netchan.Opcode) message) message {
	if m := kinds(op); m != nil && decode(data, m) {
		return m
	}
	return nil
}

// frame is for where there is no connection to carry the version and the opcode.
func frame(header string, m message) []byte {
	return encode(append([]byte(header), protocolVersion, byte(m.opcode())), m)
}

func unframe(header string, data []byte, kinds func(netchan.Opcode) message) message {
	n := len(header)
	if len(data) < n+2 || string(data[:n]) != header || data[n] != protocolVersion {
		return nil
	}
	return parse(netchan.Opcode(data[n+1]), data[n+2:], kinds)
}

// otherVersion returns the version of a frame, if it is not ours.
func otherVersion(header string, data []byte) (version byte, other bool) {
	n := len(header)
	if len(data) <= n || string(data[:n]) != header {
		return 0, false
	}
	return data[n], data[n] != protocolVersion
}

func (c *codec) require(ok bool) {
	if c.reading && !ok {
		c.bad, c.data = true, nil
	}
}

func (c *codec) take(n int) []byte {
	c.require(n <= len(c.data))
	if c.bad {
		return nil
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

func (c *codec) array(bytes []byte) {
	if c.reading {
		copy(bytes, c.take(len(bytes)))
	} else {
		c.data = append(c.data, bytes...)
	}
}

func number[T ~uint8 | ~uint16 | ~uint32 | ~uint64](c *codec, value *T) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, uint64(*value))
		return
	}
	wide, size := binary.Uvarint(c.data)
	c.require(size > 0 && uint64(T(wide)) == wide)
	if !c.bad {
		*value, c.data = T(wide), c.data[size:]
	}
}

// count is a number from 0 to limit. A larger one is written as the limit.
func (c *codec) count(value *int, limit int) {
	wide := uint64(max(0, min(*value, limit)))
	number(c, &wide)
	c.require(wide <= uint64(limit))
	if c.reading && !c.bad {
		*value = int(wide)
	}
}

func (c *codec) flag(value *bool) {
	n := 0
	if *value {
		n = 1
	}
	c.count(&n, 1)
	if c.reading {
		*value = n == 1
	}
}

func (c *codec) text(value *string) {
	size := len(*value)
	c.count(&size, MaxText)
	if !c.reading {
		c.data = append(c.data, (*value)[:size]...)
		return
	}
	*value = string(c.take(size))
	c.require(validText(*value))
}

// repeated is a count of at most limit, and then that many items.
func repeated[T any](c *codec, items *[]T, limit int, fields func(*T)) {
	n := len(*items)
	c.count(&n, limit)
	if c.reading && n > 0 {
		*items = make([]T, n)
	}
	for i := range min(n, limit) {
		fields(&(*items)[i])
	}
}

func (c *codec) address(value *netip.AddrPort) {
	const portSize = 2
	ip := value.Addr().AsSlice()
	size := len(ip)
	if size > 0 {
		size += portSize
	}
	c.count(&size, 16+portSize)
	switch {
	case size == 0:
	case c.reading:
		raw := c.take(size)
		c.require(value.UnmarshalBinary(raw) == nil && value.IsValid() && !value.Addr().Is4In6())
	default:
		c.data = binary.LittleEndian.AppendUint16(append(c.data, ip...), value.Port())
	}
}
