package simtest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

var awful = link.Conditions{
	Lag: 150 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 25, Burst: 3, Reorder: 10, Duplicate: 10, Bandwidth: 20_000,
}

func play(t *testing.T, cfg simtest.Config) (*simtest.Sim, *simtest.Client, ecs.Entity) {
	t.Helper()
	sim, err := simtest.New(cfg, testgame.Register)
	require.NoError(t, err)
	c, err := sim.Join(tickwire.ClientConfig{Link: awful})
	require.NoError(t, err)
	e := sim.Server().World().Spawn()
	for range 300 {
		ecs.StoreOf[testgame.Body](sim.Server().World()).Set(e, testgame.Body{Health: sim.Rand().IntN(1 << 20)})
		require.NoError(t, sim.Step())
	}
	require.NoError(t, sim.Converge())
	return sim, c, e
}

func TestSameSeedGivesTheSameRun(t *testing.T) {
	outcome := func(seed uint64) netchan.Stats {
		_, c, _ := play(t, simtest.Config{Seed: seed})
		return c.Transport().Stats()
	}
	assert.Equal(t, outcome(7), outcome(7))
	assert.NotEqual(t, outcome(7), outcome(8))
}

func TestForgottenDirtyFailsTheStep(t *testing.T) {
	sim, _, e := play(t, simtest.Config{Seed: 3})
	ecs.StoreOf[testgame.Body](sim.Server().World()).Get(e).Name = "forgotten"
	err := sim.Step()
	require.ErrorIs(t, err, replication.ErrNotDirtied)
	assert.Regexp(t, `seed 3, tick \d+: the server: .*entity `+e.String()+`: Body.Name`, err.Error())
}

func TestDifferenceNamesClientEntityComponentAndField(t *testing.T) {
	sim, _, e := play(t, simtest.Config{Seed: 3, NoAudit: true})
	ecs.StoreOf[testgame.Body](sim.Server().World()).Get(e).Name = "forgotten"
	err := sim.Converge()
	require.ErrorIs(t, err, replication.ErrDiffers)
	assert.Regexp(t, `seed 3, tick \d+: client1: .*entity `+e.String()+`: Body.Name: .*"forgotten"`, err.Error())
}

func TestADifferenceInHeightIsFound(t *testing.T) {
	sim, _, e := play(t, simtest.Config{Seed: 3, NoAudit: true})
	transforms := ecs.StoreOf[ecs.Transform3](sim.Server().World())
	transforms.Set(e, ecs.Transform3{Pos: ecs.Vec3{Z: 1}, Rot: ecs.AxisAngle(ecs.Vec3{X: 1}, 1)})
	pvs.IndexOf(sim.Server().World()).Override(e, true)
	require.NoError(t, sim.Converge())
	transforms.Get(e).Pos.Z++
	assert.ErrorContains(t, sim.Converge(), "Transform3.Pos")
}

func TestLostClientIsNotConverged(t *testing.T) {
	sim, c, e := play(t, simtest.Config{})
	require.NoError(t, c.Link.Set(link.Conditions{Partition: true}))
	require.NoError(t, sim.Run(time.Second))
	sim.Server().World().Delete(e)
	assert.ErrorIs(t, sim.Converge(), netchan.ErrTimeout)
	assert.ErrorIs(t, sim.Await(c.Connected), simtest.ErrImpatient)
}

// heal is a command that is registered by hand.
type heal struct{}

func registerHeal(r *replication.Registry) {
	replication.RegisterCommand(r, replication.Command[heal]{
		Name: "heal", Shape: "{}", Write: func(*heal, *wire.Writer) {}, Read: func(*heal, *wire.Reader) {},
	})
}

func TestMispredictionNamesEntityComponentFieldAndBothValues(t *testing.T) {
	sim, err := simtest.New(simtest.Config{Seed: 3}, testgame.Register, registerHeal)
	require.NoError(t, err)
	healBy := func(w *ecs.World, amount int) {
		require.NoError(t, w.AddSystem(ecs.System{Name: "heal", Run: func(w *ecs.World) {
			for player := range predict.Commands[heal](w) {
				ecs.StoreOf[testgame.Body](w).Mut(player).Health += amount
			}
		}}))
	}
	healBy(sim.Server().World(), 5)
	sim.Server().OnJoin(func(s *tickwire.Session) {
		player := sim.Server().World().Spawn()
		ecs.StoreOf[testgame.Body](sim.Server().World()).Set(player, testgame.Body{})
		s.Attach(player)
	})
	c, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 100 * time.Millisecond}})
	require.NoError(t, err)
	healBy(c.World(), 7)
	healWrongly := func() error {
		require.NoError(t, sim.Run(2*time.Second))
		require.NoError(t, predict.Issue(c.World(), heal{}))
		return sim.Run(time.Second)
	}
	require.NoError(t, healWrongly(), "a misprediction is no failure by default")

	c.FailOnMisprediction(true)
	err = healWrongly()
	require.ErrorAs(t, err, new(predict.Misprediction))
	assert.Regexp(t, `seed 3, tick \d+: client1: .*entity `+c.Entity().String()+`: Body.Health was predicted as 12, and the server has 10`, err.Error())

	require.NoError(t, c.Restart())
	healBy(c.World(), 7)
	require.ErrorAs(t, healWrongly(), new(predict.Misprediction))
	c.FailOnMisprediction(false)
	assert.NoError(t, healWrongly())
}

func TestClientsMayShareASchema(t *testing.T) {
	sim, _, e := play(t, simtest.Config{})
	schema, err := replication.NewSchema(testgame.Register)
	require.NoError(t, err)
	for range 2 {
		c, err := sim.Join(tickwire.ClientConfig{Schema: schema})
		require.NoError(t, err)
		require.NoError(t, sim.Converge())
		assert.True(t, c.World().Alive(c.Replica().Local(e)))
	}
}
