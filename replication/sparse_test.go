package replication_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/replication"
)

// A long range covers only the chunks that hold something, so what flies keeps coming into ones that the view did not cover.
func TestNearAndFarHoldInEmptySpace(t *testing.T) {
	const interval, speed = 4, 3.25
	r := newRig(t, replication.SourceConfig{FarInterval: interval, FarRange: 40})
	c, pilot, wingman, stranger := r.join(), r.spawn3(0, 0, 0), r.spawn3(0, 20, 0), r.spawn3(900, 900, 900)
	require.NoError(t, c.peer.View().AddViewer(pilot, 2000))
	r.quiesce()
	toldInterval := func(e ecs.Entity) ecs.Tick { return seam.Of(c.replica).Interval(c.replica.Local(e)) }
	for step := range 100 {
		for _, e := range []ecs.Entity{pilot, wingman, stranger} {
			mut[ecs.Transform3](r.world, e).Pos.Z += speed
		}
		r.step(1)
		require.Equal(t, r.world.WorldTransform3(wingman).Pos, seen[ecs.Transform3](c, wingman).Pos)
		require.EqualValues(t, 1, toldInterval(wingman))
		require.InDelta(t, r.world.WorldTransform3(stranger).Pos.Z, seen[ecs.Transform3](c, stranger).Pos.Z, speed*interval)
		if step >= interval {
			require.EqualValues(t, interval, toldInterval(stranger))
		}
	}

	// The client is told at once of each crossing, whichever tick of the interval it falls on.
	for range interval {
		mut[ecs.Transform3](r.world, wingman).Pos.Y = 500
		r.step(1)
		require.EqualValues(t, interval, toldInterval(wingman))
		mut[ecs.Transform3](r.world, wingman).Pos.Y = 20
		r.step(1)
		require.EqualValues(t, 1, toldInterval(wingman))
		require.EqualValues(t, 20, seen[ecs.Transform3](c, wingman).Pos.Y)
		r.step(1)
	}
}
