package transcode

import (
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
	"github.com/tickwire/tickwire/internal/rawpack"
)

// writeZero writes the zero value of a shape. Only its own methods know that of a type
// which marshals itself, so nil stands for it; a reader must be set to take that.
func writeZero(w *wire.Writer, s *manifest.Shape) { CustomZeros(nil).write(w, s) }

// Zero returns what writeZero writes for the text of a shape, or nil's encoding if that does not parse.
func Zero(text string) []byte { return CustomZeros(nil).Zero(text) }

// CustomZeros has the encoded zero values of types that marshal themselves, by the names of their shapes.
type CustomZeros map[string][]byte

// Learn adds those that are part of a shape's zero value, which this build has encoded. It returns the bytes after that value.
func (z CustomZeros) Learn(s *manifest.Shape, zero []byte) (rest []byte) {
	size, err := rawpack.Size(zero)
	if err != nil {
		return nil
	}
	header, _ := rawpack.ParseHeader(zero) // Size has parsed it
	parts := zero[header.Size:size]
	switch s.Kind {
	case manifest.Custom:
		z[s.Name] = zero[:size]
	case manifest.Array:
		z.Learn(s.Elem, parts) // the elements are all alike
	case manifest.Struct:
		for _, m := range s.Members {
			parts = z.Learn(m.Shape, parts)
		}
	default:
	}
	return zero[size:]
}

// Zero is the function [Zero], with these values in place of nil.
func (z CustomZeros) Zero(text string) []byte {
	var w wire.Writer
	if s, err := manifest.ParseShape(text); err == nil {
		z.write(&w, s)
	} else {
		w.Nil()
	}
	return w.Buf
}

func (z CustomZeros) write(w *wire.Writer, s *manifest.Shape) {
	if known, ok := z[s.Name]; ok && len(w.Buf) < MaxBytes {
		w.Buf = append(w.Buf, known...)
		return
	}
	switch s.Kind {
	case manifest.Bool:
		w.Bool(false)
	case manifest.Int, manifest.Uint:
		w.Int(0)
	case manifest.Float:
		writeFloat(w, s, 0)
	case manifest.Complex:
		w.Complex(0)
	case manifest.String:
		w.String("")
	case manifest.Bytes, manifest.ByteArray:
		w.Bytes(make([]byte, s.Len))
	case manifest.Time:
		w.Time(time.Time{})
	case manifest.Array, manifest.Slice:
		w.Array(s.Len)
		for range s.Len {
			z.write(w, s.Elem)
		}
	case manifest.Map:
		w.BeginMap(0)
	case manifest.Struct:
		w.Array(len(s.Members))
		for _, m := range s.Members {
			z.write(w, m.Shape)
		}
	case manifest.Entity, manifest.Pointer, manifest.Custom:
		w.Nil()
	}
}
