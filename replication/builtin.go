package replication

import (
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/schema"
)

// registerBuiltins adds the components that every game has.
func registerBuiltins(r *Registry) {
	registerMarker[ecs.Map](r, "Map")
	registerMarker[ecs.Grid](r, "Grid")
	registerMarker[ecs.Paused](r, "Paused")
	RegisterLocal[pvs.Visibility](r, "Visibility", ecs.TypeOptions{Save: true})
}

// registerMarker networks a component that has no fields, and that every world has named already.
func registerMarker[T any](r *Registry, name string) {
	nothing := func(_, _ *schema.Opaque) {}
	marker := &Component[schema.Opaque, schema.Opaque]{Name: name, GetState: nothing, HandleState: nothing}
	r.addNetworked(marker, typeTag{(*T)(nil)}, typeTag{(*struct{})(nil)})
}

// registerPredicted adds the component that a game with inputs or commands needs.
func registerPredicted(r *Registry) {
	RegisterComponent(r, Component[schema.Predicted, schema.Predicted]{
		Name: "Predicted", OwnerOnly: true,
		Fields:      []Field{{Name: "Born", Shape: "uint32"}, {Name: "Serial", Shape: "uint32"}, {Name: "Fine", Shape: "uint16"}},
		GetState:    func(c, s *schema.Predicted) { *s = *c },
		HandleState: func(c, s *schema.Predicted) { *c = *s },
		Write: func(s *schema.Predicted, w *wire.Writer, field int) {
			w.Uint([...]uint64{uint64(s.Born), uint64(s.Serial), uint64(s.Fine)}[field])
		},
		Read: func(s *schema.Predicted, r *wire.Reader, field int) {
			switch field {
			case 0:
				wire.ReadUint(r, &s.Born)
			case 1:
				wire.ReadUint(r, &s.Serial)
			default:
				wire.ReadUint(r, &s.Fine)
			}
		},
	})
}

// registerFine adds the component that goes with Predicted in 3D. No game can declare its name,
// which sorts after every name in ASCII, so that it takes the last field ids and moves no other.
func registerFine(r *Registry) {
	RegisterComponent(r, Component[schema.Fine, schema.Fine]{
		Name: "~Fine", OwnerOnly: true,
		Fields:      []Field{{Name: "Z", Shape: "uint8"}, {Name: "Rotation", Shape: "uint64"}},
		GetState:    func(c, s *schema.Fine) { *s = *c },
		HandleState: func(c, s *schema.Fine) { *c = *s },
		Write: func(s *schema.Fine, w *wire.Writer, field int) {
			w.Uint([...]uint64{uint64(s.Z), s.Rotation}[field])
		},
		Read: func(s *schema.Fine, r *wire.Reader, field int) {
			if field == 0 {
				wire.ReadUint(r, &s.Z)
			} else {
				wire.ReadUint(r, &s.Rotation)
			}
		},
	})
}
