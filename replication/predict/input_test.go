package predict_test

import (
	"log/slog"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

func TestAFastClockBuysNoSpeed(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	r.control(east)
	cheat := r.Now()
	for range 300 {
		require.NoError(t, r.Server().Tick(r.Now().Add(cheat.Sub(r.Now())/2)))
		for range 2 {
			cheat = cheat.Add(interval)
			require.NoError(t, r.client.Tick(cheat))
		}
	}
	assert.LessOrEqual(t, posOf(r.server, r.ship).X, 300*0.1001)
	assert.Greater(t, posOf(r.server, r.ship).X, 1.0)
}

func TestClearedInputsAreZeroUntilSetAgain(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	var latest duel.Control
	r.system(r.server, ecs.ServerSide, "read", func() {
		for _, in := range predict.Inputs[duel.Control](r.server) {
			latest = *in
		}
	})
	for range 2 {
		r.control(east)
		r.steps(10)
		assert.Equal(t, east, latest)
		predict.ClearInputs(r.client.World())
		r.steps(10)
		assert.Zero(t, latest)
	}
	assert.Panics(t, func() { predict.ClearInputs(r.server) })
}

func TestAMissingInputIsRepeatedAndThenZero(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	moving := 0
	r.system(r.server, ecs.ServerSide, "count", func() {
		for _, in := range predict.Inputs[duel.Control](r.server) {
			if *in == east {
				moving++
			}
		}
	})
	r.control(east)
	r.steps(10)
	require.NoError(t, r.client.Link.Set(link.Conditions{Partition: true}))
	r.steps(60)
	assert.Equal(t, 10+int(math.Ceil(predict.MaxRepeat.Seconds()*30)), moving)

	r.steps(60)
	require.NoError(t, r.client.Link.Set(link.Conditions{Lag: lag}))
	r.control(duel.Control{})
	require.NoError(t, r.Converge(), "the client comes back from further than it remembers")
}

func TestTheLeadFollowsTheRoundTripSmoothly(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	for _, trip := range []time.Duration{0, 400 * time.Millisecond, 100 * time.Millisecond} {
		require.NoError(t, r.client.Link.Set(link.Conditions{Lag: trip}))
		for range 400 {
			before := predict.Tick(r.world)
			r.steps(1)
			require.LessOrEqual(t, predict.Tick(r.world)-before, ecs.Tick(4))
		}
		assert.InDelta(t, float64(trip/interval)+3, r.stats().Lead, 1, "at %v", trip)
		assert.InDelta(t, r.stats().Lead, float64(r.stats().InputDelay/interval), 1)
	}
}

func TestAClientThatTicksUnevenlyKeepsTime(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	r.control(east)
	start, now := predict.Tick(r.world), r.Now()
	for i := range 300 {
		now = now.Add(interval)
		require.NoError(t, r.Server().Tick(now))
		for n := range []int{1, 0, 0, 3, 2}[i%5] {
			require.NoError(t, r.client.Tick(now.Add(time.Duration(n)*time.Millisecond)))
		}
	}
	assert.InDelta(t, 300, float64(predict.Tick(r.world)-start), 3)
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestALightClientSendsInputs(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	light := r.join(tickwire.ClientConfig{Light: true, Link: link.Conditions{Lag: lag}})
	require.NoError(t, predict.SetInput(light.World(), east))
	r.steps(100)
	assert.Greater(t, posOf(r.server, light.Session().Entity()).X, 5.0)
	assert.Zero(t, light.World().Len())
	assert.Zero(t, light.Session().Peer().Stats().LostPackets)
	assert.Greater(t, predict.StatsOf(light.World()).InputDelay, lag)
}

func TestOnlyPlayingUnpausedEntitiesGetInputs(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	r.control(east)
	r.client.Session().SetPlaying(false)
	r.steps(20)
	r.client.Session().SetPlaying(true)
	ecs.StoreOf[ecs.Paused](r.server).Set(r.ship, ecs.Paused{})
	r.steps(20)
	assert.Zero(t, posOf(r.server, r.ship))
	ecs.StoreOf[ecs.Paused](r.server).Remove(r.ship)
	r.steps(1)
	assert.NotZero(t, posOf(r.server, r.ship))
}

func TestSeveralInputTypesTravelTogether(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	var got duel.Emote
	r.system(r.server, ecs.ServerSide, "emotes", func() {
		for _, in := range predict.Inputs[duel.Emote](r.server) {
			got = *in
		}
	})
	text := strings.Repeat("x", predict.MaxInputBytes-30)
	require.NoError(t, predict.SetInput(r.world, duel.Emote{Text: text, At: r.ownsShip}))
	r.control(east)
	for _, size := range []int{predict.MaxInputBytes, 1001} {
		assert.ErrorIs(t, predict.SetInput(r.world, duel.Emote{Text: strings.Repeat("x", size)}), predict.ErrInput)
	}
	r.steps(10)
	assert.Equal(t, duel.Emote{Text: text, At: r.ship}, got)
	assert.NotZero(t, posOf(r.server, r.ship))
}

func TestMalformedInputsEndTheSession(t *testing.T) {
	const opInputs = 70
	for name, tail := range map[string][]byte{
		"no inputs in the first frame": {0, 0},
		"cut short":                    {0, 9, 1},
		"of another type":              {0, 1, 0xc3},
		"with an infinite thrust":      {0, 13, 0x93, 0x92, 0xca, 0x7f, 0x80, 0, 0, 0, 0xc2, 0xc2, 0x92, 0xa0, 0xc0},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, link.Conditions{})
			message := append([]byte{0, 0, byte(r.server.Tick() + 20), 0, 0, 0}, tail...)
			require.NoError(t, r.client.Transport().SendUnreliable(opInputs, message))
			r.steps(5)
			assert.ErrorContains(t, r.client.Err(), "input")
		})
	}
}

func TestFloatsThatAreNotFiniteBecomeZeroOnBothSides(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		r.control(duel.Control{Thrust: ecs.Vec2{X: bad, Y: 0.1}})
		r.steps(20)
	}
	require.True(t, r.client.Connected())
	assert.Zero(t, posOf(r.server, r.ship).X)
	assert.Greater(t, posOf(r.server, r.ship).Y, 4.0, "the rest of the input counts")
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestAChangeToAnInputReachesLaterSystemsOnBothSides(t *testing.T) {
	r := newRig(t, 1, link.Conditions{Lag: lag})
	for _, w := range []*ecs.World{r.server, r.world} {
		require.NoError(t, w.AddSystem(ecs.System{Name: "bound", Before: []string{"duel"}, Run: func(w *ecs.World) {
			for _, in := range predict.Inputs[duel.Control](w) {
				in.Thrust.X = min(in.Thrust.X, 0.1)
			}
		}}))
	}
	r.control(duel.Control{Thrust: ecs.Vec2{X: 1}})
	r.steps(30)
	assert.InDelta(t, 2.5, posOf(r.server, r.ship).X, 0.5)
	assert.Zero(t, r.stats().MispredictedTicks)
}

func TestAClientWithoutTheSharedSystemIsToldOnce(t *testing.T) {
	for name, test := range map[string]struct {
		setsInput, hasSystem bool
		warnings             int
	}{
		"forgotten":   {setsInput: true, warnings: 1},
		"added":       {setsInput: true, hasSystem: true},
		"a spectator": {},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1, link.Conditions{})
			var log strings.Builder
			defer slog.SetDefault(slog.Default())
			slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
			c, err := r.Join(tickwire.ClientConfig{})
			require.NoError(t, err)
			if test.hasSystem {
				require.NoError(t, duel.Setup(c.World()))
			}
			if test.setsInput {
				require.NoError(t, predict.SetInput(c.World(), east))
			}
			r.steps(30)
			for range 100 {
				ecs.StoreOf[ecs.Transform](r.server).Mut(c.Session().Entity()).Pos.Y += 0.5
				r.steps(1)
			}
			require.Greater(t, predict.StatsOf(c.World()).MispredictedTicks, uint64(50))
			assert.Equal(t, test.warnings, strings.Count(log.String(), "predict.Inputs"), log.String())
		})
	}
}

func TestMistakesPanicWithASentence(t *testing.T) {
	r := newRig(t, 1, link.Conditions{})
	assert.PanicsWithValue(t, "predict: duel.Say is not an input: mark it with //tickwire:input, and run go generate",
		func() { _ = predict.SetInput(r.world, duel.Say{}) })
	assert.Panics(t, func() { _ = predict.SetInput(r.server, east) })
	assert.Panics(t, func() { predict.Spawn(r.world, r.ownsShip) })
	view := predict.NewInterpolator(r.world, predict.InterpolatorConfig{})
	assert.Panics(t, func() { predict.Lerp[duel.Ship](view, r.ownsShip, r.Now()) })
	assert.Panics(t, func() { predict.NewInterpolator(r.world, predict.InterpolatorConfig{}) })
}

func TestAGameWithoutInputsIsUntouched(t *testing.T) {
	sim, err := simtest.New(simtest.Config{})
	require.NoError(t, err)
	w := sim.Server().World()
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, at(1.0/3, 0))
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(e) })
	c, err := sim.Join(tickwire.ClientConfig{})
	require.NoError(t, err)
	require.NoError(t, sim.Run(time.Second))
	require.NoError(t, sim.Compare())

	_, named := w.ComponentType("Predicted")
	assert.False(t, named)
	assert.Empty(t, all[predict.Predicted](w))
	assert.Equal(t, at(1.0/3, 0), w.WorldTransform(e))
	assert.Zero(t, predict.StatsOf(c.World()))
}
