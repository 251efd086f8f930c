package replication

import (
	"bytes"
	"fmt"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
)

// Compare checks that a replica's world is this peer's view of the server's:
// the same entities, with the same parents, prototypes, transforms, components
// and synced fields. It returns an [EntityError] with [ErrDiffers] for the first
// difference. Call it between ticks, while nothing else uses either world.
//
// It reads the live components of both worlds, not what was sent, so it also
// finds a forgotten Dirty. Only a manual state is taken as the client received it.
func (p *Peer) Compare(r *Replica) error {
	s := p.source
	cmp := comparison{peer: p, replica: r, index: pvs.IndexOf(s.world)}
	cmp.got.MapEntity = r.Remote
	seen := 0
	for e := range s.world.Entities() {
		if i := int(e.Index()); i < len(s.motions) && s.motions[i].is(networked) && p.view.Sees(e) {
			seen++
			if err := cmp.entity(e); err != nil {
				return err
			}
		}
	}
	if seen == int(r.copies.byIndex.len) {
		return nil
	}
	for c := range r.copies.all() {
		if why := p.view.Why(c.remote); !why.Visible() {
			return s.entityError(c.remote, "", "", fmt.Errorf("%w: the client holds it, but it is %v", ErrDiffers, why))
		}
	}
	return fmt.Errorf("replication: the client %w: it holds %d entities, and should hold %d", ErrDiffers, r.copies.byIndex.len, seen)
}

type comparison struct {
	peer      *Peer
	replica   *Replica
	index     *pvs.Index
	owns      bool // the entity at hand
	want, got encoded
}

func differs[T any](s *Source, e ecs.Entity, component, field string, want, got T) error {
	return s.entityError(e, component, field, fmt.Errorf("%w: the server has %v, the client %v", ErrDiffers, want, got))
}

func prototypeName(w *ecs.World, e ecs.Entity) string {
	if p := w.PrototypeOf(e); p != nil {
		return p.Name()
	}
	return ""
}

func (cmp *comparison) entity(e ecs.Entity) error {
	s, r := cmp.peer.source, cmp.replica
	c := r.copies.at(e.Index())
	if c == nil || c.remote != e || !r.world.Alive(c.local) {
		return s.entityError(e, "", "", fmt.Errorf("%w: the client lacks it", ErrDiffers))
	}
	if want, got := prototypeName(s.world, e), prototypeName(r.world, c.local); want != got {
		return differs(s, e, "prototype", "", want, got)
	}
	if want, got := s.world.Parent(e), r.Remote(r.world.Parent(c.local)); want != got {
		return differs(s, e, "parent", "", want, got)
	}
	if err := cmp.transform(e, s.transforms.Get(e), r.transforms.Get(c.local)); err != nil {
		return err
	}
	cmp.owns = cmp.index.Owner(e) == cmp.peer.view
	for _, typ := range s.schema.components {
		if err := cmp.component(e, c, typ); err != nil {
			return err
		}
	}
	return nil
}

func (cmp *comparison) transform(e ecs.Entity, want, got *ecs.Transform) error {
	s := cmp.peer.source
	if want == nil || got == nil {
		if want != got {
			return differs(s, e, "Transform", "", want, got)
		}
		return nil
	}
	a, validA := quantise(want, 1/s.schema.step)
	b, validB := quantise(got, 1/s.schema.step)
	switch {
	case !validA || !validB || a.x != b.x || a.y != b.y:
		return differs(s, e, "Transform", "Pos", want.Pos, got.Pos)
	case a.angle != b.angle:
		return differs(s, e, "Transform", "Angle", want.Angle, got.Angle)
	}
	return nil
}

func (cmp *comparison) component(e ecs.Entity, c *replicated, typ *componentType) error {
	s, r := cmp.peer.source, cmp.replica
	owns := cmp.owns
	theirs := r.columns[typ.number]
	want := (owns || !typ.ownerOnly) && s.columns[typ.number].encode(&cmp.want, e, cmp.peer.cfg.Session)
	if got := theirs.has(c.local); want != got {
		presence := map[bool]string{true: "one", false: "none"}
		return differs(s, e, typ.name, "", presence[want], presence[got])
	}
	if !want {
		return nil
	}
	if err := cmp.want.Err(); err != nil {
		return s.entityError(e, typ.name, "", err)
	}
	if !typ.manual {
		if theirs.encode(&cmp.got, c.local, 0); cmp.got.Err() != nil {
			return s.entityError(e, typ.name, "", fmt.Errorf("%w: on the client, %w", ErrDiffers, cmp.got.Err()))
		}
	}
	for i, f := range typ.fields {
		want, got := cmp.want.field(i), r.stateOf(c).value(typ.field(i))
		if f.OwnerOnly && !owns {
			want = s.schema.slots[typ.field(i)].zero
		}
		if !typ.manual {
			got = cmp.got.field(i)
		}
		if !bytes.Equal(want, got) {
			return differs(s, e, typ.name, f.Name, wire.Format(want), wire.Format(got))
		}
	}
	return nil
}
