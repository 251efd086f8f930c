package inspect

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

func (r *rig) poll(p *page) {
	p.take(r.frame(fmt.Sprintf("spell=%s&version=%d&kinds=%d", p.Spell, p.Version, len(p.kinds))))
}

func TestMapSaysWhatAndWhereEachEntityIs(t *testing.T) {
	look := Look{Color: "teal", Size: 2, Layer: 1}
	withRig(t, Config{Look: func(*ecs.Prototype) Look { return look }}, func(t *testing.T, r *rig) {
		w, crate := r.world, ecs.NewPrototype("Crate")
		space, ship, cargo, label, rule := w.Spawn(), w.Spawn(), r.spawn(crate, 2, 0), w.Spawn(), w.Spawn()
		ecs.StoreOf[ecs.Map](w).Set(space, ecs.Map{})
		ecs.StoreOf[ecs.Grid](w).Set(ship, ecs.Grid{})
		ecs.StoreOf[ecs.Transform](w).Set(ship, ecs.Transform{Pos: ecs.Vec2{X: 10}, Angle: math.Pi / 2})
		ecs.StoreOf[testgame.Orders](w).Set(rule, testgame.Orders{})
		require.NoError(t, w.SetParent(ship, space))
		require.NoError(t, w.SetParent(cargo, ship))
		require.NoError(t, w.SetParent(label, cargo))

		var p page
		r.poll(&p)
		assert.Equal(t, []kind{{Name: "(other)"}, {Name: "Map"}, {Name: "Grid"}, {"Crate", look}, {Name: "Orders"}}, p.kinds)
		on := space.Index()
		assert.Equal(t, map[uint32]spot{
			space.Index(): {entity: space, kind: 1, role: roleMap, space: on},
			ship.Index():  {entity: ship, kind: 2, role: roleGrid, space: on, parent: on, x: 10, angle: 1.570796},
			cargo.Index(): {entity: cargo, kind: 3, role: roleStanding, space: on, parent: ship.Index(), x: 10, y: 2},
			label.Index(): {entity: label, role: roleCarried, space: on, parent: cargo.Index(), x: 10, y: 2},
			rule.Index():  {entity: rule, kind: 4, role: rolePlaceless},
		}, p.spots)
	})
}

func TestMapHasHeightsAndTheTurnsOfGrids(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		w := r.world
		ship, cargo := w.Spawn(), r.spawn(ecs.NewPrototype("Crate"), 0, 2)
		ecs.StoreOf[ecs.Grid](w).Set(ship, ecs.Grid{})
		require.NoError(t, w.SetParent(cargo, ship))
		var p page
		r.poll(&p)
		assert.False(t, p.Is3D)

		transforms := ecs.StoreOf[ecs.Transform3](w)
		transforms.Set(ship, ecs.Transform3{Pos: ecs.Vec3{Z: 10}, Rot: ecs.Quat{X: -1, W: -1}})
		r.poll(&p)
		assert.True(t, p.Is3D)
		assert.Equal(t, [4]float32{-math.Sqrt2 / 2, 0, 0, -math.Sqrt2 / 2}, p.spots[ship.Index()].turn)
		assert.Equal(t, 12.0, p.spots[cargo.Index()].z)
		assert.Equal(t, value{Name: "Transform3", Parts: []value{
			{Name: "Pos", Text: "0, 0, 10"}, {Name: "Rot", Text: "-1, 0, 0, -1 (90° about 1, 0, 0)"},
		}}, r.frame("entity=" + ship.String()).Entity.Components[1])

		transforms.Mut(ship).Pos.Z = -4
		r.step(1)
		r.poll(&p)
		assert.Equal(t, -2.0, p.spots[cargo.Index()].z)
		assert.Equal(t, [4]float32{}, turnOf(ecs.Quat{X: math.Inf(1)}), "JSON could not hold it")
	})
}

func TestMapFollowsAChangingWorld(t *testing.T) {
	for seed := range uint64(2) {
		withRig(t, Config{}, func(t *testing.T, r *rig) {
			random, w := rand.New(rand.NewPCG(seed, 0)), r.world
			things := []ecs.Entity{w.Spawn()}
			pick := func() ecs.Entity { return things[random.IntN(len(things))] }
			var often, seldom page
			for round := range 100 {
				for range 10 {
					switch random.IntN(8) {
					case 0, 1:
						things[random.IntN(len(things))] = w.Spawn()
						things = append(things[max(len(things)-40, 0):], w.Spawn())
					case 2:
						w.Delete(pick())
					case 3:
						_ = w.SetParent(pick(), pick()) // some are dead, or would make a cycle
					case 4:
						ecs.StoreOf[ecs.Map](w).Set(pick(), ecs.Map{})
					default:
						r.move(pick(), float64(random.IntN(100)), float64(random.IntN(100)))
					}
				}
				r.step(1)
				r.poll(&often)
				if round%50 == 49 {
					r.poll(&seldom)
					require.Equal(t, often.spots, seldom.spots, "seed %d", seed)
				}
				require.Len(t, often.spots, w.Len(), "seed %d", seed)
				for e := range w.Entities() {
					space, pos, _ := pvs.IndexOf(w).Locate(e)
					got := often.spots[e.Index()]
					require.Equal(t, spot{entity: e, space: space.Index(), x: pos.X, y: pos.Y},
						spot{entity: got.entity, space: got.space, x: got.x, y: got.y}, "seed %d", seed)
				}
			}
		})
	}
}

func TestLargeWorldComesInPartsAndThenOnlyItsChanges(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		const count = maxMarks + 100
		wall := ecs.NewPrototype("Wall")
		var last ecs.Entity
		for i := range count {
			last = r.spawn(wall, float64(i%300), float64(i/300))
		}
		r.step(1)
		var first, second page
		for r.poll(&first); first.Loading; r.poll(&first) {
			require.Len(t, first.Marks, maxLocated*markLen)
		}
		assert.Len(t, first.spots, count)

		r.poll(&second)
		assert.True(t, second.Loading)
		r.poll(&second)
		assert.False(t, second.Loading)
		assert.Equal(t, count, len(second.spots))

		r.move(last, -5, -5)
		r.step(1)
		r.poll(&first)
		assert.Len(t, first.Marks, markLen)
		assert.Equal(t, -5.0, first.spots[last.Index()].x)
	})
}

func TestNothingIsKeptWhileNoOneLooks(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		e := r.spawn(ecs.NewPrototype("Crate"), 1, 1)
		r.step(3)
		assert.False(t, r.inspector.watch.hooked)

		var p page
		r.poll(&p)
		spell := p.Spell
		r.step(int(linger.Seconds())*r.sim.Server().TickRate() - 1)
		require.NotNil(t, r.inspector.watch.spell)
		r.step(1)
		require.Nil(t, r.inspector.watch.spell)

		r.world.Delete(e)
		other := r.world.Spawn()
		r.poll(&p)
		assert.NotEqual(t, spell, p.Spell)
		assert.Len(t, p.spots, 1)
		assert.Equal(t, other, p.spots[other.Index()].entity)
		assert.False(t, slices.ContainsFunc(p.kinds, func(k kind) bool { return k.Name == "Crate" }))
	})
}
