package oracle

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
)

// This file is all that differs between a world in the plane, one in space, and one that has both kinds of transform.

// A worldKind says which transforms a match has.
type worldKind string

const (
	flatWorld    worldKind = "2d"
	spatialWorld worldKind = "3d"
	// In a mixed world entities change kind. Those with an even ID keep to their parent's plane, so that this need not move them.
	mixedWorld worldKind = "mixed"
)

var (
	worldKinds  = []worldKind{flatWorld, spatialWorld, mixedWorld}
	forcedWorld = flag.String("world", "", "the kind of world for every seed: 2d, 3d or mixed; by default the seed chooses")
)

var (
	frameOnTumbler       = situation{"in 3D, a bounded frame is of an entity whose parent tumbles", 40}
	frameAfterNewKind    = situation{"in a mixed world, a bounded frame follows a change of kind", 0.5}
	frameUnderOtherKind  = situation{"such a frame is of an entity whose parent is of the other kind", 100}
	kindChangePredicted  = situation{"a client's step changes an entity's kind", 1}
	situationsOfOneWorld = map[worldKind][]*situation{
		spatialWorld: {&frameOnTumbler},
		mixedWorld:   {&frameAfterNewKind, &frameUnderOtherKind, &kindChangePredicted},
	}
)

// A geometry is how a match places its entities.
type geometry struct {
	kind worldKind
	// dice are its own, so that the rest of a match is drawn alike in every kind of world.
	dice *rand.Rand
	// spatialShare is the chance that a new entity has a Transform3. Some mixed worlds have none until one changes kind.
	spatialShare float64
}

func drawGeometry(t *testing.T, seed uint64) geometry {
	g := geometry{kind: worldKinds[seed%3], dice: rand.New(rand.NewPCG(seed, 2))}
	if *forcedWorld != "" {
		g.kind = worldKind(*forcedWorld)
		require.True(t, slices.Contains(worldKinds, g.kind), "-world must be one of %v", worldKinds)
	}
	switch g.kind {
	case spatialWorld:
		g.spatialShare = 1
	case mixedWorld:
		g.spatialShare = []float64{0, 0.5, 0.5}[g.dice.IntN(3)]
	default:
	}
	return g
}

func (g *game) keepsToPlane(e ecs.Entity) bool {
	return g.match.geometry.kind == mixedWorld && g.tags.Get(e).ID%2 == 0
}

// place gives a new entity a transform of either kind.
func (s *server) place(e ecs.Entity, at ecs.Transform) {
	dice := s.match.geometry.dice
	if dice.Float64() >= s.match.geometry.spatialShare {
		s.transforms.Set(e, at)
		return
	}
	t := at.In3D()
	if at == (ecs.Transform{}) {
		t.Rot = ecs.Quat{}
	} else if !s.keepsToPlane(e) {
		// The rotation has any sign and length.
		t.Pos.Z, t.Rot = dice.Float64()*8-4, ecs.Quat{X: dice.NormFloat64(), Y: dice.NormFloat64(), Z: dice.NormFloat64(), W: dice.NormFloat64()}
	}
	s.transforms3.Set(e, t)
}

// localOf returns an entity's own transform, of whichever kind.
func (g *game) localOf(e ecs.Entity) ecs.Transform3 {
	if t := g.transforms3.Get(e); t != nil {
		return *t
	}
	return g.transforms.Get(e).In3D()
}

// mutX returns the X of an entity's transform, to be changed.
func (g *game) mutX(e ecs.Entity) *float64 {
	if t := g.transforms3.Mut(e); t != nil {
		return &t.Pos.X
	}
	return &g.transforms.Mut(e).Pos.X
}

// move moves and turns an entity. In space the step is tilted, and the spin is about an axis that depends on it.
func (g *game) move(e ecs.Entity, step ecs.Vec2, spin float64) {
	if t := g.transforms.Mut(e); t != nil {
		t.Pos, t.Angle = t.Pos.Add(step), t.Angle+spin
		return
	}
	t := g.transforms3.Mut(e)
	way, axis := ecs.Vec3{X: step.X, Y: step.Y}, ecs.Vec3{Z: 1}
	if !g.keepsToPlane(e) {
		way, axis = ecs.Vec3{X: step.X, Y: 0.6 * step.Y, Z: 0.8 * step.Y}, ecs.Vec3{X: step.Y, Y: 0.03, Z: step.X}
	}
	if step.X > 0 { // it steers as a ship does, so an error in its rotation bends its path
		way = t.Rot.Rotate(way)
	}
	t.Pos, t.Rot = t.Pos.Add(way), t.Rot.Mul(ecs.AxisAngle(axis, spin))
}

// isFlat reports whether neither an entity nor any of its ancestors has a Transform3.
func (g *game) isFlat(e ecs.Entity) bool {
	for !e.IsZero() && !g.transforms3.Has(e) {
		e = g.world.Parent(e)
	}
	return e.IsZero()
}

// convert gives an entity the other kind of transform. That is a teleport if it has to drop to its parent's
// plane, after which its drawing is not bounded. So one that does not keep to the plane stays in space, unless it is forced.
func (g *game) convert(e ecs.Entity, force bool) {
	if g.transforms3.Has(e) && !g.keepsToPlane(e) && !force {
		return
	}
	g.witness.sawConversion()
	was := g.localOf(e)
	if g.transforms.Has(e) {
		g.transforms3.Set(e, was)
		return
	}
	flat := was.In2D()
	if g.match.round.kind == faithful {
		// Near a pole, projecting magnifies what rounding has kept from a client without bound, which is a cause for a correction.
		flat.Angle = was.Rot.Rotate(ecs.Vec3{X: 1}).Y
	}
	g.transforms.Set(e, flat)
	if math.Abs(was.Pos.Z) > 1e-6 || was.Rot.AngleTo(flat.In3D().Rot) > 1e-6 {
		g.match.paces.teleported(g, e)
	}
}

// meetSpatialFrame counts a bounded frame of one of the client's entities by the kinds of transform in it.
func (c *client) meetSpatialFrame(e ecs.Entity, last, now *sprite) {
	m := c.match
	if m.geometry.kind == spatialWorld {
		motion := c.motions.Get(now.parent)
		m.meet(&frameOnTumbler, motion != nil && motion.Spin != 0 && m.round.covers(m.server.tick))
	}
	m.meet(&frameAfterNewKind, last.spatial != now.spatial)
	m.meet(&frameUnderOtherKind, !now.parent.IsZero() && c.transforms3.Has(now.parent) != c.transforms3.Has(e))
}
