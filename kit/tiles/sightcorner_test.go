package tiles_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/sightgame"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	encounterLag    = 150 * time.Millisecond
	encounterRadius = 0.35
	encounterReach  = 2.0
)

// An encounter has two players come into each other's sight, each along a straight line.
type encounter struct {
	build func(*sightRig)
	// These are where the two start, and which way each runs. A zero way is standing still.
	viewer, viewerWay, target, targetWay ecs.Vec2
}

// buildCorner builds the inside of a bend. One corridor runs along its top, and the other down its right.
func buildCorner(r *sightRig) { r.fill(-30, -30, -1, -1, tilegame.Wall) }

// buildDoorway builds a wall along the Y axis, with a door at the origin.
func buildDoorway(r *sightRig) {
	r.fill(0, -30, 0, 30, tilegame.Wall)
	r.addDoor(tiles.Cell{})
}

func encounters() map[string]encounter {
	east, north, west := ecs.Vec2{X: 1}, ecs.Vec2{Y: 1}, ecs.Vec2{X: -1}
	return map[string]encounter{
		"the viewer runs round a corner": {buildCorner, ecs.Vec2{X: -22, Y: 0.5}, east, ecs.Vec2{X: 0.5, Y: -9}, ecs.Vec2{}},
		"the target runs round a corner": {buildCorner, ecs.Vec2{X: -9, Y: 0.5}, ecs.Vec2{}, ecs.Vec2{X: 0.5, Y: -22}, north},
		"both run round a corner":        {buildCorner, ecs.Vec2{X: -22, Y: 0.5}, east, ecs.Vec2{X: 0.5, Y: -22}, north},
		"the viewer opens a door":        {buildDoorway, ecs.Vec2{X: -22, Y: 0.5}, east, ecs.Vec2{X: 9, Y: 0.5}, ecs.Vec2{}},
		"the target opens a door":        {buildDoorway, ecs.Vec2{X: -8, Y: 0.5}, ecs.Vec2{}, ecs.Vec2{X: 22, Y: 0.5}, west},
	}
}

// TestNobodyPopsInLate draws at 144 Hz and 150 ms. On every frame in which the target could be seen, it must be drawn where it was.
func TestNobodyPopsInLate(t *testing.T) {
	for name, e := range encounters() {
		t.Run(name, func(t *testing.T) {
			least := time.Hour
			for _, speed := range []float64{4.5, 9} {
				for phase := range 4 {
					got := e.play(t, tiles.SightConfig{Speed: speed, DoorReach: encounterReach}, float64(phase)/4)
					at := fmt.Sprint("speed ", speed, ", phase ", phase)
					assert.Zero(t, got.missed, at)
					assert.Less(t, got.worstError, 0.05, at)
					assert.Equal(t, 1, got.arrivals, at)
					least = min(least, got.early)
				}
			}
			t.Logf("the target arrives at least %v before it can be seen", least)
		})
	}
}

// This shows that the test above can fail.
func TestWithoutLookingAheadTheTargetPopsIn(t *testing.T) {
	for _, name := range []string{"the viewer runs round a corner", "the viewer opens a door"} {
		got := encounters()[name].play(t, tiles.SightConfig{Speed: 18, DoorReach: encounterReach, MaxLookAhead: time.Nanosecond}, 0)
		assert.Positive(t, got.missed, name)
	}
}

type encounterResult struct {
	// missed counts the frames in which the target could be seen, and the client lacked it.
	missed, arrivals int
	// worstError is how far from its place the target was drawn, while it could be seen.
	worstError float64
	// early is the time from the target's arrival until it could first be seen.
	early time.Duration
}

func addEncounterSystem(t *testing.T, w *ecs.World) {
	require.NoError(t, w.AddSystem(ecs.System{Name: "play", Run: func(w *ecs.World) {
		for player, in := range predict.Inputs[tilegame.Walk](w) {
			if in.By != (ecs.Vec2{}) {
				at := ecs.StoreOf[ecs.Transform](w).Mut(player)
				at.Pos = at.Pos.Add(in.By)
			}
		}
		for player, open := range predict.Commands[sightgame.Open](w) {
			if isInReach(w, player, open.Door) {
				ecs.StoreOf[sightgame.Door](w).Mut(open.Door).Open = true
			}
		}
	}}))
}

func isInReach(w *ecs.World, player, door ecs.Entity) bool {
	return w.Alive(door) && w.WorldTransform(player).Pos.Sub(w.WorldTransform(door).Pos).Len() <= encounterReach
}

// play has both players start a part of a tile further back, stand for a while, and then run at the top speed.
func (e encounter) play(t *testing.T, cfg tiles.SightConfig, phase float64) encounterResult {
	r := newSightRig(t, simtest.Config{Seed: uint64(4 * phase)})
	e.build(r)
	r.startSight(cfg)
	addEncounterSystem(t, r.world)
	viewer := r.spawnConcealed(e.viewer.Sub(e.viewerWay.Scale(phase)), tiles.Concealed{Radius: encounterRadius})
	target := r.spawnConcealed(e.target.Sub(e.targetWay.Scale(phase)), tiles.Concealed{Radius: encounterRadius})
	clients := []*simtest.Client{r.joinAs(viewer, encounterLag), r.joinAs(target, encounterLag)}
	for _, c := range clients {
		addEncounterSystem(t, c.World())
		require.NoError(t, c.Session().View().AddViewer(c.Session().Entity(), 40))
	}
	screen := &encounterScreen{rig: r, client: clients[0], target: target, past: map[ecs.Tick]ecs.Vec2{}}
	screen.view = predict.NewInterpolator(clients[0].World(), predict.InterpolatorConfig{})
	r.run(3 * time.Second)
	require.False(t, clientHolds(clients[0], target), "the target is not hidden at the start")

	for n, way := range []ecs.Vec2{e.viewerWay, e.targetWay} {
		require.NoError(t, predict.SetInput(clients[n].World(), tilegame.Walk{By: way.Scale(cfg.Speed / sightTickRate)}))
	}
	require.NoError(t, clients[0].Draw(144, screen.draw))
	for range int(23/cfg.Speed*sightTickRate) + 15 {
		tick := r.world.Tick()
		require.NoError(t, r.Step())
		screen.past[tick] = r.posOf(target)
		for _, c := range clients {
			if door := c.Replica().Local(r.doors[tiles.Cell{}]); isInReach(c.World(), c.Entity(), door) {
				require.NoError(t, predict.Issue(c.World(), sightgame.Open{Door: door}))
			}
		}
	}
	require.False(t, screen.firstSeen.IsZero(), "the target never comes in sight")
	screen.early = screen.firstSeen.Sub(screen.arrived)
	return screen.encounterResult
}

// An encounterScreen judges the viewer's frames.
type encounterScreen struct {
	encounterResult
	rig    *sightRig
	client *simtest.Client
	view   *predict.Interpolator
	target ecs.Entity
	// past has the server's position of the target after each tick.
	past               map[ecs.Tick]ecs.Vec2
	held               bool
	arrived, firstSeen time.Time
}

func (s *encounterScreen) draw(now time.Time) {
	c, holds := s.client, clientHolds(s.client, s.target)
	if holds && !s.held {
		s.arrivals, s.arrived = s.arrivals+1, now
	}
	s.held = holds

	tick := s.view.Tick(now)
	before, known := s.past[ecs.Tick(tick)]
	if !known {
		return
	}
	truth := before.Add(s.past[ecs.Tick(tick)+1].Sub(before).Scale(tick - float64(ecs.Tick(tick))))
	opaque := func(cell tiles.Cell) bool { // the door is as the client predicts it
		door := ecs.StoreOf[sightgame.Door](c.World()).Get(c.Replica().Local(s.rig.doors[cell]))
		return kindIsOpaque(s.rig.kinds[cell]) || door != nil && !door.Open
	}
	eye, visible := s.view.Transform(c.Entity(), now).Pos, false
	for n := range 9 {
		visible = visible || lineIsClear(eye, truth.Add(ecs.Vec2{X: float64(n%3 - 1), Y: float64(n/3 - 1)}.Scale(encounterRadius)), opaque)
	}
	if visible && s.firstSeen.IsZero() {
		s.firstSeen = now
	}
	switch {
	case visible && !holds:
		s.missed++
	case visible:
		s.worstError = max(s.worstError, s.view.Transform(c.Replica().Local(s.target), now).Pos.Sub(truth).Len())
	}
}
