package transcode

import (
	"math"
	"unicode/utf8"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/rawpack"
)

// This file has the values that may not fit their new shape as they are: numbers and strings.

// checkScalar takes the error of the last read from t.scalar.
func (t *Transcoder) checkScalar() {
	if err := t.scalar.Err(); err != nil {
		t.fail(err)
	}
}

func (t *Transcoder) integer(p *Plan) {
	negative, positive := t.readInteger(p.from)
	t.writeInteger(p.to, negative, positive)
}

// readInteger takes an integer of either sign. One of the results is zero.
func (t *Transcoder) readInteger(s *manifest.Shape) (negative int64, positive uint64) {
	t.scalar.Reset(t.cut())
	if s.Kind == manifest.Uint {
		positive = t.scalar.Uint()
	} else {
		v := t.scalar.Int()
		negative, positive = min(v, 0), uint64(max(v, 0))
	}
	t.checkScalar()
	return negative, positive
}

func (t *Transcoder) writeInteger(s *manifest.Shape, negative int64, positive uint64) {
	lowest, highest := int64(0), uint64(math.MaxUint64)>>(64-s.Bits)
	if s.Kind == manifest.Int {
		highest >>= 1
		lowest = -int64(highest) - 1
	}
	if negative < lowest || positive > highest {
		t.misfits++
	}
	if negative < 0 {
		t.w.Int(max(negative, lowest))
	} else {
		t.w.Uint(min(positive, highest))
	}
}

func (t *Transcoder) readFloat(s *manifest.Shape) (v float64) {
	t.scalar.Reset(t.cut())
	if s.Step != 0 {
		v = t.scalar.Quant(s.Step)
	} else {
		v = t.scalar.Float()
	}
	t.checkScalar()
	return v
}

func (t *Transcoder) float(p *Plan) {
	v := t.readFloat(p.from)
	if p.to.Bits < p.from.Bits {
		if math.Abs(v) > math.MaxFloat32 && !math.IsInf(v, 0) {
			v = math.Copysign(math.MaxFloat32, v)
			t.misfits++
		}
		v = float64(float32(v))
		t.coarsened++
	}
	writeFloat(t.w, p.to, v)
}

func writeFloat(w *wire.Writer, s *manifest.Shape, v float64) {
	if s.Step != 0 {
		w.Quant(v, s.Step)
	} else {
		w.Float(v)
	}
}

func (t *Transcoder) text(p *Plan) {
	family := rawpack.Binary
	if p.from.Kind == manifest.String {
		family = rawpack.String
	}
	whole := t.rest
	n := t.open(family, p.from)
	body := t.rest[:n]
	t.rest = t.rest[n:]
	limit := p.to.Max
	switch {
	case t.err != nil:
	case limit == 0 || n <= limit:
		t.w.Buf = append(t.w.Buf, whole[:len(whole)-len(t.rest)]...)
	case family == rawpack.Binary:
		t.w.Bytes(body[:limit])
		t.misfits++
	default:
		t.w.String(string(body[:runeStart(body, limit)]))
		t.misfits++
	}
}

// runeStart returns the start of the character that byte i is part of, or i if the text is not UTF-8 there.
func runeStart(text []byte, i int) int {
	for start := i; start >= max(i-utf8.UTFMax+1, 0); start-- {
		if _, size := utf8.DecodeRune(text[start:]); start+size > i && size > 1 {
			return start
		}
	}
	return i
}
