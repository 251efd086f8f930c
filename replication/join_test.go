package replication_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
)

// joinCrowd joins a client whose view holds too many entities for one window of the join queue.
func joinCrowd(t *testing.T, bytesPerTick float64, resting int) (r *rig, c *client, crowd []ecs.Entity) {
	r = audited(t)
	for range 1500 {
		crowd = append(crowd, r.spawn(8*r.rand.Float64(), 8*r.rand.Float64()))
	}
	r.step(1)
	for _, e := range crowd[:len(crowd)-resting] {
		mut[ecs.Transform](r.world, e).Angle++ // what has lately changed is in no bundle
	}
	r.step(1)
	c, _ = r.player(4, 4)
	c.peer.SetRate(bytesPerTick, 1)
	return r, c, crowd
}

func TestJoinEndsAlthoughMoreComesIntoViewThanTheRateCarries(t *testing.T) {
	for name, arrive := range map[string]func(r *rig, old ecs.Entity) ecs.Entity{
		"by birth": func(r *rig, old ecs.Entity) ecs.Entity {
			r.world.Delete(old)
			return r.spawn(4, 4)
		},
		"on foot": func(r *rig, e ecs.Entity) ecs.Entity {
			at := mut[ecs.Transform](r.world, e)
			at.Pos.X = 1004 - at.Pos.X
			return e
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, c, crowd := joinCrowd(t, 300, 750)
			passers := make([]ecs.Entity, 2000)
			for i := range passers {
				passers[i] = r.spawn(1000, 4)
			}
			// Half of them are in view at any time, when they come on foot.
			for i := range len(passers) / 2 {
				r.place(passers[2*i], 4, 4)
			}
			for tick := 0; !c.replica.Complete(); tick++ {
				require.Less(t, tick, 600, "the join queue starves")
				for i := tick % 10 * 200; i < (tick%10+1)*200; i++ {
					passers[i] = arrive(r, passers[i])
				}
				r.step(1)
			}
			for _, e := range crowd {
				require.True(t, c.holds(e))
			}
		})
	}
}

func TestViewIsNotCompleteWithoutAnEntityThatWasOwedAgainBeforeItsLossWasKnown(t *testing.T) {
	r, c, crowd := joinCrowd(t, 3000, 0)
	holder := r.spawn(0, 0)
	c.down.delay, c.up.delay = 2, 2
	for r.step(1); c.peer.Stats().Owed > 400; {
		r.step(1)
	}
	c.down.loss = 1
	r.step(1)
	c.down.loss = 0

	// One that was just lost changes parent, and grows, so that its new whole is slow to come.
	lost := c.spied.mentions(c.sent[0])
	m := lost[len(lost)/2]
	require.True(t, m.full)
	late := ecs.EntityAt(m.index, m.generation)
	r.step(2)
	require.NoError(t, r.world.SetParent(late, holder))
	set(r.world, late, testgame.Blob{Data: make([]byte, 100_000)})
	for ticks := 0; !c.replica.Complete(); ticks++ {
		require.Less(t, ticks, 500)
		r.step(1)
	}
	for _, e := range crowd {
		require.True(t, c.holds(e))
	}
}
