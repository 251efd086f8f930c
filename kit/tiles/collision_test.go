package tiles_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
)

// exact is how near the package must be to the model.
const exact = 1e-6

// A scene is a map with grids, walls and bodies at random. Everything lies where the wire can say exactly, but for a mover.
type scene struct {
	*testing.T
	random    *rand.Rand
	world     *ecs.World
	collision *tiles.Collision
	frames    []ecs.Entity
	bodies    []ecs.Entity
}

func newScene(t *testing.T, random *rand.Rand) *scene {
	s := &scene{T: t, random: random, world: ecs.NewWorld()}
	if random.IntN(2) == 0 {
		s.collision = newCollision(t, s.world)
	}
	var space ecs.Entity
	if random.IntN(2) == 0 {
		space = s.world.Spawn()
		ecs.StoreOf[ecs.Map](s.world).Set(space, ecs.Map{})
	}
	s.frames = []ecs.Entity{space, spawnGrid(t, s.world, space, s.anyPose()), spawnGrid(t, s.world, space, s.anyPose())}
	for range 5 + random.IntN(20) {
		s.buildWall()
	}
	for range 12 {
		s.bodies = append(s.bodies, spawnBody(t, s.world, s.anyFrame(), s.anyPos(), s.anyShape()))
	}
	if s.collision == nil {
		s.collision = newCollision(t, s.world)
	}
	return s
}

func (s *scene) anyFrame() ecs.Entity { return s.frames[s.random.IntN(len(s.frames))] }

// anyPos favours halves and quarters of a tile, where things line up exactly.
func (s *scene) anyPos() ecs.Vec2 {
	parts := []int{2, 4, 64}[s.random.IntN(3)]
	return vec(float64(s.random.IntN(24*parts))/float64(parts)-12, float64(s.random.IntN(24*parts))/float64(parts)-12)
}

func (s *scene) anyPose() ecs.Transform {
	turns := []int{1, 4, 8, 65536}[s.random.IntN(4)]
	return ecs.Transform{Pos: s.anyPos(), Angle: 2 * math.Pi * float64(s.random.IntN(turns)) / float64(turns)}
}

func (s *scene) anyShape() (shape tiles.Collider) {
	size := func() float64 {
		return []float64{0.5, 1, 0.1 + s.random.Float64(), 0.1 + 5*s.random.Float64()}[s.random.IntN(4)]
	}
	kind := s.random.IntN(5)
	if kind <= 2 {
		shape.Radius = size() / 2
	}
	if kind >= 2 {
		shape.Size = vec(size(), size())
	}
	return shape
}

func (s *scene) anyStep() ecs.Vec2 {
	way := vec(float64(s.random.IntN(3)-1), float64(s.random.IntN(3)-1))
	if s.random.IntN(2) == 0 {
		way = vec(1, 0).Rotate(7 * s.random.Float64())
	}
	return way.Scale([]float64{0.15, 1, 3, 25}[s.random.IntN(4)])
}

func (s *scene) buildWall() {
	layer, cell, alongX := terrainOf(s.world).Layer(s.anyFrame(), "walls"), tiles.CellAt(s.anyPos()), s.random.IntN(2)
	for range 1 + s.random.IntN(8) {
		require.NoError(s, layer.Set(cell, []tilegame.Tile{wall, wall, wall, wall, wall, floor}[s.random.IntN(6)]))
		cell.X, cell.Y = cell.X+alongX, cell.Y+1-alongX
	}
}

// stir changes the scene in one of the ways that the collision has to follow.
func (s *scene) stir() {
	w, i := s.world, s.random.IntN(len(s.bodies))
	transforms, colliders := ecs.StoreOf[ecs.Transform](w), ecs.StoreOf[tiles.Collider](w)
	switch s.random.IntN(9) {
	case 0:
		s.buildWall()
	case 1:
		transforms.Set(s.frames[1+s.random.IntN(2)], s.anyPose())
	case 2:
		transforms.Mut(s.bodies[i]).Pos = s.anyPos()
	case 3:
		require.NoError(s, w.SetParent(s.bodies[i], s.anyFrame()))
	case 4:
		colliders.Set(s.bodies[i], s.anyShape())
	case 5:
		colliders.Remove(s.bodies[i])
	case 6:
		w.Delete(s.bodies[i])
		s.bodies[i] = spawnBody(s, w, s.anyFrame(), s.anyPos(), s.anyShape())
	case 7:
		for at := range tilesIn(w) {
			if at.cell.X == i {
				require.NoError(s, terrainOf(w).Layer(at.parent, at.layer).Set(at.cell, tilegame.Tile{}))
			}
		}
	default:
		w.EndTick()
	}
}

func TestMovesAgreeWithTheModel(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		s := newScene(t, random)
		for range 12 {
			s.stir()
			parent, shape := s.anyFrame(), s.anyShape()
			mover := spawnBody(t, s.world, parent, s.anyPos(), shape)
			at := func(pos ecs.Vec2) figure { return figureOf(s.world.WorldTransform(parent), pos, shape) }
			others := figuresIn(s.world, mover)
			if clearance(at(posOf(s.world, mover)), others) >= 0 {
				for range 6 {
					s.checkMove(mover, s.anyStep(), at, others)
				}
			}
			s.world.Delete(mover)
		}
	})
}

func (s *scene) checkMove(mover ecs.Entity, step ecs.Vec2, at func(ecs.Vec2) figure, others []figure) {
	from := posOf(s.world, mover)
	hits := s.collision.Move(mover, step)
	to := posOf(s.world, mover)
	others = near(at(from), others, step.Len()+1)
	require.GreaterOrEqual(s, clearance(at(to), others), -exact, "it ends inside something")
	require.LessOrEqual(s, to.Sub(from).Len(), step.Len()+exact, "it gains speed")
	require.GreaterOrEqual(s, to.Sub(from).Dot(step), -exact, "it goes backwards")

	// It goes straight as far as its first hit, and nothing is in the way up to there.
	straight := from.Add(step)
	if len(hits) > 0 {
		straight = hits[0].Pos
		roomAfter := func(gone float64) float64 { return clearance(at(straight.Add(step.Scale(gone/step.Len()))), others) }
		require.True(s, isBlocked(roomAfter), "it stops for nothing")
	} else {
		require.InDelta(s, 0, to.Sub(straight).Len(), exact)
	}
	for gone, length := 0.0, straight.Sub(from).Len(); gone < length; {
		room := clearance(at(from.Add(step.Scale(gone/step.Len()))), others)
		require.GreaterOrEqual(s, room, -exact, "it passes through something")
		gone += max(room, 0.05)
	}
	for _, hit := range hits {
		i := slices.IndexFunc(others, func(f figure) bool { return f.is(hit) })
		require.GreaterOrEqual(s, i, 0, "it hits what isn't there")
		require.InDelta(s, 0, gap(at(hit.Pos), others[i]), exact, "it hits what it doesn't touch")
		require.InDelta(s, 0.01, gap(at(hit.Pos.Add(hit.Normal.Scale(0.01))), others[i]), 1e-5, "the normal doesn't lead away")
	}
}

// isBlocked reports whether a path that goes on from a contact leads into something. It may only clip a corner, and be out again at once.
func isBlocked(roomAfter func(gone float64) float64) bool {
	const farthest, nearest = 1e-4, 1e-8
	for gone := farthest; gone > nearest; gone /= 2 {
		if roomAfter(gone) < roomAfter(0)-nearest {
			return true
		}
	}
	return roomAfter(farthest) < exact
}

func TestAMoveThatBarelyClipsACornerHitsIt(t *testing.T) {
	s := &scene{T: t, world: ecs.NewWorld()}
	s.collision = newCollision(t, s.world)
	draw(t, s.world, ecs.Entity{}, "#")
	shape, from, step := tiles.Collider{Size: vec(1, 1)}, vec(0.5-2e-5, 2.5), vec(2, -2)
	mover := spawnBody(t, s.world, ecs.Entity{}, from, shape)
	at := func(pos ecs.Vec2) figure { return figureOf(ecs.Transform{}, pos, shape) }
	s.checkMove(mover, step, at, figuresIn(s.world, mover))
	assert.Greater(t, posOf(s.world, mover).Y, from.Add(step).Y+0.5, "it slides along the wall's face")
}

func TestQueriesAgreeWithTheModel(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		s := newScene(t, random)
		for range 20 {
			s.stir()
			all, parent := figuresIn(s.world, ecs.Entity{}), s.anyFrame()
			s.checkOverlaps(parent, s.anyPos(), s.anyShape(), all)
			s.checkRay(parent, s.anyPos().Add(vec(random.Float64(), random.Float64())), s.anyPos().Add(vec(0.001, 0.003)), all)
		}
	})
}

func (s *scene) checkOverlaps(parent ecs.Entity, pos ecs.Vec2, shape tiles.Collider, all []figure) {
	hits, want := s.collision.Overlaps(parent, pos, shape), 0
	for _, f := range all {
		overlaps := gap(figureOf(s.world.WorldTransform(parent), pos, shape), f) < -1.0/8192
		require.Equal(s, overlaps, slices.ContainsFunc(hits, f.is))
		if overlaps {
			want++
		}
	}
	require.Len(s, hits, want)
}

// checkRay marches along the ray towards each figure, by as much as it is room of it.
func (s *scene) checkRay(parent ecs.Entity, from, to ecs.Vec2, all []figure) {
	frame, length := s.world.WorldTransform(parent), to.Sub(from).Len()
	enters := func(f figure) float64 {
		for gone := 0.0; gone < length; {
			room := gap(figureOf(frame, from.Add(to.Sub(from).Scale(gone/length)), tiles.Collider{}), f)
			switch {
			case room < 0 && gone == 0 && !f.entity.IsZero():
				return math.Inf(1)
			case room < 2e-7:
				return gone
			}
			gone += room
		}
		return math.Inf(1)
	}
	hits, end := slices.Collect(s.collision.Ray(parent, from, to)), length
	if last := len(hits) - 1; last >= 0 && hits[last].Entity.IsZero() {
		end = hits[last].Pos.Sub(from).Len()
	}
	var found int
	for _, f := range all {
		if i := slices.IndexFunc(hits, f.is); i >= 0 {
			require.InDelta(s, enters(f), hits[i].Pos.Sub(from).Len(), 1e-3)
			found++
		} else {
			require.Greater(s, enters(f), end-1e-3, "the ray passes through something")
		}
	}
	require.Len(s, hits, found)
	for i := 1; i < len(hits); i++ {
		require.False(s, hits[i-1].Entity.IsZero(), "the ray goes on past a wall")
		require.LessOrEqual(s, hits[i-1].Pos.Sub(from).Len(), hits[i].Pos.Sub(from).Len()+exact)
	}
}

// The rooms are sealed by walls that touch only at their corners.
func TestNothingLeavesASealedRoom(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		s := &scene{T: t, random: random, world: ecs.NewWorld()}
		w, collision := s.world, newCollision(t, s.world)
		grid := spawnGrid(t, w, ecs.Entity{}, s.anyPose())
		draw(t, w, grid, "   #", "  # #", " #   #", "#     #", " #   #", "  # #", "   #")
		var crowd []ecs.Entity
		for _, shape := range []tiles.Collider{{}, {Radius: 0.01}, {Radius: 0.3}, {Radius: 0.5}, {Size: vec(1, 1)}, {Size: vec(0.6, 0)}} {
			crowd = append(crowd, spawnBody(t, w, grid, vec(3.5, 3.5), shape))
		}
		for range 300 {
			e := crowd[random.IntN(len(crowd))]
			collision.Move(e, s.anyStep().Scale([]float64{1, 1, 1e3, 1e300}[random.IntN(4)]))
			at := tiles.CellAt(posOf(w, e))
			require.Less(t, max(at.X-3, 3-at.X)+max(at.Y-3, 3-at.Y), 3)
		}
	})
}

func TestSlidingNeverCatchesOnASeam(t *testing.T) {
	for _, shape := range []tiles.Collider{{Radius: 0.3}, {Radius: 0.5}, {Size: vec(0.6, 0.6)}, {Size: vec(1, 1)}} {
		for _, step := range []ecs.Vec2{vec(0.25, -0.25), vec(0.1, -0.1), vec(0.5, -3), vec(0.07, -0.001), vec(0.125, 0)} {
			for _, rounding := range []float64{0, 3e-5} {
				w := ecs.NewWorld()
				draw(t, w, ecs.Entity{}, "#### ##  ###################")
				for _, x := range []float64{4.5, 7.5, 8.5} { // shut doors
					spawnBody(t, w, ecs.Entity{}, vec(x, 0.5), tiles.Collider{Size: vec(1, 1)})
				}
				rest := 1 + shape.Radius + shape.Size.Y/2
				collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(0.5, rest), shape)
				ticks := int(20 / step.X)
				for range ticks {
					ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.Y -= rounding
					collision.Move(e, step)
				}
				assert.InDelta(t, 0.5+float64(ticks)*step.X, posOf(w, e).X, 1e-3, "%v by %v", shape, step)
				assert.InDelta(t, rest, posOf(w, e).Y, exact, "%v by %v", shape, step)
			}
		}
	}
}

func TestABodyFitsACorridorOfItsOwnWidth(t *testing.T) {
	for _, shape := range []tiles.Collider{{Radius: 0.5}, {Size: vec(1, 1)}} {
		w := ecs.NewWorld()
		draw(t, w, ecs.Entity{}, "###########", "          #", "###########")
		collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(-3, 1.5), shape)
		hits := collision.Move(e, vec(50, 0))
		require.Len(t, hits, 1)
		assert.Equal(t, tiles.Cell{X: 10, Y: 1}, hits[0].Cell)
		assert.Equal(t, vec(-1, 0), hits[0].Normal)
		assert.InDelta(t, 0, posOf(w, e).Sub(vec(9.5, 1.5)).Len(), 1e-9)
	}
}

func TestABodyThatStartsInside(t *testing.T) {
	round := tiles.Collider{Radius: 0.25}
	t.Run("a wall is pushed out", func(t *testing.T) {
		w := ecs.NewWorld()
		collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(1.5, 0.9), round)
		draw(t, w, ecs.Entity{}, "###")
		collision.Move(e, ecs.Vec2{})
		assert.Equal(t, vec(1.5, 1.25), posOf(w, e))
	})
	t.Run("a grid that has come upon it is pushed ahead", func(t *testing.T) {
		w := ecs.NewWorld()
		ship := spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
		draw(t, w, ship, "#", "#")
		collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(3, 1), round)
		for range 40 {
			ecs.StoreOf[ecs.Transform](w).Mut(ship).Pos.X += 0.25
			collision.Move(e, ecs.Vec2{})
		}
		assert.InDelta(t, 0, posOf(w, e).Sub(vec(11.25, 1)).Len(), exact)
	})
	t.Run("solid rock stays where it is", func(t *testing.T) {
		w := ecs.NewWorld()
		draw(t, w, ecs.Entity{}, "###", "###", "###")
		collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(1.4, 1.5), round)
		collision.Move(e, ecs.Vec2{})
		assert.Equal(t, vec(1.4, 1.5), posOf(w, e))
	})
	t.Run("another body may leave, but go no deeper", func(t *testing.T) {
		w := ecs.NewWorld()
		spawnBody(t, w, ecs.Entity{}, vec(0, 0), round)
		collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(0.25, 0), round)
		assert.Len(t, collision.Move(e, vec(-1, 0)), 1)
		assert.InDelta(t, 0.25, posOf(w, e).X, exact)
		assert.Empty(t, collision.Move(e, vec(1, 0)))
	})
	t.Run("the very middle of another may leave any way", func(t *testing.T) {
		for _, shape := range []tiles.Collider{round, {Size: vec(1, 1)}} {
			for _, step := range []ecs.Vec2{vec(1, 0), vec(-1, 0), vec(0, 1), vec(0, -1)} {
				// Only the first spot is on a step of the wire.
				for _, spot := range []ecs.Vec2{vec(0, 0), vec(6.3, 2.5), vec(-0.1, 0.7)} {
					w := ecs.NewWorld()
					spawnBody(t, w, ecs.Entity{}, spot, shape)
					collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, spot, shape)
					assert.Empty(t, collision.Move(e, step), spot)
					assert.Equal(t, spot.Add(step), posOf(w, e))
				}
			}
		}
	})
}

func TestWhatIsNoObstacle(t *testing.T) {
	w, round := ecs.NewWorld(), tiles.Collider{Radius: 0.25}
	otherMap := w.Spawn()
	ecs.StoreOf[ecs.Map](w).Set(otherMap, ecs.Map{})
	draw(t, w, otherMap, "  #")
	draw(t, w, spawnGrid(t, w, otherMap, ecs.Transform{}), "   #")
	e, ghost := spawnBody(t, w, ecs.Entity{}, vec(0, 0.5), round), spawnBody(t, w, ecs.Entity{}, vec(1, 0.5), round)
	spawnBody(t, w, e, vec(0.6, 0), round)
	spawnBody(t, w, ghost, vec(4, 0), round)
	collision, err := tiles.NewCollision(terrainOf(w).Walls(isWall), tiles.CollisionConfig{
		Blocks: func(mover, other ecs.Entity) bool { return mover != e || other != ghost },
	})
	require.NoError(t, err)
	assert.Empty(t, collision.Move(e, vec(9, 0)))
	assert.Len(t, collision.Move(ghost, vec(9, 0)), 1)
}

func TestNumbersThatMakeNoSense(t *testing.T) {
	w, nan, inf := ecs.NewWorld(), math.NaN(), math.Inf(1)
	draw(t, w, spawnGrid(t, w, ecs.Entity{}, ecs.Transform{Angle: inf}), "#")
	draw(t, w, spawnGrid(t, w, ecs.Entity{}, ecs.Transform{Pos: vec(nan, 0)}), "#")
	lost := spawnBody(t, w, ecs.Entity{}, vec(inf, nan), tiles.Collider{Radius: 1})
	collision, e := newCollision(t, w), spawnBody(t, w, ecs.Entity{}, vec(0.5, 0.5), tiles.Collider{Radius: nan, Size: vec(-1, inf)})
	for _, bad := range []ecs.Vec2{vec(nan, 1), vec(1, inf), vec(-inf, inf)} {
		assert.Empty(t, collision.Move(e, bad))
		assert.Empty(t, collision.Overlaps(ecs.Entity{}, bad, tiles.Collider{Radius: 1}))
		assert.Empty(t, slices.Collect(collision.Ray(ecs.Entity{}, bad, vec(0, 0))))
		assert.Empty(t, slices.Collect(collision.Ray(ecs.Entity{}, vec(5, 5), bad)))
	}
	assert.Equal(t, vec(0.5, 0.5), posOf(w, e))
	assert.Empty(t, collision.Move(lost, vec(1, 0)))
	assert.Empty(t, collision.Move(w.Spawn(), vec(1, 0)))
	assert.Empty(t, collision.Move(e, vec(1e300, 0)))
	assert.InDelta(t, 0.5+tiles.MaxDistance, posOf(w, e).X, exact)

	_, err := tiles.NewCollision(terrainOf(w).Walls(isWall), tiles.CollisionConfig{PositionStep: -1})
	assert.ErrorIs(t, err, tiles.ErrInvalid)
}

func TestARayCannotSlipBetweenWalls(t *testing.T) {
	w := ecs.NewWorld()
	draw(t, w, ecs.Entity{}, " #  #", "#   #")
	collision := newCollision(t, w)
	assert.Len(t, slices.Collect(collision.Ray(ecs.Entity{}, vec(0.5, 0.5), vec(1.5, 1.5))), 1, "through a corner")
	assert.Len(t, slices.Collect(collision.Ray(ecs.Entity{}, vec(3, 1), vec(9, 1))), 1, "along a seam")
	for hit := range collision.Ray(ecs.Entity{}, vec(3, 0.5), vec(9, 0.5)) {
		assert.Empty(t, slices.Collect(collision.Ray(ecs.Entity{}, hit.Pos, hit.Pos.Add(hit.Normal))), "a ricochet")
	}
}

// A ship flies through a wall of the map, and a body is caught between the two.
func TestABodyIsNeverSqueezedThroughAWall(t *testing.T) {
	forSeeds(t, func(t *testing.T, _ uint64, random *rand.Rand) {
		w := ecs.NewWorld()
		collision, ship := newCollision(t, w), spawnGrid(t, w, ecs.Entity{}, ecs.Transform{})
		draw(t, w, ecs.Entity{}, slices.Repeat([]string{"#"}, 40)...)
		draw(t, w, ship, slices.Repeat([]string{"#"}, 6)...)
		for range 50 {
			ecs.StoreOf[ecs.Transform](w).Set(ship, ecs.Transform{Pos: vec(-3, 17), Angle: 0.3 * random.NormFloat64()})
			e := spawnBody(t, w, ecs.Entity{}, vec(-0.6, 20), tiles.Collider{Radius: 0.1 + 0.4*random.Float64()})
			for speed := 0.05 + 0.4*random.Float64(); posOf(w, ship).X < 4; {
				ecs.StoreOf[ecs.Transform](w).Mut(ship).Pos.X += speed
				collision.Move(e, vec(0.1*float64(random.IntN(2)), 0))
				require.Negative(t, posOf(w, e).X)
			}
			w.Delete(e)
		}
	})
}
