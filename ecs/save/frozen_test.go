package save_test

import (
	"maps"
	"math"
	"net/netip"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v2 "github.com/tickwire/tickwire/codegen/testdata/v2"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/save"
	samples "github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/pvs"
)

// The second release added deadlines, 3D transforms, pauses and the kit's tiles to version 1. This is what its sample holds.
var (
	sampleTurn   = ecs.Quat{Z: 0.6, W: 0.8}
	sampleDeck   = ecs.Transform{Pos: ecs.Vec2{X: 0.5, Y: -8}, Angle: 0.25}
	sampleFlight = ecs.Transform3{Pos: ecs.Vec3{X: 1.5, Y: -2, Z: 0.1}, Rot: ecs.Quat{X: 0.5, Y: -0.5, Z: 0.5, W: 0.5}}
	sampleDrone  = v2.Drone{Velocity: ecs.Vec3{X: 1, Y: 2, Z: 3}, Facing: sampleTurn, Arm: sampleFlight, Dish: v2.Heading(sampleTurn)}
	sampleBody   = tiles.Collider{Radius: 0.25, Size: ecs.Vec2{X: 1, Y: 2}}
	sampleHiding = tiles.Concealed{Radius: 0.75, Speed: 4}
	sampleView   = pvs.Visibility{Layers: 6, ServerOnly: true, Container: true, Private: true, Weight: 2.5, Interval: 3}
	sampleFloor  = map[tiles.Cell]v2.Tile{{}: {Kind: 1}, {X: 7, Y: 7}: {Kind: 2, Variant: 200}, {X: -1, Y: -9}: {Variant: 3}}
	sampleWalls  = map[tiles.Cell]v2.Tile{{X: 3, Y: 4}: {Kind: 9}}
)

// sampleGun has deadlines that are ahead of a tick, due at it and behind it, and those that mean none and never.
func sampleGun(now ecs.Tick) v2.Gun {
	return v2.Gun{
		ReadyAt: now + 30, Burst: []ecs.Tick{0, now - 5, now, math.MaxUint32}, Locks: map[string]ecs.Tick{"trigger": now + 70_000},
		Fuse: new(now + 1), Jam: v2.Jam{Until: now + 2, Length: 12},
	}
}

func sampleSign(target ecs.Entity) v2.Sign {
	return v2.Sign{Text: "é", Count: -1, Target: target, Host: netip.MustParseAddr("192.0.2.1"), Pin: 1234}
}

// serverWorldAt returns the world of a server that has the frozen types and the kit's, and has reached a tick.
func serverWorldAt(t *testing.T, tick ecs.Tick) *ecs.World {
	sim, err := simtest.New(simtest.Config{}, v2.Register, tiles.Register)
	require.NoError(t, err)
	for sim.Server().World().Tick() < tick {
		require.NoError(t, sim.Step())
	}
	return sim.Server().World()
}

func writeSecondReleaseSample(t *testing.T, path string) {
	w := serverWorldAt(t, 20)
	deck, drone, crate := w.Spawn(), w.Spawn(), w.Spawn()
	require.NoError(t, w.SetParent(drone, deck))
	require.NoError(t, w.SetParent(crate, deck))
	ecs.StoreOf[ecs.Grid](w).Set(deck, ecs.Grid{})
	ecs.StoreOf[ecs.Transform](w).Set(deck, sampleDeck)
	ecs.StoreOf[ecs.Transform3](w).Set(drone, sampleFlight)
	ecs.StoreOf[v2.Drone](w).Set(drone, sampleDrone)
	ecs.StoreOf[v2.Gun](w).Set(drone, sampleGun(w.Tick()))
	ecs.StoreOf[v2.Sign](w).Set(drone, sampleSign(crate))
	ecs.StoreOf[ecs.Paused](w).Set(crate, ecs.Paused{})
	ecs.StoreOf[tiles.Collider](w).Set(crate, sampleBody)
	ecs.StoreOf[tiles.Concealed](w).Set(crate, sampleHiding)
	ecs.StoreOf[pvs.Visibility](w).Set(crate, sampleView)
	for name, cells := range map[string]map[tiles.Cell]v2.Tile{"floor": sampleFloor, "walls": sampleWalls} {
		for cell, tile := range cells {
			require.NoError(t, tiles.Of[v2.Terrain](w).Layer(deck, name).Set(cell, tile))
		}
	}
	require.NoError(t, samples.Write(path, saveWorld(t, w)))
}

// If this fails, so would users' saves. Mend the change, and not the sample.
func TestVersion1AsTheSecondReleaseWroteIt(t *testing.T) {
	const path = "testdata/v1-release2.save"
	if samples.Wanted(path) {
		writeSecondReleaseSample(t, path)
	}
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	w := serverWorldAt(t, 50)
	loaded := load(t, w, data, save.Options{Strict: true})

	const chunks = 3
	require.Len(t, loaded.Entities, 3+chunks)
	deck, drone, crate := loaded.Entities[0], loaded.Entities[1], loaded.Entities[2]
	assert.Equal(t, []ecs.Entity{deck}, loaded.Roots)
	assert.True(t, ecs.StoreOf[ecs.Grid](w).Has(deck))
	assert.Equal(t, &sampleDeck, ecs.StoreOf[ecs.Transform](w).Get(deck))
	for _, e := range loaded.Entities[1:] {
		assert.Equal(t, deck, w.Parent(e))
		assert.Equal(t, e == crate, w.IsPaused(e))
	}

	assert.Equal(t, &sampleFlight, ecs.StoreOf[ecs.Transform3](w).Get(drone))
	assert.Equal(t, &sampleDrone, ecs.StoreOf[v2.Drone](w).Get(drone))
	assert.Equal(t, new(sampleGun(50)), ecs.StoreOf[v2.Gun](w).Get(drone))
	assert.Equal(t, new(sampleSign(crate)), ecs.StoreOf[v2.Sign](w).Get(drone))

	assert.Equal(t, &sampleBody, ecs.StoreOf[tiles.Collider](w).Get(crate))
	assert.Equal(t, &sampleHiding, ecs.StoreOf[tiles.Concealed](w).Get(crate))
	assert.Equal(t, &sampleView, ecs.StoreOf[pvs.Visibility](w).Get(crate))

	terrain := tiles.Of[v2.Terrain](w)
	assert.Equal(t, sampleFloor, maps.Collect(terrain.Layer(deck, "floor").All()))
	assert.Equal(t, sampleWalls, maps.Collect(terrain.Layer(deck, "walls").All()))
	for _, e := range loaded.Entities[3:] {
		corner := ecs.StoreOf[v2.Terrain](w).Get(e).Corner
		centre := ecs.Vec2{X: float64(corner.X + 4), Y: float64(corner.Y + 4)}
		assert.Equal(t, &ecs.Transform{Pos: centre}, ecs.StoreOf[ecs.Transform](w).Get(e))
	}
}
