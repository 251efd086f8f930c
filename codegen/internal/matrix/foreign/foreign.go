// Package foreign has the types that the matrix takes from another package.
package foreign

import (
	"bytes"
	"errors"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/tickwire/tickwire/ecs"
)

// Colour is a plain struct.
type Colour struct{ R, G, B uint8 }

// Pair is generic.
type Pair[A, B any] struct {
	First  A
	Second B
}

type (
	level  int16
	detail struct {
		Weight float32
		Owner  ecs.Entity
	}
)

// Opaque has exported fields whose types no other package can name.
type Opaque struct {
	Level   level
	Details []detail
	ByLevel map[level]*detail
	cache   int `net:"-"`
}

// Cached returns the field that is not sent.
func (o Opaque) Cached() int { return o.cache }

// Base lends synced fields to the components that embed it.
type Base struct {
	Health int `net:"sync"`
	Regen  int
}

// Blob has binary marshalling, which fails on some values.
type Blob struct{ data []byte }

// ErrPoison is what a Blob of "poison" fails to marshal with.
var ErrPoison = errors.New("poisoned")

// NewBlob returns a Blob that shares data.
func NewBlob(data []byte) Blob { return Blob{data} }

// MarshalBinary implements encoding.BinaryMarshaler.
func (b Blob) MarshalBinary() ([]byte, error) {
	if string(b.data) == "poison" {
		return nil, ErrPoison
	}
	return b.data, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler, carelessly: it may panic.
func (b *Blob) UnmarshalBinary(data []byte) error {
	if string(data) == "panic" {
		panic("careless")
	}
	b.data = bytes.Clone(data)
	return nil
}

// Words has msgpack marshalling, and encodes as nil when it is empty.
type Words struct{ list []string }

// NewWords returns Words that share list.
func NewWords(list ...string) Words { return Words{list} }

// MarshalMsgpack implements msgpack.Marshaler.
func (w Words) MarshalMsgpack() ([]byte, error) { return msgpack.Marshal(w.list) }

// UnmarshalMsgpack implements msgpack.Unmarshaler.
func (w *Words) UnmarshalMsgpack(data []byte) error { return msgpack.Unmarshal(data, &w.list) }

// Span is a msgpack.CustomEncoder that writes two values.
type Span struct{ from, to int }

// NewSpan returns a Span.
func NewSpan(from, to int) Span { return Span{from, to} }

// EncodeMsgpack implements msgpack.CustomEncoder.
func (s *Span) EncodeMsgpack(enc *msgpack.Encoder) error { return enc.EncodeMulti(s.from, s.to) }

// DecodeMsgpack implements msgpack.CustomDecoder.
func (s *Span) DecodeMsgpack(dec *msgpack.Decoder) error { return dec.DecodeMulti(&s.from, &s.to) }
