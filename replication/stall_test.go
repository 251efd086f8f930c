package replication_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// A steadyCase is an entity that changes steadily, and how it reaches its client.
type steadyCase struct {
	rules       pvs.Visibility
	owned       bool
	farInterval int

	updateTicks float64
	changeTicks int
}

func TestOneLostPacketStallsNothingForAClientWithFewerUpdates(t *testing.T) {
	for name, s := range map[string]steadyCase{
		"in shared records":                   {},
		"for its owner":                       {owned: true},
		"in the send queue":                   {rules: pvs.Visibility{Layers: 1}},
		"with an interval":                    {rules: pvs.Visibility{Interval: 2}},
		"with an interval, in the send queue": {rules: pvs.Visibility{Interval: 3, Layers: 1}},
		"far away":                            {farInterval: 3},
	} {
		t.Run(name, func(t *testing.T) {
			for _, s.updateTicks = range []float64{1, 1.2, 1.5, 1.8, 2, 2.5, 3, 5, 8.5} {
				for _, s.changeTicks = range []int{1, 2, 5, 8} {
					s.checkEachLoss(t)
				}
			}
		})
	}
}

// checkEachLoss loses each of the first updates in turn. Every later one must bring what it would have brought anyway.
func (s steadyCase) checkEachLoss(t *testing.T) {
	const updates = 12
	lossless := s.versions(t, updates, -1)
	require.Greater(t, lossless[updates-1], lossless[0], "%+v", s)
	for lost := 1; lost < updates; lost++ {
		lossy := s.versions(t, updates, lost)
		for update := lost + 1; update < updates; update++ {
			if lossless[update] != lossless[update-1] {
				require.Equal(t, lossless[update], lossy[update], "%+v: update %d is lost, and %d stalls", s, lost, update)
			}
		}
	}
}

// versions loses one of some updates, and returns the client's version of the entity after each.
func (s steadyCase) versions(t *testing.T, updates, lost int) (versions []ecs.Tick) {
	r := newRig(t, replication.SourceConfig{FarInterval: s.farInterval, FarRange: float64(s.farInterval)})
	c, _ := r.player(0, 0)
	e := r.spawn(9, 1)
	set(r.world, e, testgame.Body{})
	set(r.world, e, s.rules)
	c.peer.View().SetLayers(1)
	c.peer.View().Own(e, s.owned)
	r.quiesce()
	c.peer.SetRate(0, s.updateTicks)
	c.up.delay = 200 // no repair can come in time
	for tick := 0; len(versions) < updates; tick++ {
		if tick%s.changeTicks == 0 {
			mut[ecs.Transform](r.world, e).Pos.X += 0.05
			// No later move makes up for this.
			if tick/s.changeTicks%7 == 0 {
				mut[testgame.Body](r.world, e).Health++
			}
		}
		c.down.loss = 0
		if len(versions) == lost {
			c.down.loss = 1
		}
		r.step(1)
		if len(c.sent) > 0 {
			versions = append(versions, c.replica.Version(c.replica.Local(e)))
		}
	}
	return versions
}
