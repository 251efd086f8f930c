package pvs_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/interest"
	"github.com/tickwire/tickwire/pvs"
)

var unbounded = math.Inf(1)

func vec(x, y, z float64) ecs.Vec3 { return ecs.Vec3{X: x, Y: y, Z: z} }

func (s scene) at3(parent ecs.Entity, p ecs.Vec3) ecs.Entity {
	e := s.Spawn()
	s.move3(e, p)
	require.NoError(s.t, s.SetParent(e, parent))
	return e
}

func (s scene) move3(e ecs.Entity, p ecs.Vec3) {
	ecs.StoreOf[ecs.Transform3](s.World).Set(e, ecs.Transform3{Pos: p})
}

func (s scene) viewFrom3(e ecs.Entity, reach ecs.Vec3) *pvs.View {
	v := s.open()
	require.NoError(s.t, v.AddViewer3(e, reach))
	return v
}

func (s scene) sees(v *pvs.View, entities ...ecs.Entity) (seen []bool) {
	for _, e := range entities {
		seen = append(seen, v.Sees(e))
	}
	return seen
}

// chunkSizes are the shapes of chunk that the property tests go through.
var chunkSizes = []ecs.Vec3{{}, {X: 16, Y: 2, Z: 5}, {Y: unbounded}, {}, {X: unbounded, Z: 20}, {Z: unbounded}, {X: unbounded, Z: unbounded}}

func randomPoint(r *rand.Rand, size float64) ecs.Vec3 {
	return vec(r.Float64()-0.5, r.Float64()-0.5, r.Float64()-0.5).Scale(size)
}

// placeAtRandom puts e at p, turned any way. It gives it a Transform3 with some probability, and otherwise a Transform.
func placeAtRandom(w *ecs.World, r *rand.Rand, e ecs.Entity, p ecs.Vec3, share3D float64) {
	if angle := r.Float64() * 7; r.Float64() < share3D {
		ecs.StoreOf[ecs.Transform3](w).Set(e, ecs.Transform3{Pos: p, Rot: ecs.AxisAngle(randomPoint(r, 1), angle)})
	} else {
		ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: p.X, Y: p.Y}, Angle: angle})
	}
}

// apart returns how far two points are from each other along each axis, and zero for the unbounded ones.
func apart(a, b, chunkSize ecs.Vec3) ecs.Vec3 {
	along := func(a, b, size float64) float64 {
		if size == unbounded {
			return 0
		}
		return math.Abs(a - b)
	}
	return vec(along(a.X, b.X, chunkSize.X), along(a.Y, b.Y, chunkSize.Y), along(a.Z, b.Z, chunkSize.Z))
}

func fits(d, limit ecs.Vec3) bool { return d.X <= limit.X && d.Y <= limit.Y && d.Z <= limit.Z }

func bucketsOf(runs []interest.Run) map[interest.Bucket]bool {
	set := map[interest.Bucket]bool{}
	for _, r := range runs {
		for b := r.First; b < r.End; b++ {
			set[b] = true
		}
	}
	return set
}

// Entities of both kinds come, go, walk and jump, in the space and on tumbling grids, around a viewer of short or long range.
// The world is 2D at first. Replication is played by a reader that judges again only what the index points out.
func TestViewsInSpaceAgreeWithBruteForce(t *testing.T) {
	for seed := range uint64(42) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := newScene(t, pvs.Config{ChunkSize3: chunkSizes[seed%7], Hysteresis: []float64{0, -1, 2}[seed%3]})
		cfg, size := s.index.Config(), []float64{60, 500}[seed%2]
		var window interest.Window
		v := s.openWith(&window)
		eye, reach, near := s.at(none, 0, 0), vec(size, size, size).Scale(r.Float64()/2), r.Float64()*size/2
		require.NoError(t, v.AddViewer3(eye, reach))
		all, grids, known := []ecs.Entity{eye}, []ecs.Entity{none}, map[uint32]bool{}

		for step := range 200 {
			share3D := min(float64(step/20), 0.8)
			for range r.IntN(4) {
				switch e := all[r.IntN(len(all))*min(r.IntN(5), 1)]; r.IntN(10) {
				case 0, 1, 2:
					e = s.Spawn()
					all = append(all, e)
					placeAtRandom(s.World, r, e, randomPoint(r, size), share3D)
					_ = s.SetParent(e, grids[r.IntN(len(grids))*r.IntN(2)]) // the grid may be dead
				case 3:
					if e != eye && s.Alive(e) && s.Parent(e).IsZero() {
						ecs.StoreOf[ecs.Grid](s.World).Set(e, ecs.Grid{})
						grids = append(grids, e)
					}
				case 4:
					if e != eye && e != s.Parent(eye) {
						s.Delete(e)
					}
				case 5:
					placeAtRandom(s.World, r, e, randomPoint(r, size), share3D)
				case 6:
					if e == eye && step > 40 {
						_ = s.SetParent(eye, grids[r.IntN(len(grids))*r.IntN(2)])
						reach = randomPoint(r, size/2).Add(vec(size, size, size).Scale(0.25))
						require.NoError(t, v.AddViewer3(eye, reach))
					}
				default:
					if moved := ecs.StoreOf[ecs.Transform3](s.World).Mut(e); moved != nil {
						moved.Pos = moved.Pos.Add(randomPoint(r, 10))
					}
				}
			}

			before := bucketsOf(window.Runs)
			touches, _, _ := s.interest.Update()
			if !s.update(v) {
				s.interest.Cover(v)
			}
			judged := s.interest.AppendMembers(s.interest.AppendMembers(nil, window.Gained), window.Lost)
			for _, touch := range touches {
				if now, _ := s.interest.Locate(touch.Index); before[touch.From] || interest.Covers(window.Runs, now) {
					judged = append(judged, touch.Index)
				}
			}
			for k, verdict := range s.interest.AppendVerdicts(nil, v, judged) {
				known[judged[k]] = verdict.Is(interest.Seen)
			}
			nearRuns := s.interest.AppendNear(nil, v, near)
			require.Empty(t, interest.AppendExcept(nil, nearRuns, interest.AppendCommon(nil, nearRuns, window.Runs)), "seed %d: near, but not covered", seed)

			// A filed entity and a kept chunk may be three margins out between them.
			slack := vec(3, 3, 3).Scale(cfg.Hysteresis).Add(cfg.ChunkSize3)
			var seen []ecs.Entity
			for e := range s.Entities() {
				d, sees := apart(s.WorldTransform3(e).Pos, s.WorldTransform3(eye).Pos, cfg.ChunkSize3), v.Sees(e)
				bucket, _ := s.interest.Locate(e.Index())
				inSpace := s.Parent(e).IsZero() && !slices.Contains(grids, e)
				switch {
				case known[e.Index()] != sees:
					require.Fail(t, "the index did not point out a change", "seed %d, step %d", seed, step)
				case fits(d, reach) && !sees, inSpace && !fits(d, reach.Add(slack)) && sees:
					require.Fail(t, "wrong verdict", "seed %d, step %d: %v at %v, range %v", seed, step, v.Why(e), d, reach)
				case fits(d, reach) && fits(d, vec(near, near, near)) && !interest.Covers(nearRuns, bucket),
					inSpace && !fits(d, vec(near, near, near).Add(slack)) && interest.Covers(nearRuns, bucket):
					require.Fail(t, "wrongly near or far", "seed %d, step %d: at %v, near is %v", seed, step, d, near)
				case sees:
					seen = append(seen, e)
				}
			}
			slices.SortFunc(seen, func(a, b ecs.Entity) int { return int(a.Index()) - int(b.Index()) })
			require.Equal(t, seen, slices.Collect(v.Entities()), "seed %d", seed)
			s.interest.EndTick()
			s.EndTick()
		}
	}
}

func TestViewIsTheChunksThatTouchItsBox(t *testing.T) {
	s := newScene(t, pvs.Config{ChunkSize3: vec(0, 2, 32), Hysteresis: -1})
	v := s.viewFrom3(s.at3(none, vec(1, 1, 1)), vec(10, 2, 40))
	s.tick()
	for p, want := range map[ecs.Vec3]bool{
		{X: -16.01}: false, {X: -16}: true, {X: 15.99}: true, {X: 16}: false,
		{Y: -2.01}: false, {Y: -2}: true, {Y: 3.99}: true, {Y: 4}: false,
		{Z: -64.01}: false, {Z: -64}: true, {Z: 63.99}: true, {Z: 64}: false,
	} {
		e := s.at3(none, p)
		assert.Equal(t, want, v.Sees(e), "%v in mid-tick", p)
		assert.Equal(t, want, slices.Contains(slices.Collect(v.Entities()), e), "%v in mid-tick", p)
		s.tick()
		assert.Equal(t, want, v.Sees(e), "%v", p)
	}
}

func TestJitterAlongZRefilesNothing(t *testing.T) {
	s := newScene(t, pvs.Config{})
	e := s.at3(none, vec(1, 1, 7.9))
	s.tick()
	for _, z := range []float64{8.4, 7.6, 8.4, math.NaN(), 2e9} {
		s.move3(e, vec(1, 1, z))
		assert.Zero(t, s.tick(), z)
	}
	s.move3(e, vec(1, 1, 8.6))
	assert.Equal(t, 1, s.tick())
}

func TestMove3HasItsBucketAndAChangeOfKindIsATouch(t *testing.T) {
	s := newScene(t, pvs.Config{})
	e := s.at(none, 1, 1)
	s.tick()
	s.move3(e, vec(1, 1, 1))
	touches, moves, moves3 := s.interest.Update()
	bucket, _ := s.interest.Locate(e.Index())
	assert.Equal(t, []interest.Touch{{Index: e.Index(), From: bucket}}, touches)
	assert.Empty(t, moves)
	assert.Equal(t, []interest.Move3{{Transform3: ecs.Transform3{Pos: vec(1, 1, 1)}, Index: e.Index(), Bucket: bucket}}, moves3)
}

func TestNothingIsOutOfRangeAlongAnUnboundedAxis(t *testing.T) {
	s := newScene(t, pvs.Config{ChunkSize3: ecs.Vec3{Y: unbounded}})
	v := s.viewFrom3(s.at3(none, vec(0, -9e8, 0)), vec(10, 0, 10))
	bird, aside, tower := s.at3(none, vec(5, 9e8, 5)), s.at3(none, vec(50, -9e8, 0)), s.at3(none, vec(0, 1e6, 0))
	ecs.StoreOf[ecs.Grid](s.World).Set(tower, ecs.Grid{})
	foot, top := s.at3(tower, vec(0, 0, 0)), s.at3(tower, vec(0, 200, 0))
	s.tick()
	assert.Equal(t, []bool{true, false, true, true}, s.sees(v, bird, aside, foot, top))

	s.move3(bird, vec(5, -3, 5))
	ecs.StoreOf[ecs.Transform3](s.World).Mut(tower).Rot = ecs.AxisAngle(ecs.Vec3{Z: 1}, math.Pi/2)
	assert.Zero(t, s.tick())
	assert.Equal(t, []bool{true, true, false}, s.sees(v, bird, foot, top), "the tower has fallen over")

	// As a map, its chunks are endless. As a grid again, they are not.
	ecs.StoreOf[ecs.Map](s.World).Set(tower, ecs.Map{})
	s.tick()
	ecs.StoreOf[ecs.Map](s.World).Remove(tower)
	s.tick()
	assert.Equal(t, []bool{true, false}, s.sees(v, foot, top))
}

func TestRangesBelongToTheSpaceOnATurnedGrid(t *testing.T) {
	s := newScene(t, pvs.Config{})
	v, ship := s.viewFrom3(s.at3(none, vec(0, 0, 0)), vec(100, 4, 4)), s.grid(none, 0, 0)
	nose, mast := s.at(ship, 80, 0), s.at3(ship, vec(0, 0, 80))
	s.tick()
	assert.Equal(t, []bool{true, false}, s.sees(v, nose, mast))
	ecs.StoreOf[ecs.Transform3](s.World).Set(ship, ecs.Transform3{Rot: ecs.AxisAngle(ecs.Vec3{Y: 1}, math.Pi/2)})
	assert.Equal(t, 1, s.tick(), "only the ship has changed its kind")
	assert.Equal(t, []bool{false, true}, s.sees(v, nose, mast))

	ecs.StoreOf[ecs.Transform3](s.World).Mut(ship).Rot.X = math.Inf(1)
	s.tick()
	assert.Equal(t, []bool{false, true}, s.sees(v, nose, mast), "an unusable rotation leaves it as it was")
}

func TestGridAtTheEdgeOfRangeDoesNotFlicker(t *testing.T) {
	s := newScene(t, pvs.Config{})
	v, ship := s.viewFrom(s.at3(none, vec(0, 0, 0)), 10), s.grid(none, 0, 0)
	for _, step := range []struct {
		z    float64
		seen bool
	}{{10.8, false}, {10.4, true}, {10.8, true}, {11.2, false}, {10.8, false}} {
		s.move3(ship, vec(0, 0, step.z))
		s.tick()
		assert.Equal(t, step.seen, v.Sees(ship), step.z)
	}
}

func TestPriorityFallsWithDistanceAlongZ(t *testing.T) {
	s := newScene(t, pvs.Config{})
	v := s.viewFrom(s.at3(none, vec(1, 1, 1)), 50)
	above, beside, far := s.at3(none, vec(1, 1, 17)), s.at(none, 17, 1), s.at3(none, vec(1, 1, -40))
	s.tick()
	assert.Equal(t, s.interest.Priority(v, beside.Index()), s.interest.Priority(v, above.Index()))
	assert.Less(t, s.interest.Priority(v, far.Index()), s.interest.Priority(v, above.Index()))
}

// A viewer and a fleet fly through space, at two ranges and two spacings.
func TestEmptySpaceCostsNothing(t *testing.T) {
	const fleet = 20
	for _, reach := range []float64{128, 2048} {
		for _, spacing := range []float64{100, 1e7} {
			s := newScene(t, pvs.Config{})
			var window interest.Window
			v := s.openWith(&window)
			ships := make([]ecs.Entity, fleet)
			for i := range ships {
				ships[i] = s.Spawn()
			}
			require.NoError(t, v.AddViewer(ships[0], reach))
			step := 0.0
			fly := func() {
				step++
				for i, e := range ships {
					s.move3(e, vec(1, -1, 1).Scale(float64(i)*spacing+step*9))
				}
				s.tick()
			}
			for range 300 {
				fly()
				require.LessOrEqual(t, len(window.Runs), fleet+1)
			}
			assert.Zero(t, testing.AllocsPerRun(100, fly))
			assert.LessOrEqual(t, s.index.Strips(), 2*fleet+2, "range %v, spacing %v", reach, spacing)

			for _, e := range ships[1:] {
				s.Delete(e)
			}
			for range 32 {
				s.tick()
			}
			assert.Len(t, window.Runs, 2, "the view has let go of all but its own strip and Everywhere")
		}
	}
}

func TestViewOfAFlatWorldCoversOneLayer(t *testing.T) {
	runs := func(spawn func(scene) ecs.Entity) int {
		s := newScene(t, pvs.Config{})
		var window interest.Window
		v := s.openWith(&window)
		require.NoError(t, v.AddViewer(spawn(s), 16))
		s.at(none, 0, 500)
		s.tick()
		return len(window.Runs)
	}
	const rowsAndEverywhere = 5 + 1
	assert.Equal(t, rowsAndEverywhere, runs(func(s scene) ecs.Entity { return s.at(none, 60, 60) }))
	assert.Equal(t, rowsAndEverywhere, runs(func(s scene) ecs.Entity { return s.at3(none, vec(60, 60, 1)) }))
}

func TestBadSettingsOfAnAxisAreNamed(t *testing.T) {
	for _, size := range []float64{math.NaN(), -1, 0.1, 2e9, math.Inf(-1)} {
		_, err := pvs.NewIndex(ecs.NewWorld(), pvs.Config{ChunkSize3: ecs.Vec3{Z: size}})
		assert.ErrorIs(t, err, pvs.ErrInvalid, size)
		assert.ErrorContains(t, err, "ChunkSize3")
	}
	_, err := pvs.NewIndex(ecs.NewWorld(), pvs.Config{ChunkSize3: ecs.Vec3{Z: 2}, Hysteresis: 3})
	assert.ErrorContains(t, err, "Hysteresis 3; want at most a chunk (2)")

	s := newScene(t, pvs.Config{ChunkSize3: vec(0, unbounded, 2)})
	assert.Equal(t, pvs.Config{ChunkSize: 8, ChunkSize3: vec(8, unbounded, 2), Hysteresis: 0.125}, s.index.Config())
	e := s.at(none, 0, 0)
	v := s.viewFrom3(e, vec(1, unbounded, 3))
	assert.ErrorContains(t, v.AddViewer(e, 600), "along Z")
	assert.ErrorIs(t, v.AddViewer3(e, vec(1, math.NaN(), 1)), pvs.ErrInvalid)
	assert.Equal(t, map[ecs.Entity]ecs.Vec3{e: vec(1, unbounded, 3)}, maps.Collect(v.Viewers3()))
}
