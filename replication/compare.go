package replication

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
	"github.com/tickwire/tickwire/replication/internal/receiver"
	"github.com/tickwire/tickwire/replication/internal/schema"
	"github.com/tickwire/tickwire/replication/internal/snapshot"
)

// Compare checks that a replica's world is this peer's view of the server's: the same entities, with the same parents,
// prototypes, transforms, components and synced fields. It returns an [EntityError] with [ErrDiffers] for the first
// difference. Call it between ticks, while nothing else uses either world.
//
// It reads the live components of both worlds, not what was sent, so it also finds a forgotten Dirty. The exception is
// a manual state, which is compared as the client received it. If the replica is from another build, only the data that
// both builds have is compared, as far as it fits the replica's types.
func (p *Peer) Compare(r *Replica) error {
	c := comparison{peer: p, receiver: r.receiver, server: p.source.columns, client: r.receiver.Columns()}
	alike := func(a, b *schema.Component) bool { return a.Name == b.Name && slices.Equal(a.Fields, b.Fields) }
	if r.receiver.Len() > 0 && !slices.EqualFunc(c.client.Wire.Components, c.server.Schema.Components, alike) {
		return fmt.Errorf("replication: the client %w: it holds the state of another build than this server's", ErrDiffers)
	}
	c.got.MapEntity = r.Remote
	view, seen := p.View(), 0
	for e := range c.server.World.Entities() {
		if p.source.snapshot.Networked(e) && view.Sees(e) {
			seen++
			if err := c.entity(e); err != nil {
				return err
			}
		}
	}
	if seen == r.receiver.Len() {
		return nil
	}
	for _, e := range r.receiver.Remotes() {
		if why := view.Why(e); !why.Visible() {
			return c.problem(e, "", "", fmt.Errorf("%w: the client holds it, but it is %v", ErrDiffers, why))
		}
	}
	return fmt.Errorf("replication: the client %w: it holds %d entities, and should hold %d", ErrDiffers, r.receiver.Len(), seen)
}

// A comparison is one call of Compare.
type comparison struct {
	peer           *Peer
	receiver       *receiver.Receiver
	server, client *schema.Columns

	// These describe the entity at hand: the client's handle for it, what the client was sent, and whether it owns it.
	local    ecs.Entity
	received schema.State
	owns     bool

	columns []*schema.Column
	want    schema.Encoded
	got     wire.Writer
}

func (c *comparison) problem(e ecs.Entity, component, field string, err error) error {
	return entityError(snapshot.ProblemWith(c.server.World, e, component, field, err))
}

func differs[T any](want, got T) error {
	return fmt.Errorf("%w: the server has %v, the client %v", ErrDiffers, want, got)
}

func prototypeName(w *ecs.World, e ecs.Entity) string {
	if p := w.PrototypeOf(e); p != nil {
		return p.Name()
	}
	return ""
}

func (c *comparison) entity(e ecs.Entity) error {
	server, client := c.server.World, c.client.World
	var ok bool
	c.local, c.received, ok = c.receiver.Received(e)
	if !ok || !client.Alive(c.local) {
		return c.problem(e, "", "", fmt.Errorf("%w: the client lacks it", ErrDiffers))
	}
	if want, got := prototypeName(server, e), prototypeName(client, c.local); want != got {
		return c.problem(e, "prototype", "", differs(want, got))
	}
	if want, got := server.Parent(e), c.receiver.Remote(client.Parent(c.local)); want != got {
		return c.problem(e, "parent", "", differs(want, got))
	}
	if err := c.transform(e, ecs.StoreOf[ecs.Transform](server).Get(e), ecs.StoreOf[ecs.Transform](client).Get(c.local)); err != nil {
		return err
	}
	if err := c.transform3(e, ecs.StoreOf[ecs.Transform3](server).Get(e), ecs.StoreOf[ecs.Transform3](client).Get(c.local)); err != nil {
		return err
	}
	c.owns = pvs.IndexOf(server).Owner(e) == c.peer.View()
	// A component that neither side has can't differ, and nor can one that either build lacks.
	c.columns = c.server.AppendOf(c.columns[:0], e)
	for _, column := range c.client.AppendOf(nil, c.local) {
		if typ := column.Wire(); typ != nil {
			c.columns = append(c.columns, c.server.Of(typ))
		}
	}
	slices.SortFunc(c.columns, func(a, b *schema.Column) int { return a.Type.Number - b.Type.Number })
	for _, column := range slices.Compact(c.columns) {
		if err := c.component(e, column.Type); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) transform(e ecs.Entity, want, got *ecs.Transform) error {
	if want == nil || got == nil {
		if want != got {
			return c.problem(e, "Transform", "", differs(want, got))
		}
		return nil
	}
	stepsPerUnit := 1 / c.server.Schema.PositionStep
	a, validA := protocol.Quantise(want, stepsPerUnit)
	b, validB := protocol.Quantise(got, stepsPerUnit)
	switch {
	case !validA || !validB || a.X != b.X || a.Y != b.Y:
		return c.problem(e, "Transform", "Pos", differs(want.Pos, got.Pos))
	case a.Turn != b.Turn:
		return c.problem(e, "Transform", "Angle", differs(want.Angle, got.Angle))
	}
	return nil
}

func (c *comparison) transform3(e ecs.Entity, want, got *ecs.Transform3) error {
	if want == nil || got == nil {
		if want != got {
			return c.problem(e, "Transform3", "", differs(want, got))
		}
		return nil
	}
	step := c.server.Schema.PositionStep
	a, validA := protocol.Quantise3(want, 1/step)
	b, validB := protocol.Quantise3(got, 1/step)
	switch {
	case !validA || !validB || a.X != b.X || a.Y != b.Y || a.Z != b.Z:
		return c.problem(e, "Transform3", "Pos", differs(want.Pos, got.Pos))
	// What the server's code stands for may itself be given another code.
	case a.Turn != b.Turn && a.Transform3(step).Rot != got.Rot:
		return c.problem(e, "Transform3", "Rot", differs(want.Rot, got.Rot))
	}
	return nil
}

func (c *comparison) component(e ecs.Entity, typ *schema.Component) error {
	theirs := c.client.OfWire(typ)
	if theirs == nil {
		return nil
	}
	want := (c.owns || !typ.OwnerOnly) && c.server.Of(typ).Encode(&c.want, e, c.peer.client.Session())
	if got := theirs.Has(c.local); want != got {
		presence := map[bool]string{true: "one", false: "none"}
		return c.problem(e, typ.Name, "", differs(presence[want], presence[got]))
	}
	if !want {
		return nil
	}
	if err := c.want.Err(); err != nil {
		return c.problem(e, typ.Name, "", err)
	}
	if !theirs.Type.Manual() {
		theirs.Load(c.local)
	}
	for i := range theirs.Type.Fields {
		if err := c.field(e, typ, theirs, i); err != nil {
			return err
		}
	}
	return nil
}

// field compares one of the fields of the client's component, whose state is in its column, with c.want.
func (c *comparison) field(e ecs.Entity, typ *schema.Component, theirs *schema.Column, field int) error {
	i := theirs.WireField(field)
	if i < 0 {
		return nil
	}
	want, got := c.want.Field(i), c.received.Value(typ.FieldID(i))
	if typ.Fields[i].OwnerOnly && !c.owns {
		want = c.server.Schema.Zero(typ.FieldID(i))
	}
	if !theirs.Type.Manual() {
		c.got.Reset()
		theirs.WriteField(&c.got, field)
		if err := c.got.Err(); err != nil {
			return c.problem(e, typ.Name, "", fmt.Errorf("%w: on the client, %w", ErrDiffers, err))
		}
		want, got = theirs.SharedWithWire(field, want, c.got.Buf)
	}
	if !bytes.Equal(want, got) {
		return c.problem(e, typ.Name, typ.Fields[i].Name, differs(wire.Format(want), wire.Format(got)))
	}
	return nil
}
