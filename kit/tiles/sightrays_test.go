package tiles_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
)

var sightSeeds = flag.Int("sight-seeds", testsize.Choose(4, 20), "how many random mazes TestSightAgainstRays plays in")

// TestSightAgainstRays plays in a random maze whose walls and doors change. On every tick it casts rays between the places that
// viewers and withheld entities could get to, and none may be clear. At each pause it checks that the clients hold what they can
// see, and nothing that is well hidden. Replay a failure with -run 'TestSightAgainstRays/seed=N$'.
func TestSightAgainstRays(t *testing.T) {
	var total mazeCounts
	played := 0
	for seed := range uint64(*sightSeeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			played++
			newMaze(t, seed, &total).play()
		})
	}
	t.Logf("%+v", total)
	if played >= 20 { // fewer say too little
		assert.Greater(t, total.withheld, 500*played)
		assert.Greater(t, total.visible, 3*played)
		assert.Greater(t, total.wellHidden, 5*played)
	}
}

// mazeCounts says how often each check had something to check.
type mazeCounts struct{ withheld, visible, wellHidden int }

type maze struct {
	*sightRig
	dice   *rand.Rand
	counts *mazeCounts

	corner           tiles.Cell
	side             int
	viewRange, reach float64
	usualSpeed       float64
	drifts           bool

	doorCells []tiles.Cell
	actors    []*actor
	players   []*mazePlayer
}

type actor struct {
	entity, carried ecs.Entity
	concealed       bool
	radius, speed   float64
	heading         float64
}

type mazePlayer struct {
	*simtest.Client
	lag     time.Duration
	viewers []*actor
}

// These bound the look-ahead, in seconds. The test's own figures take nothing from the server's.
func (p *mazePlayer) leastLookAhead() float64 { return p.lag.Seconds() + 0.2 }
func (p *mazePlayer) mostLookAhead() float64  { return p.lag.Seconds() + 0.3 }

func oneOf[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }

func newMaze(t *testing.T, seed uint64, counts *mazeCounts) *maze {
	dice := rand.New(rand.NewPCG(seed, 7))
	m := &maze{dice: dice, counts: counts, corner: tiles.Cell{X: dice.IntN(200) - 150, Y: dice.IntN(200) - 150}}
	m.side, m.viewRange = 36, 20
	if seed%4 == 3 { // some lines are longer than a field of view
		m.side, m.viewRange = 70, 60
	}
	m.reach, m.usualSpeed = oneOf(dice, 0, 1, 2.0), oneOf(dice, 2, 4.5, 7)
	m.sightRig = newSightRig(t, simtest.Config{Seed: seed, Server: tickwire.ServerConfig{ViewRange: m.viewRange}})
	if seed%3 > 0 {
		m.floor = m.world.Spawn()
		ecs.StoreOf[ecs.Map](m.world).Set(m.floor, ecs.Map{})
	}
	if seed%3 == 2 {
		m.floor, m.drifts = m.spawnAt(m.floor, ecs.Vec2{X: 500}), true
		ecs.StoreOf[ecs.Grid](m.world).Set(m.floor, ecs.Grid{})
	}

	// The sight starts before or after the world is filled.
	steps := []func(){func() { m.startSight(tiles.SightConfig{Speed: m.usualSpeed, DoorReach: m.reach}) }, m.populate}
	steps[seed%2]()
	steps[1-seed%2]()
	return m
}

func (m *maze) populate() {
	for range 14 + m.dice.IntN(20) {
		m.buildWall()
	}
	for range 16 {
		m.actors = append(m.actors, m.newActor())
	}
	for _, a := range m.actors[:3] {
		p := &mazePlayer{lag: oneOf(m.dice, 0, 50*time.Millisecond, 150*time.Millisecond, 300*time.Millisecond), viewers: []*actor{a}}
		p.Client = m.joinAs(a.entity, p.lag)
		m.players = append(m.players, p)
	}
	camera, p := m.actors[3], m.players[0]
	require.NoError(m.t, p.Session().View().AddViewer(camera.entity, m.viewRange))
	p.viewers = append(p.viewers, camera)
}

func (m *maze) anyCell() tiles.Cell {
	return tiles.Cell{X: m.corner.X + m.dice.IntN(m.side), Y: m.corner.Y + m.dice.IntN(m.side)}
}

// buildWall builds a straight or diagonal wall, with some doors, windows and gaps in it.
func (m *maze) buildWall() {
	cell, along := m.anyCell(), oneOf(m.dice, [2]int{1, 0}, [2]int{-1, 0}, [2]int{0, 1}, [2]int{0, -1}, [2]int{1, 1})
	kind := oneOf[uint8](m.dice, tilegame.Wall, tilegame.Wall, tilegame.Wall, tilegame.Wall, tilegame.Wall, smoke)
	for range 1 + m.dice.IntN(m.side) {
		switch roll := m.dice.IntN(40); {
		case roll < 3:
			m.addDoor(cell)
			m.doorCells = append(m.doorCells, cell)
		case roll < 4:
			m.setKind(cell, oneOf[uint8](m.dice, 0, tilegame.Window))
		default:
			m.setKind(cell, kind)
		}
		cell = tiles.Cell{X: cell.X + along[0], Y: cell.Y + along[1]}
	}
}

func (m *maze) anyPos() ecs.Vec2 {
	return m.anyCell().Centre().Add(ecs.Vec2{X: m.dice.Float64() - 0.5, Y: m.dice.Float64() - 0.5})
}

func (m *maze) newActor() *actor {
	a := &actor{entity: m.spawnAt(m.floor, m.anyPos())}
	a.carried = m.spawnAt(a.entity, ecs.Vec2{})
	m.redraw(a)
	return a
}

// redraw gives an actor another size and speed, or stops concealing it.
func (m *maze) redraw(a *actor) {
	c := tiles.Concealed{Radius: oneOf(m.dice, 0, 0.35, 0.35, 1, 1.6), Speed: oneOf(m.dice, 0, 0, 0, -1, 1, 9.0)}
	a.concealed = m.dice.IntN(8) > 0
	if a.concealed {
		ecs.StoreOf[tiles.Concealed](m.world).Set(a.entity, c)
	} else {
		c = tiles.Concealed{}
		ecs.StoreOf[tiles.Concealed](m.world).Remove(a.entity)
	}
	a.radius, a.speed = c.Radius, max(c.Speed, 0)
	if c.Speed == 0 {
		a.speed = m.usualSpeed
	}
}

func (m *maze) isSolid(cell tiles.Cell) bool { return kindIsSolid(m.kinds[cell]) }

func towards(heading, distance float64) ecs.Vec2 { return ecs.Vec2{X: distance}.Rotate(heading) }

// canWalk reports whether a straight path is free of solid cells, but for the one that it starts in.
func (m *maze) canWalk(from, to ecs.Vec2) bool {
	return lineIsClear(from, to, func(c tiles.Cell) bool { return m.isSolid(c) && c != tiles.CellAt(from) })
}

// act makes one tick's changes.
func (m *maze) act() {
	for _, a := range m.actors {
		from := m.posOf(a.entity)
		if to := from.Add(towards(a.heading, a.speed/sightTickRate)); m.canWalk(from, to) && m.dice.IntN(30) > 0 {
			m.moveTo(a.entity, to)
		} else {
			a.heading = m.dice.Float64() * 2 * math.Pi
		}
	}
	if m.drifts {
		t := ecs.StoreOf[ecs.Transform](m.world).Mut(m.floor)
		t.Pos.X, t.Angle = t.Pos.X+0.3, t.Angle+0.02
	}
	n, door := m.dice.IntN(len(m.actors)), oneOf(m.dice, append(m.doorCells, m.corner)...)
	switch roll := m.dice.IntN(20); {
	case roll < 6:
		m.setDoor(door, m.dice.IntN(3) == 0)
	case roll < 7:
		m.world.Delete(m.doors[door])
	case roll < 8:
		if to := m.anyCell(); m.world.Alive(m.doors[door]) && m.doors[to].IsZero() {
			m.moveTo(m.doors[door], to.Centre())
			m.doors[to], m.doors[door], m.doorCells = m.doors[door], ecs.Entity{}, append(m.doorCells, to)
		}
	case roll < 13:
		near := tiles.CellAt(m.posOf(m.actors[n].entity).Add(towards(m.dice.Float64()*7, m.dice.Float64()*6)))
		m.setKind(near, oneOf[uint8](m.dice, 0, 0, 0, tilegame.Window, tilegame.Wall))
	case roll < 15:
		m.moveTo(m.actors[n].entity, m.anyPos())
	case roll < 17:
		m.redraw(m.actors[n])
	case roll < 18 && n > 3:
		m.world.Delete(m.actors[n].entity)
		m.actors[n] = m.newActor()
	}
}

func (m *maze) play() {
	m.run(time.Second)
	for range 3 {
		for range 25 {
			m.act()
			require.NoError(m.t, m.Step())
			for _, p := range m.players {
				m.checkNothingVisibleIsWithheld(p)
			}
		}
		m.run(1200 * time.Millisecond)
		for _, p := range m.players {
			m.checkWhatIsHeld(p)
		}
	}
	require.NoError(m.t, m.Converge())
}

// opaqueWithin returns a test for the cells that are sure to be opaque for so many seconds.
func (m *maze) opaqueWithin(seconds float64) func(tiles.Cell) bool {
	return func(cell tiles.Cell) bool {
		if kindIsOpaque(m.kinds[cell]) {
			return true
		}
		return m.isShut(cell) && !slices.ContainsFunc(m.actors, func(a *actor) bool {
			isViewer := slices.Contains(m.actors[:4], a)
			return (isViewer || a.concealed && a.speed > 0) && m.posOf(a.entity).Sub(cell.Centre()).Len() <= m.reach+a.speed*seconds
		})
	}
}

// inRange reports whether a target is well within the range of a viewer, however the grid is turned.
func (m *maze) inRange(viewer, target *actor) bool {
	return m.posOf(viewer.entity).Sub(m.posOf(target.entity)).Len() < m.viewRange
}

// somewhereAhead returns a place that an actor could run to in a time, by up to two straight legs.
func (m *maze) somewhereAhead(a *actor, seconds float64) ecs.Vec2 {
	pos, first := m.posOf(a.entity), oneOf(m.dice, 1, m.dice.Float64())
	for _, share := range []float64{first, 1 - first} {
		if to := pos.Add(towards(m.dice.Float64()*2*math.Pi, share*a.speed*seconds)); m.canWalk(pos, to) {
			pos = to
		}
	}
	return pos
}

func (m *maze) checkNothingVisibleIsWithheld(p *mazePlayer) {
	const rays = 40
	ahead := p.leastLookAhead()
	opaque := m.opaqueWithin(ahead)
	for _, target := range m.actors {
		for _, viewer := range p.viewers {
			if !m.inRange(viewer, target) || p.Session().View().Sees(target.entity) {
				continue
			}
			require.True(m.t, target.concealed, "%v is withheld, but is not concealed", target.entity)
			m.counts.withheld++
			for range rays {
				edge := ecs.Vec2{X: oneOf(m.dice, -1, 0, 1.0), Y: oneOf(m.dice, -1, 0, 1.0)}.Scale(target.radius)
				from, to := m.somewhereAhead(viewer, ahead), m.somewhereAhead(target, ahead).Add(edge)
				if lineIsClear(from, to, opaque) {
					m.t.Fatalf("tick %d: %+v at %v is withheld from %+v at %v, but the line from %v to %v is clear",
						m.world.Tick(), *target, m.posOf(target.entity), *viewer, m.posOf(viewer.entity), from, to)
				}
			}
		}
	}
}

// checkWhatIsHeld looks at a client's own world, after all has stood still for longer than anything lingers.
func (m *maze) checkWhatIsHeld(p *mazePlayer) {
	for _, target := range m.actors {
		holds := clientHolds(p.Client, target.entity)
		require.Equal(m.t, holds, clientHolds(p.Client, target.carried))
		sees := func(viewer *actor) bool {
			return m.inRange(viewer, target) && lineIsClear(m.posOf(viewer.entity), m.posOf(target.entity), m.opaqueWithin(0))
		}
		mightSee := func(viewer *actor) bool { return !m.isWellHidden(target, viewer, p.mostLookAhead()) }
		switch {
		case slices.ContainsFunc(p.viewers, sees):
			m.counts.visible++
			require.True(m.t, holds, "the client lacks %+v, which it can see", *target)
		case target.concealed && !slices.ContainsFunc(p.viewers, mightSee):
			require.False(m.t, holds, "the client holds %+v at %v, which is well hidden", *target, m.posOf(target.entity))
			if m.inRange(p.viewers[0], target) {
				m.counts.wellHidden++
			}
		}
	}
}

// floodFrom returns the cells within so many steps of some others, to any of the eight neighbours that may be entered.
func floodFrom(cells []tiles.Cell, steps int, mayEnter func(tiles.Cell) bool) []tiles.Cell {
	for done := 0; steps > 0; steps-- {
		ring := cells[done:]
		done = len(cells)
		for _, c := range ring {
			for n := range 9 {
				if to := (tiles.Cell{X: c.X + n%3 - 1, Y: c.Y + n/3 - 1}); mayEnter(to) && !slices.Contains(cells, to) {
					cells = append(cells, to)
				}
			}
		}
	}
	return cells
}

// isWellHidden is the manual's definition, by brute force.
func (m *maze) isWellHidden(target, viewer *actor, seconds float64) bool {
	const fieldOfView = 30
	from, to := tiles.CellAt(m.posOf(viewer.entity)), tiles.CellAt(m.posOf(target.entity))
	size := max(int(math.Ceil(target.radius)), 1)
	spread := max(int(math.Ceil(target.radius+target.speed*seconds)), size)
	if max(to.X-from.X, from.X-to.X, to.Y-from.Y, from.Y-to.Y)+spread > fieldOfView {
		return false
	}
	walkable := func(c tiles.Cell) bool { return !m.isSolid(c) }
	eyes := floodFrom([]tiles.Cell{from}, int(math.Ceil(viewer.speed*seconds)), walkable)
	body := floodFrom(floodFrom([]tiles.Cell{to}, spread-size, walkable), size, func(tiles.Cell) bool { return true })
	opaque, known := m.opaqueWithin(seconds), map[tiles.Cell]bool{}
	isOpaque := func(c tiles.Cell) bool {
		if _, ok := known[c]; !ok {
			known[c] = opaque(c) && !slices.Contains(eyes, c)
		}
		return known[c]
	}
	for _, a := range eyes {
		for _, b := range body {
			if !isOpaque(b) && thickLineIsClear(a, b, isOpaque) {
				return false
			}
		}
	}
	return true
}

// thickLineIsClear reports whether there is a way from one cell to another that keeps within a sixteenth of its length of a line between
// them. It takes in every cell that such a way could touch, and goes only forwards on each axis, as a line does.
func thickLineIsClear(a, b tiles.Cell, opaque func(tiles.Cell) bool) bool {
	along := b.Centre().Sub(a.Centre())
	length := along.Len()
	width := (length+math.Sqrt2)/16 + math.Sqrt2
	dx, dy := int(math.Copysign(1, along.X)), int(math.Copysign(1, along.Y))
	columns, rows := (b.X-a.X)*dx+1, (b.Y-a.Y)*dy+1
	reached := make([]bool, columns) // in the row before, and then in this one
	reached[0] = true
	for y := 0; y < rows && slices.Contains(reached, true); y++ {
		for x := range reached {
			offLine := math.Abs(float64(x*dx)*along.Y - float64(y*dy)*along.X)
			reached[x] = (reached[x] || x > 0 && reached[x-1]) && offLine <= width*length && !opaque(tiles.Cell{X: a.X + x*dx, Y: a.Y + y*dy})
		}
	}
	return reached[columns-1]
}
