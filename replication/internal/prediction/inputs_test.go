package prediction_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
)

var shield = duel.Control{Shield: true}

func TestTapsSurviveSkippedAndDoubledSteps(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		h := settledHosts(t, cfg)
		taps := 0
		for _, change := range []func(){
			func() { h.must(h.link.Set(link.Conditions{})) },
			func() { h.hitch(&h.clientLoop, 200*time.Millisecond) },
			func() { h.hitch(&h.clientLoop, 800*time.Millisecond) },
			func() { h.hitch(&h.clientLoop, 3*time.Second) },
			func() { h.hitch(&h.serverLoop, time.Second) },
			func() { h.setRate(0.5) },
		} {
			change()
			for i := range 20 {
				h.set(shield)
				h.run(time.Duration(i%2) * nominal)
				h.set(duel.Control{})
				h.run(5 * nominal)
				taps++
			}
			h.run(time.Second)
			require.Equal(t, taps, h.presses())
		}
	})
}

func TestAnAimBuildsUpNoDelayAndHidesNoTap(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		h := settledHosts(t, cfg)
		h.setRate(0.5)
		aim, taps, lastTap := 0.0, 0, h.now
		h.before = func() {
			aim += 0.001
			in := thrust(aim)
			if h.now.Sub(lastTap) > time.Second {
				in.Shield = true
				h.set(in)
				taps, lastTap = taps+1, h.now
			}
			h.set(thrust(aim))
		}
		checked := 0
		w := h.client.World()
		h.must(w.AddSystem(ecs.System{Name: "check", Run: func(*ecs.World) {
			for _, in := range predict.Inputs[duel.Control](w) {
				if taps > 0 && !in.Shield && !predict.Replaying(w) {
					assert.InDelta(t, aim, in.Thrust.X, 1e-6, "a step has the newest aim")
					checked++
				}
			}
		}}))
		h.run(10500 * time.Millisecond)
		h.before = func() {}
		h.run(time.Second)
		assert.Greater(t, checked, 100)
		assert.Equal(t, taps, h.presses())
	})
}

func TestClearingAndSettingAgainIsNoRelease(t *testing.T) {
	h := settledHosts(t, hostsConfig{fps: 60})
	h.before = func() {
		predict.ClearInputs(h.client.World())
		h.set(shield)
	}
	h.run(time.Second)
	assert.Equal(t, 1, h.presses())
}

func TestATapBeforeTheFirstTickIsNotKept(t *testing.T) {
	h := newHosts(t, hostsConfig{fps: 60})
	for range 8 {
		h.set(shield)
		h.set(duel.Control{})
	}
	h.run(2 * time.Second)
	require.NotEmpty(t, h.applied)
	assert.Zero(t, h.presses())
}

type knock struct{}

func registerKnock(r *replication.Registry) {
	replication.RegisterCommand(r, replication.Command[knock]{
		Name: "Knock", Shape: "nil", PerSecond: 10,
		Write: func(_ *knock, w *wire.Writer) { w.Nil() },
		Read:  func(_ *knock, r *wire.Reader) { r.Nil() },
	})
}

// Such a game's frames have no bytes of inputs. Its rate limit outlasts a clock that is set back.
func TestAGameWithCommandsAloneKeepsTime(t *testing.T) {
	h := newHosts(t, hostsConfig{fps: 60, link: lagged, game: registerKnock})
	h.server.OnJoin(func(s *tickwire.Session) { s.Attach(h.server.World().Spawn()) })
	knocks := map[*ecs.World][]ecs.Tick{}
	for _, w := range []*ecs.World{h.server.World(), h.client.World()} {
		h.must(w.AddSystem(ecs.System{Name: "knock", Run: func(*ecs.World) {
			for range predict.Commands[knock](w) {
				if !predict.Replaying(w) {
					knocks[w] = append(knocks[w], predict.Tick(w))
				}
			}
		}}))
	}
	h.setRate(0.5)
	h.run(4 * time.Second)
	for i := range 100 {
		if i == 5 {
			h.drive = func(now time.Time) error { return h.client.Frame(now.Add(-time.Hour)) }
		}
		require.NoError(t, predict.Issue(h.client.World(), knock{}))
		h.run(200 * time.Millisecond)
	}
	assert.Less(t, h.worstDelay(time.Second), h.allowedDelay(roundTrip))
	assert.Len(t, knocks[h.server.World()], 100)
	assert.Equal(t, knocks[h.server.World()], knocks[h.client.World()])
}

func TestLargeValuesAreAllSent(t *testing.T) {
	h := settledHosts(t, hostsConfig{})
	w := h.server.World()
	var got, want []string
	h.must(w.AddSystem(ecs.System{Name: "emotes", Run: func(*ecs.World) {
		for _, in := range predict.Inputs[duel.Emote](w) {
			if in.Text != "" {
				got = append(got, in.Text[:1])
			}
		}
	}}))
	h.clientLoop.interval = 4 * nominal // so each tick takes four steps
	h.run(3 * time.Second)
	for _, letter := range []string{"a", "b", "c"} {
		h.must(predict.SetInput(h.client.World(), duel.Emote{Text: strings.Repeat(letter, 490)}))
		want = append(want, letter)
	}
	h.run(time.Second)
	assert.Equal(t, want, slices.Compact(got))
}
