package tiles_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/tiles"
)

// A server and a client learn of bodies in different orders, and must still push the same crate.
func TestOfTwoBodiesHitAtOnceTheLowerIsReported(t *testing.T) {
	for _, xs := range [][2]float64{{0.25, 0.75}, {0.75, 0.25}} {
		w, box := ecs.NewWorld(), tiles.Collider{Size: vec(0.5, 0.5)}
		collision := newCollision(t, w)
		for _, x := range xs {
			spawnBody(t, w, ecs.Entity{}, vec(x, 1.25), box)
		}
		hits := collision.Move(spawnBody(t, w, ecs.Entity{}, vec(0.5, 0.25), box), vec(0, 1))
		require.Len(t, hits, 1)
		assert.Equal(t, 0.25, posOf(w, hits[0].Entity).X)
	}
}
