package save

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/rawpack"
)

// cursor walks bytes that have passed unseal, so every length that it
// meets is backed by data.
type cursor struct {
	data []byte
	rest bytes.Reader
	in   *msgpack.Decoder // reads straight from rest
}

func newCursor() *cursor {
	c := &cursor{}
	c.in = msgpack.NewDecoder(&c.rest)
	return c
}

func (c *cursor) reset(data []byte) {
	c.data = data
	c.rest.Reset(data)
}

// remaining returns the bytes from the next value on.
func (c *cursor) remaining() []byte { return c.data[len(c.data)-c.rest.Len():] }

// take steps over the next value and returns its bytes.
func (c *cursor) take() ([]byte, error) {
	data := c.remaining()
	size, err := wire.Size(data)
	if err != nil {
		return nil, err
	}
	c.rest.Reset(data[size:])
	return data[:size], nil
}

// text reads a string or a byte string as a view of the data.
func (c *cursor) text() ([]byte, error) {
	value, err := c.take()
	if err != nil {
		return nil, err
	}
	if !isText(value[0]) {
		return nil, fmt.Errorf("expected a text, found %s", wire.Format(value))
	}
	h, _ := rawpack.Token(value)
	return value[h.Size:], nil
}

func isList(code byte) bool {
	return msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32
}

func isMap(code byte) bool {
	return msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32
}

func isText(code byte) bool { return msgpcode.IsString(code) || msgpcode.IsBin(code) }
