package predict_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

// These tests spawn on nobody's behalf, so the client's entity only stands in for the server's.

// A turret spawns one shell on a known tick, and counts up its level on each of the next few.
type turret struct {
	*rig
	firesAt ecs.Tick
}

const (
	shellNeedle = 1
	shellTicks  = 12
)

// newTurret returns a turret that fires in a second. Load fills in the shell, and reports false to refuse it.
func newTurret(r *rig, load func(w *ecs.World, shell *duel.Gauge) bool) turret {
	firesAt := r.server.Tick() + 30
	r.shared("turret", func(w *ecs.World, _ func(ecs.Entity) ecs.Entity) {
		now, shell := predict.Tick(w), duel.Gauge{Needle: shellNeedle}
		if now == firesAt && load(w, &shell) {
			e := predict.Spawn(w, ecs.Entity{})
			ecs.StoreOf[ecs.Transform](w).Set(e, at(100.3, 0.7))
			ecs.StoreOf[duel.Gauge](w).Set(e, shell)
		}
		if now > firesAt && now <= firesAt+shellTicks {
			for _, e := range shellsIn(w) {
				ecs.StoreOf[duel.Gauge](w).Mut(e).Level++
			}
		}
	})
	return turret{r, firesAt}
}

func shellsIn(w *ecs.World) (shells []ecs.Entity) {
	for e, gauge := range ecs.StoreOf[duel.Gauge](w).All() {
		if gauge.Needle == shellNeedle {
			shells = append(shells, e)
		}
	}
	return shells
}

// watch requires one shell, at its right level, on every tick. It returns for how many ticks the server's was late.
func (tu turret) watch(beforeTick func()) (late int) {
	for range 150 {
		beforeTick()
		tu.steps(1)
		now := predict.Tick(tu.world)
		if now < tu.firesAt {
			continue
		}
		shells := shellsIn(tu.world)
		require.Len(tu.t, shells, 1, "%d ticks after the shot", now-tu.firesAt)
		require.EqualValues(tu.t, min(now-tu.firesAt, shellTicks), ecs.StoreOf[duel.Gauge](tu.world).Get(shells[0]).Level)
		if tu.client.Replica().Tick() >= tu.firesAt && tu.client.Replica().Remote(shells[0]).IsZero() {
			late++
		}
	}
	require.NoError(tu.t, tu.Converge())
	assert.Equal(tu.t, tu.server.Len(), tu.world.Len())
	assert.Zero(tu.t, tu.stats().MispredictedTicks)
	return late
}

// randomLines returns lines that do not compress, of 100 bytes each.
func (r *rig) randomLines(lines int) (log []string) {
	for range lines {
		line := make([]byte, 100)
		for i := range line {
			line[i] = byte('a' + r.Rand().IntN(26))
		}
		log = append(log, string(line))
	}
	return log
}

func plainShell(*ecs.World, *duel.Gauge) bool { return true }

// loseShot cuts the link for the tick on which the server fires.
func (tu turret) loseShot() { tu.partition(tu.server.Tick() == tu.firesAt) }

func TestAStandInLastsUntilTheServersEntityComes(t *testing.T) {
	t.Run("after a loss", func(t *testing.T) {
		tu := newTurret(newRig(t, 1, link.Conditions{Lag: lag}), plainShell)
		assert.Greater(t, tu.watch(tu.loseShot), 2)
	})
	t.Run("after a spent budget", func(t *testing.T) {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		tu := newTurret(r, plainShell)
		late := tu.watch(func() {
			if r.server.Tick() == tu.firesAt-2 {
				for range 150 {
					ecs.StoreOf[duel.Gauge](r.server).Set(r.place(ecs.Entity{}, at(0, 0)), duel.Gauge{Log: r.randomLines(5)})
				}
			}
		})
		assert.Greater(t, late, 2)
	})
	for _, lines := range []int{200, 700} {
		t.Run(fmt.Sprintf("after a transfer of %d lines", lines), func(t *testing.T) {
			r := newRig(t, 1, link.Conditions{Lag: lag})
			log := r.randomLines(lines)
			tu := newTurret(r, func(_ *ecs.World, shell *duel.Gauge) bool {
				shell.Log = log
				return true
			})
			assert.Greater(t, tu.watch(func() {}), 2)
		})
	}
	t.Run("on a lossy link", func(t *testing.T) {
		late := 0
		for seed := range uint64(30) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				late += newTurret(newRig(t, seed, link.Conditions{Lag: lag, Loss: 20}), plainShell).watch(func() {})
			})
		}
		assert.NotZero(t, late)
	})
}

// spawnCrowd has the server spawn other entities on every tick about the shot, whose acknowledgements must not be waited for.
func (tu turret) spawnCrowd() {
	tu.system(tu.server, ecs.ServerSide, "crowd", func() {
		if tu.server.Tick() < tu.firesAt+30 {
			for range 20 {
				tu.place(ecs.Entity{}, at(1, 1))
			}
		}
	})
}

func TestAStandInGivesWayToAnEntityThatDiffersFromIt(t *testing.T) {
	for _, lost := range []bool{false, true} {
		r := newRig(t, 1, link.Conditions{Lag: lag})
		tu := newTurret(r, func(w *ecs.World, shell *duel.Gauge) bool {
			if w == r.server {
				shell.Log = []string{"the server's own touch"}
			}
			return true
		})
		tu.spawnCrowd()
		late := tu.watch(func() {
			if lost {
				tu.loseShot()
			}
		})
		assert.Equal(t, lost, late > 0)
	}
}

func TestARefusedStandInGoesWithTheStateOfItsTick(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	tu := newTurret(r, func(w *ecs.World, _ *duel.Gauge) bool { return w != r.server })
	tu.spawnCrowd()
	require.NoError(t, r.Await(func() bool { return len(shellsIn(r.world)) == 1 }))
	require.NoError(t, r.Await(func() bool { return r.client.Replica().Tick() >= tu.firesAt }))
	assert.Empty(t, shellsIn(r.world))
}
