package prediction

import (
	"encoding/binary"
	"math"
)

// A messageReader reads the parts of a message. Once it runs out it yields zeros, and stays failed.
type messageReader struct {
	rest   []byte
	failed bool
}

func (r *messageReader) fail() { r.rest, r.failed = nil, true }

func (r *messageReader) bytes(n uint64) []byte {
	if n > uint64(len(r.rest)) {
		r.fail()
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

// fixed reads a little-endian integer of up to 4 bytes.
func (r *messageReader) fixed(width uint64) (v uint32) {
	for i, b := range r.bytes(width) {
		v |= uint32(b) << (8 * i)
	}
	return v
}

func (r *messageReader) uvarint() uint32 {
	v, n := binary.Uvarint(r.rest)
	if n <= 0 || v > math.MaxUint32 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return uint32(v)
}

// block reads a uvarint length and that many bytes.
func (r *messageReader) block() []byte { return r.bytes(uint64(r.uvarint())) }

func appendUvarint(dst []byte, v uint32) []byte { return binary.AppendUvarint(dst, uint64(v)) }

func appendBlock(dst, block []byte) []byte {
	return append(appendUvarint(dst, uint32(len(block))), block...)
}
