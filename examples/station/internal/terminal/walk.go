package terminal

import (
	"math"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
)

// A terminal reports when a key is pressed, but not when it is released.
// So each press sets a goal one tile
// further on, and the player walks to its middle, which also lines them up with doors.

const (
	// maxStride is how many tiles ahead a held key can put the goal, and so how far the player walks on after it.
	maxStride = 1.75
	// walkTimeout is how many ticks a goal is pursued, which allows for a crate in the way.
	walkTimeout = 3 * game.TickRate / 2
)

// A walk is where the player is heading.
type walk struct {
	goal      ecs.Vec2 // on the grid, also while the player is aboard a shuttle
	ticksLeft int
	door      ecs.Entity // on the way, and yet to be asked to open
}

func localPos(w *ecs.World, e ecs.Entity) ecs.Vec2 {
	if t := ecs.StoreOf[ecs.Transform](w).Get(e); t != nil {
		return t.Pos
	}
	return ecs.Vec2{}
}

func tileCentre(pos ecs.Vec2) ecs.Vec2 {
	return ecs.Vec2{X: math.Floor(pos.X) + 0.5, Y: math.Floor(pos.Y) + 0.5}
}

// step moves the goal one tile on. It refuses a goal in a wall, and notes a shut door there, for steer to open.
func (p *screenClient) step(way ecs.Vec2) {
	w, me := p.world, p.client.Entity()
	if me.IsZero() {
		return
	}
	grid, pos := game.Ground(w, me)
	if p.walk.ticksLeft == 0 {
		p.walk = walk{goal: tileCentre(pos)}
	}
	goal := p.walk.goal.Add(way)
	if goal.Sub(pos).Dot(way) > maxStride || game.IsWall(w, grid, goal) {
		return
	}
	for e, door := range ecs.StoreOf[game.Door](w).All() {
		if w.Parent(e) != grid || tileCentre(localPos(w, e)) != goal {
			continue
		}
		if door.Bolted && !door.Open {
			return
		}
		if !door.Open {
			p.walk.door = e
		}
	}
	p.walk.goal, p.walk.ticksLeft = goal, walkTimeout
}

// steer returns this tick's input.
func (p *screenClient) steer() game.Input {
	w, me, k := p.world, p.client.Entity(), &p.walk
	player := ecs.StoreOf[game.Player](w).Get(me)
	if player == nil || k.ticksLeft == 0 {
		return game.Input{}
	}
	if game.InReach(w, me, k.door) {
		p.use(k.door)
		k.door = ecs.Entity{}
	}
	_, pos := game.Ground(w, me)
	gap, halfStep := k.goal.Sub(pos), player.Speed/game.TickRate/2
	sign := func(v float64) int8 {
		if math.Abs(v) <= halfStep {
			return 0
		}
		return int8(math.Copysign(1, v))
	}
	in := game.Input{X: sign(gap.X), Y: sign(gap.Y)}
	k.ticksLeft--
	if in == (game.Input{}) {
		*k = walk{}
	}
	return in
}
