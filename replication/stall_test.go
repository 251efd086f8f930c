package replication_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
)

func TestOneLostPacketStallsNothingForAClientWithFewerUpdates(t *testing.T) {
	for name, setUp := range map[string]func(r *rig, c *client, e ecs.Entity){
		"in shared records": func(*rig, *client, ecs.Entity) {},
		"for its owner":     func(_ *rig, c *client, e ecs.Entity) { c.peer.View().Own(e, true) },
		"in the send queue": func(r *rig, c *client, e ecs.Entity) {
			c.peer.View().SetLayers(1)
			set(r.world, e, pvs.Visibility{Layers: 1})
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, updateTicks := range []float64{1.2, 1.5, 1.8, 2, 2.5, 3, 5} {
				for _, changeTicks := range []int{1, 2, 5, 8} {
					for lost := range 10 {
						r := audited(t)
						c, _ := r.player(0, 0)
						e := r.spawn(1, 1)
						set(r.world, e, testgame.Body{})
						setUp(r, c, e)
						r.quiesce()
						c.peer.SetRate(0, updateTicks)
						require.Zero(t, stalledTick(r, c, e, changeTicks, lost),
							"an update in %v ticks, a change in %d, and update %d lost", updateTicks, changeTicks, lost)
					}
				}
			}
		})
	}
}

// stalledTick changes an entity steadily, and loses one update. It returns the first tick whose update fails to bring a new change, or zero.
func stalledTick(r *rig, c *client, e ecs.Entity, changeTicks, lost int) ecs.Tick {
	c.up.delay = 100 // no repair can come in time
	first, changed := c.peer.Stats().Packets, false
	for tick := range 70 {
		if tick%changeTicks == 0 {
			changed = true
			mut[ecs.Transform](r.world, e).Pos.X += 0.05
			// No later move makes up for this.
			if tick/changeTicks%7 == 0 {
				mut[testgame.Body](r.world, e).Health++
			}
		}
		update := c.peer.Stats().Packets - first
		c.down.loss = 0
		if update == uint64(lost) {
			c.down.loss = 1
		}
		r.step(1)
		if c.peer.Stats().Packets-first == update {
			continue
		}
		if changed && update != uint64(lost) && r.compare() != nil {
			return c.replica.Tick()
		}
		changed = false
	}
	return 0
}
