package predict_test

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

var notFinite = []float64{math.NaN(), math.Inf(1), math.Inf(-1)}

// stepPastBadTransforms takes a step, on which the server may report a transform that it can't send.
func (r *rig) stepPastBadTransforms() {
	if err := r.Step(); err != nil {
		require.ErrorIs(r.t, err, replication.ErrBadTransform)
	}
}

// A client is not sent such a transform and goes on drawing the last good one, so that is what it has seen.
func TestATransformThatIsNotFiniteIsNotSeen(t *testing.T) {
	good := at(3, 4)
	spoilers := map[string]func(w *ecs.World, e ecs.Entity, bad float64){
		"position": func(w *ecs.World, e ecs.Entity, bad float64) { ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.X = bad },
		"angle":    func(w *ecs.World, e ecs.Entity, bad float64) { ecs.StoreOf[ecs.Transform](w).Mut(e).Angle = bad },
		"3D position": func(w *ecs.World, e ecs.Entity, bad float64) {
			ecs.StoreOf[ecs.Transform3](w).Mut(e).Pos.Z = bad
		},
		"3D rotation": func(w *ecs.World, e ecs.Entity, bad float64) {
			ecs.StoreOf[ecs.Transform3](w).Mut(e).Rot.X = bad
		},
	}
	for name, spoil := range spoilers {
		for _, bad := range notFinite {
			t.Run(fmt.Sprint(name, " ", bad), func(t *testing.T) {
				r := newRig(t, 1, link.Conditions{Lag: lag})
				raft, rider, bystander := r.server.Spawn(), r.place(ecs.Entity{}, at(0, 1)), r.place(ecs.Entity{}, at(4, 4))
				mend := func() { r.place(raft, good) }
				if name[0] == '3' {
					mend = func() { ecs.StoreOf[ecs.Transform3](r.server).Set(raft, good.In3D()) }
				}
				mend()
				require.NoError(t, r.server.SetParent(rider, raft))
				history := predict.NewHistory(r.server, predict.HistoryConfig{})
				r.interpolate()
				r.steps(30)
				for tick := range 30 {
					switch tick {
					case 0:
						spoil(r.server, raft, bad)
					case 3:
						mend()
					}
					for _, viewer := range []ecs.Entity{r.ship, bystander} { // the second is not rewound
						require.Equal(t, good, history.Seen(viewer, raft), "on tick %d", tick)
						require.Equal(t, at(3, 5).In3D(), history.Seen3(viewer, rider), "on tick %d", tick)
					}
					found := maps.Collect(history.InRadius(r.ship, ecs.Entity{}, good.Pos, 2))
					require.Contains(t, found, bystander)
					if tick >= 3 {
						require.Len(t, found, 3, "on tick %d", tick)
					}
					r.stepPastBadTransforms()
				}
			})
		}
	}
}

func TestAnEntityThatWasNeverFiniteIsSeenAtItsParentsOrigin(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	early := r.place(ecs.Entity{}, at(math.NaN(), 1))
	history := predict.NewHistory(r.server, predict.HistoryConfig{})
	late := r.place(ecs.Entity{}, at(1, math.Inf(1)))
	for range 20 {
		assert.Zero(t, history.Seen(r.ship, early))
		assert.Zero(t, history.Seen(r.ship, late))
		r.stepPastBadTransforms()
	}
}

func TestASearchThatIsNotFiniteHarmsNoOther(t *testing.T) {
	for _, inSpace := range []bool{false, true} {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		history, speed := predict.NewHistory(r.server, predict.HistoryConfig{}), 0.01
		r.mover(&speed)
		if inSpace {
			ecs.StoreOf[ecs.Transform3](r.server).Set(r.server.Spawn(), ecs.Transform3{})
		}
		r.steps(30)
		circle := func(x, radius float64) int {
			return len(maps.Collect(history.InRadius(r.ship, ecs.Entity{}, ecs.Vec2{X: x}, radius)))
		}
		sphere := func(z, radius float64) int {
			return len(maps.Collect(history.InSphere(r.ship, ecs.Entity{}, ecs.Vec3{Z: z}, radius)))
		}
		for _, count := range []func(centre, radius float64) int{circle, sphere} {
			for _, bad := range notFinite {
				assert.Zero(t, count(bad, 5))
			}
			assert.Zero(t, count(0, math.NaN())+count(0, math.Inf(-1)))
			assert.Equal(t, r.server.Len(), count(0, math.Inf(1)))
			assert.Equal(t, r.server.Len(), count(0, 5))
		}
	}
}

// Such a field is sent as it is, so it is seen too, but only for as long as the client draws it.
func TestAFieldThatIsNotFiniteIsRewoundOnlyWhileItWasDrawn(t *testing.T) {
	for _, bad := range notFinite {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		history, dial := predict.NewHistory(r.server, predict.HistoryConfig{}), r.place(ecs.Entity{}, at(0, 0))
		spoilt := 0
		for tick := range 60 {
			gauge := duel.Gauge{Level: 1, Needle: 2}
			if tick == 20 {
				gauge.Level = bad
			}
			ecs.StoreOf[duel.Gauge](r.server).Set(dial, gauge)
			seen, _ := predict.Rewind[duel.Gauge](history, r.ship, dial)
			require.EqualValues(t, 2, seen.Needle)
			if seen.Level != 1 {
				spoilt++
			}
			r.steps(1)
		}
		assert.Contains(t, []int{1, 2}, spoilt)
	}
}
