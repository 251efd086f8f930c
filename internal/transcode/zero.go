package transcode

import (
	"time"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/internal/manifest"
)

// WriteZero writes the zero value of a shape. Only its own methods know that of a type
// which marshals itself, so nil stands for it; a reader must be set to take that.
func WriteZero(w *wire.Writer, s *manifest.Shape) {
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
			WriteZero(w, s.Elem)
		}
	case manifest.Map:
		w.BeginMap(0)
	case manifest.Struct:
		w.Array(len(s.Members))
		for _, m := range s.Members {
			WriteZero(w, m.Shape)
		}
	case manifest.Entity, manifest.Pointer, manifest.Custom:
		w.Nil()
	}
}

// Zero returns what [WriteZero] writes for the text of a shape, or nil's encoding if that does not parse.
func Zero(text string) []byte {
	var w wire.Writer
	if s, err := manifest.ParseShape(text); err == nil {
		WriteZero(&w, s)
	} else {
		w.Nil()
	}
	return w.Buf
}
