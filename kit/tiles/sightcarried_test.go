package tiles_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/kit/tiles/internal/tilegame"
)

// A vehicle that covers 2 tiles in the look-ahead is that far from a corner. Its load never moves by itself.
func TestSightLooksAheadByTheSpeedOfACarrier(t *testing.T) {
	for _, carrier := range []string{"marked", "not marked"} {
		for _, viewerRides := range []bool{true, false} {
			r := newSightRig(t, simtest.Config{Server: tickwire.ServerConfig{ViewRange: 20}})
			r.fill(-9, -16, 1, 1, tilegame.Wall)
			r.fill(-8, 0, 0, 0, tilegame.Floor)
			r.fill(0, -15, 0, 0, tilegame.Floor)
			vehicle, cfg := r.spawnAt(r.floor, ecs.Vec2{}), tiles.SightConfig{Speed: 10, MaxLookAhead: 200 * time.Millisecond}
			if carrier == "marked" {
				ecs.StoreOf[tiles.Concealed](r.world).Set(vehicle, tiles.Concealed{Speed: 10})
				cfg.Speed = 1
			}
			r.startSight(cfg)
			load := r.spawnConcealed(ecs.Vec2{}, tiles.Concealed{Speed: -1})
			require.NoError(t, r.world.SetParent(load, r.spawnAt(vehicle, ecs.Vec2{})))
			viewer, target := load, r.spawnConcealed(ecs.Vec2{X: 0.5, Y: -14}, tiles.Concealed{Speed: -1})
			if !viewerRides {
				viewer, target = target, viewer
			}
			c := r.joinAs(viewer, 150*time.Millisecond)
			for _, x := range []float64{-2.01, -4.1} {
				r.moveTo(vehicle, ecs.Vec2{X: x, Y: 0.5})
				r.run(time.Second)
				assert.Equal(t, x > -3, clientHolds(c, target), "the vehicle is %s and at %v, and the viewer rides: %t", carrier, x, viewerRides)
			}
		}
	}
}

func TestWhatAMarkedEntityCarriesGoesWithIt(t *testing.T) {
	r := newCellRig(t)
	gun := r.spawnConcealed(ecs.Vec2{X: 6}, tiles.Concealed{Speed: -1})
	r.sight.Reveal(r.client.Session(), r.target, true)
	assert.False(t, r.comesToHold(gun), "on the floor")

	require.NoError(t, r.world.SetParent(gun, r.target))
	r.moveTo(gun, ecs.Vec2{X: 0.2})
	assert.True(t, r.comesToHold(gun), "in the hand of a team-mate")

	require.NoError(t, r.world.SetParent(gun, r.floor))
	r.moveTo(gun, ecs.Vec2{X: 6})
	assert.False(t, r.comesToHold(gun), "dropped")

	require.NoError(t, r.world.SetParent(gun, r.target))
	r.sight.Reveal(r.client.Session(), r.target, false)
	assert.False(t, r.comesToHold(gun), "in the hand of an enemy")

	r.sight.Reveal(r.client.Session(), gun, true)
	assert.True(t, r.comesToHold(gun), "revealed itself")

	// These outnumber the entities that are judged.
	for range 200 {
		bullet := r.spawnConcealed(ecs.Vec2{}, tiles.Concealed{Speed: -1})
		require.NoError(t, r.world.SetParent(bullet, gun))
	}
	assert.True(t, r.comesToHold(gun), "loaded")
}

func TestLootInALockerOpensNoDoor(t *testing.T) {
	r := newCellRig(t)
	r.addDoor(tiles.Cell{X: -3})
	r.moveTo(r.target, ecs.Vec2{X: -11, Y: 0.5})
	loot := r.spawnConcealed(ecs.Vec2{}, tiles.Concealed{Speed: -1})
	require.NoError(t, r.world.SetParent(loot, r.spawnAt(r.floor, ecs.Vec2{X: -1.5, Y: 0.5})))
	assert.False(t, r.comesToHold(r.target))
}
