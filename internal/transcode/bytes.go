package transcode

import (
	"math"

	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/rawpack"
)

// A slice or an array of uint8 is sent as a byte string, and one of any other integer as an array. This file turns each into the other.

func isBytes(s *manifest.Shape) bool { return s.Kind == manifest.Bytes || s.Kind == manifest.ByteArray }

// fitLength returns how many of n elements a shape has room for.
func (t *Transcoder) fitLength(n int, s *manifest.Shape) int {
	if s.Max != 0 && n > s.Max {
		t.misfits++
		return s.Max
	}
	return n
}

func (t *Transcoder) bytesToIntegers(p *Plan) {
	n := t.open(rawpack.Binary, p.from)
	body := t.rest[:t.fitLength(n, p.to)]
	t.rest = t.rest[n:]
	if p.from.Kind == manifest.ByteArray && n != p.from.Len {
		t.failLength(p.from.Len, p.from)
	}
	t.w.Array(len(body))
	for _, b := range body {
		t.writeInteger(p.to.Elem, 0, uint64(b))
	}
}

func (t *Transcoder) integersToBytes(p *Plan) {
	n := t.open(rawpack.Array, p.from)
	if p.from.Kind == manifest.Array && n != p.from.Len {
		t.failLength(p.from.Len, p.from)
	}
	t.bytes = t.bytes[:0]
	for range n {
		negative, positive := t.readInteger(p.from.Elem)
		if negative < 0 || positive > math.MaxUint8 {
			t.misfits++
		}
		t.bytes = append(t.bytes, byte(min(positive, math.MaxUint8)))
	}
	t.w.Bytes(t.bytes[:t.fitLength(n, p.to)])
}
