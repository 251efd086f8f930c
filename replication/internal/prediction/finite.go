package prediction

import (
	"encoding/binary"
	"errors"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/tickwire/tickwire/codegen/wire"
)

var errNotFinite = errors.New("a float is NaN or infinite")

// zeroNonFinite turns each NaN and infinity into zero, and reports whether there was one. The
// bytes must be from a [wire.Writer], which gives those 32 bits whatever the type of their field.
func zeroNonFinite(b []byte) (found bool) {
	const exponent = 0x7f800000
	for len(b) > 0 {
		size := tokenSize(b)
		if b[0] == msgpcode.Float && size == 5 && binary.BigEndian.Uint32(b[1:])&exponent == exponent {
			clear(b[1:size])
			found = true
		}
		b = b[size:]
	}
	return found
}

// tokenSize measures the first value, or only its header if it is an array or a map. What is malformed runs to the end.
func tokenSize(b []byte) int {
	switch tag := b[0]; {
	case msgpcode.IsFixedArray(tag) || msgpcode.IsFixedMap(tag):
		return 1
	case tag == msgpcode.Array16 || tag == msgpcode.Map16:
		return min(3, len(b))
	case tag == msgpcode.Array32 || tag == msgpcode.Map32:
		return min(5, len(b))
	}
	size, err := wire.Size(b)
	if err != nil {
		return len(b)
	}
	return size
}
