package mixed

import (
	"github.com/tickwire/tickwire/ecs"
)

// This file is what a player does. It chooses by what its own client shows.

// reach is how near a crate must be for a player to pick it up.
const reach = 2.5

func (c *client) play() {
	m := c.match
	if !m.playing() {
		if c.inputs.current.Walk != (ecs.Vec3{}) {
			c.setWalk(ecs.Vec3{})
		}
		return
	}
	if c.visit == nil || !c.w.Alive(c.Entity()) || c.isFrozen() {
		return
	}
	if m.chance(0.12) {
		c.setWalk(c.chooseWalk())
		// Now and then a key is let go again before the next tick.
		if m.chance(0.15) {
			c.setWalk(ecs.Vec3{})
		}
	}
	if m.chance(0.2) {
		c.chooseAct()
	}
	if m.chance(0.1) {
		c.sendRemark(oneOf(m, c.all(Shot, oneOf(m, Shot, Crate, Drone))...))
	}
}

// chooseWalk heads for a crate or a gate as often as anywhere else.
func (c *client) chooseWalk() ecs.Vec3 {
	m := c.match
	if goal := c.anyToActOn(oneOf(m, Crate, Gate)); !goal.IsZero() && m.chance(0.5) {
		way := c.placeOf(goal).Pos.Sub(c.placeOf(c.Entity()).Pos)
		return way.Scale(topSpeed / max(way.Len(), 1))
	}
	return m.anyStep(c.is3D(c.Entity()))
}

// anyToActOn returns an entity of a kind, on the player's side of the fence, or zero.
func (c *client) anyToActOn(kind Kind) ecs.Entity {
	return oneOf(c.match, c.find(func(tag *Tag) bool { return tag.Kind == kind && tag.Fenced == c.careful })...)
}

func (c *client) chooseAct() {
	m, avatar := c.match, c.Entity()
	at, step := c.placeOf(avatar), m.anyStep(c.is3D(avatar))
	crate, gate := c.anyToActOn(Crate), c.anyToActOn(Gate)
	cratePos := c.placeOf(crate).Pos
	switch roll := m.Rand().IntN(20); {
	case roll < 3 && !gate.IsZero():
		c.issue(Act{Verb: Use, Target: gate})
	case roll < 7:
		c.issue(Act{Verb: Fire, Vector: step, ShotID: m.newID()})
	case roll < 12 && !c.is3D(avatar):
		c.buildAt(at.Pos.Add(step.Scale(8)))
	case crate.IsZero():
	case roll == 12:
		c.issue(Act{Verb: Smash, Target: crate})
	case c.w.Parent(crate) == avatar:
		if spot := at.Apply(cratePos); areaOf(c.careful).isFree(spot) {
			c.issue(Act{Verb: Drop, Target: crate, Vector: spot})
		}
	case roll%2 == 0 && cratePos.Sub(at.Pos).Len() < reach:
		c.issue(Act{Verb: Grab, Target: crate})
	default:
		c.issue(Act{Verb: Push, Target: crate, Vector: step})
	}
}

var builtFirstTile = expect(1, "a player builds where its client has no other tile")

// buildAt builds at a spot, or else takes a tile away again.
func (c *client) buildAt(spot ecs.Vec3) {
	m, act := c.match, Act{Verb: Build, Vector: spot, Tile: oneOf(c.match, Rock, Glass)}
	var built []ecs.Vec3
	for cell := range c.terrain.Layer(c.w.Parent(c.Entity()), builtLayer).All() {
		if middle := (ecs.Vec3{X: cell.Centre().X, Y: cell.Centre().Y}); areaOf(c.careful).isFree(middle) {
			built = append(built, middle)
		}
	}
	if len(built) > 0 && m.chance(0.5) {
		act.Vector, act.Tile = oneOf(m, built...), Empty
	}
	if areaOf(c.careful).isFree(act.Vector) {
		m.meet(builtFirstTile, len(built) == 0)
		c.issue(act)
	}
}
