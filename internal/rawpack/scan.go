// Package rawpack works on MessagePack without decoding it. It measures values, makes them safe
// to give to vmihailenco/msgpack, and sorts their maps. The wire format, saves and prototypes use
// it for the types that marshal themselves.
package rawpack

import (
	"errors"
	"fmt"

	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// MaxNesting is how deep arrays, maps and extensions may nest.
const MaxNesting = 2048

// Package wire exports and explains these errors.
var (
	ErrTruncated = errors.New("input ends too early")
	ErrMalformed = errors.New("malformed input")
	ErrTooDeep   = errors.New("nested too deeply")
)

// Family is a group of MessagePack formats that are laid out alike after their header.
type Family uint8

// The families. From Array on, the header is followed by other values.
const (
	Scalar Family = iota // the header is the whole value
	String
	Binary
	Extension
	Array
	Map
)

// Header describes the start of a value.
type Header struct {
	Family Family
	Size   int    // of the header; an extension's ends with its type
	Length uint64 // what follows it: bytes, elements or entries
}

// ParseHeader reads the header of the first value in data. It does not check the length.
func ParseHeader(data []byte) (Header, error) {
	if len(data) == 0 {
		return Header{}, ErrTruncated
	}
	h := Header{Size: 1}
	width := 0 // of the length that follows the tag
	switch tag := data[0]; {
	case msgpcode.IsFixedNum(tag) || tag == msgpcode.Nil || tag == msgpcode.False || tag == msgpcode.True:
	case tag <= msgpcode.FixedMapHigh:
		h.Family, h.Length = Map, uint64(tag&15)
	case tag <= msgpcode.FixedArrayHigh:
		h.Family, h.Length = Array, uint64(tag&15)
	case tag <= msgpcode.FixedStrHigh:
		h.Family, h.Length = String, uint64(tag&31)
	case tag == neverUsed:
		return Header{}, fmt.Errorf("%w: no value starts with %#x", ErrMalformed, tag)
	case tag <= msgpcode.Bin32:
		h.Family, width = Binary, 1<<(tag-msgpcode.Bin8)
	case tag <= msgpcode.Ext32:
		h.Family, h.Size, width = Extension, 2, 1<<(tag-msgpcode.Ext8)
	case tag <= msgpcode.Double:
		h.Size += 4 << (tag - msgpcode.Float)
	case tag <= msgpcode.Int64:
		h.Size += 1 << (tag & 3)
	case tag <= msgpcode.FixExt16:
		h.Family, h.Size, h.Length = Extension, 2, 1<<(tag-msgpcode.FixExt1)
	case tag <= msgpcode.Str32:
		h.Family, width = String, 1<<(tag-msgpcode.Str8)
	case tag <= msgpcode.Array32:
		h.Family, width = Array, 2<<(tag-msgpcode.Array16)
	default:
		h.Family, width = Map, 2<<(tag-msgpcode.Map16)
	}
	h.Size += width
	if h.Size > len(data) {
		return Header{}, ErrTruncated
	}
	for _, b := range data[1 : 1+width] {
		h.Length = h.Length<<8 | uint64(b)
	}
	return h, nil
}

// neverUsed is the one byte that starts no value.
const neverUsed = 0xc1

// Token returns the header of the first value in well-formed data, and the bytes that the value
// takes apart from the values that it contains.
func Token(data []byte) (h Header, size int) {
	h, _ = ParseHeader(data)
	if h.Family >= Array {
		return h, h.Size
	}
	return h, h.Size + int(h.Length)
}

// Size returns the length of the first value in data. It checks every length in the value
// against the input, and its depth against [MaxNesting]. It does not look inside extensions.
func Size(data []byte) (int, error) {
	if len(data) > 0 {
		tag := data[0]
		if int8(tag) >= -32 {
			return 1, nil
		}
		if n := 1 + 1<<(tag&3); tag >= 0xcc && tag <= 0xd3 && n <= len(data) { // an integer of 8 to 64 bits
			return n, nil
		}
	}
	return sizeAt(data, 0)
}

func sizeAt(data []byte, depth int) (int, error) {
	h, err := ParseHeader(data)
	if err != nil {
		return 0, err
	}
	if h.Family == Map {
		h.Length *= 2
	}
	if h.Length > uint64(len(data)-h.Size) {
		return 0, ErrTruncated
	}
	if h.Family < Array {
		return h.Size + int(h.Length), nil
	}
	if depth >= MaxNesting {
		return 0, errTooDeep()
	}
	size := h.Size
	for range h.Length {
		if size < len(data) && int8(data[size]) >= -32 {
			size++
			continue
		}
		n, err := sizeAt(data[size:], depth+1)
		if err != nil {
			return 0, err
		}
		size += n
	}
	return size, nil
}

func errTooDeep() error {
	return fmt.Errorf("%w: more than %d arrays and maps", ErrTooDeep, MaxNesting)
}

// OneValue returns an error unless data is exactly one value by the rules of [Size].
func OneValue(data []byte) error {
	n, err := Size(data)
	if err == nil && n != len(data) {
		return fmt.Errorf("%w: %d bytes after the value", ErrMalformed, len(data)-n)
	}
	return err
}

// countValues checks a run of values that lie at the given depth, and counts them.
func countValues(data []byte, depth int) (count int, err error) {
	for ; len(data) > 0; count++ {
		n, err := sizeAt(data, depth)
		if err != nil {
			return 0, err
		}
		data = data[n:]
	}
	return count, nil
}
