package replication_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/replication/internal/protocol"
)

func (r *rig) spawn3(x, y, z float64) ecs.Entity {
	e := r.world.Spawn()
	set(r.world, e, ecs.Transform3{Pos: ecs.Vec3{X: x, Y: y, Z: z}})
	return e
}

func TestATransform3ReachesTheClient(t *testing.T) {
	r := audited(t)
	c, _ := r.player(0, 0)
	e := r.spawn3(1, 2, 3)
	for range 5 {
		at := mut[ecs.Transform3](r.world, e)
		at.Pos.Z += 0.25
		at.Rot = at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2}, 0.3))
		want := *at
		r.step(1)
		require.NoError(t, r.compare())
		assert.Equal(t, want.Pos, seen[ecs.Transform3](c, e).Pos)
		assert.Less(t, want.Rot.AngleTo(seen[ecs.Transform3](c, e).Rot), protocol.MaxRotationError)
		assert.Nil(t, seen[ecs.Transform](c, e))
	}
}
