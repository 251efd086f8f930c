package prediction_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/predict"
)

// A stepWatcher notes the time of the last step.
type stepWatcher struct {
	prediction.Observer
	at time.Time
}

func (s *stepWatcher) AfterStep(now time.Time) { s.at = now }

func TestFramesFallEvenlyBetweenSteps(t *testing.T) {
	for _, fps := range []int{10, 24, 60, 144} {
		for _, rate := range []float64{1, 0.83, 0.5} {
			t.Run(fmt.Sprintf("%d fps, rate %v", fps, rate), func(t *testing.T) {
				h := settledHosts(t, hostsConfig{fps: fps, link: link.Conditions{Lag: roundTrip, Jitter: 10 * time.Millisecond, Loss: 2}})
				c := h.predictor()
				steps := &stepWatcher{Observer: c.Observer}
				c.Observer = steps
				h.setRate(rate)
				h.run(4 * time.Second)
				last := math.NaN()
				h.after = func() {
					share := float64(h.now.Sub(steps.at)) / float64(c.StepLength())
					require.InDelta(t, 0.5, share, 0.5, "the frame lies within the last step")
					drawn := float64(c.Tick()) + share
					if !math.IsNaN(last) {
						require.InEpsilon(t, 30*rate/float64(fps), drawn-last, 0.1)
					}
					last = drawn
				}
				h.run(20 * time.Second)
			})
		}
	}
}

func TestThePlayerIsDrawnEvenly(t *testing.T) {
	for _, fps := range []int{20, 60, 144} {
		for _, rate := range []float64{1, 0.5} {
			t.Run(fmt.Sprintf("%d fps, rate %v", fps, rate), func(t *testing.T) {
				h := settledHosts(t, hostsConfig{fps: fps, link: lagged})
				view := predict.NewInterpolator(h.client.World(), predict.InterpolatorConfig{})
				h.set(thrust(0.1))
				h.setRate(rate)
				h.run(4 * time.Second)
				last := math.NaN()
				h.after = func() {
					x := view.Transform(h.client.Entity(), h.now).Pos.X
					if !math.IsNaN(last) {
						require.InEpsilon(t, 0.1*30*rate/float64(fps), x-last, 0.06)
					}
					last = x
				}
				h.run(10 * time.Second)
			})
		}
	}
}

func TestALowFrameRateMakesNoInputLate(t *testing.T) {
	for _, fps := range []int{5, 10, 24} {
		h := settledHosts(t, hostsConfig{fps: fps})
		h.weave()
		h.run(10 * time.Second)
		assert.Zero(t, h.stats().MispredictedTicks, "at %d fps", fps)
	}
}

func TestFrameTicksAtTheTickRateBeforeConnecting(t *testing.T) {
	for _, fps := range []int{5, 30, 144, 1000} {
		h := newHosts(t, hostsConfig{fps: fps, link: link.Conditions{Partition: true}})
		ticks := 0
		h.must(h.client.World().AddSystem(ecs.System{Name: "count", Side: ecs.ClientSide, Run: func(*ecs.World) { ticks++ }}))
		h.run(time.Second)
		ticks = 0
		h.run(2 * time.Second)
		assert.InDelta(t, 60, ticks, 1, "at %d fps", fps)

		ticks = 0
		h.must(h.client.Frame(h.now.Add(2 * time.Second)))
		assert.Equal(t, 8, ticks, "a hitch is not made up in full")
		h.must(h.client.Close())
		assert.ErrorIs(t, h.client.Frame(h.now), tickwire.ErrClosed)
	}
}

func TestATimeThatGoesBackwardsDoesNoHarm(t *testing.T) {
	// Each says how far behind the nth reading of the game's clock is.
	for name, behind := range map[string]func(n int) time.Duration{
		"set back a little": func(int) time.Duration { return 50 * time.Millisecond },
		"set back an hour":  func(int) time.Duration { return time.Hour },
		"wrong once":        func(n int) time.Duration { return map[int]time.Duration{3: time.Hour}[n] },
		"both":              func(n int) time.Duration { return time.Hour + map[int]time.Duration{30: time.Hour}[n] },
		"often wrong":       func(n int) time.Duration { return map[int]time.Duration{0: time.Second}[n%7] },
	} {
		for _, fps := range []int{0, 144} {
			t.Run(fmt.Sprintf("%s, %d fps", name, fps), func(t *testing.T) {
				h := settledHosts(t, hostsConfig{fps: fps, link: lagged})
				h.set(thrust(0.1))
				c, drive, n := h.predictor(), h.drive, 0
				start, elapsed := c.Tick(), c.Elapsed(h.clientLoop.next.Add(-h.clientLoop.interval))
				h.drive = func(now time.Time) error {
					n++
					now = now.Add(-behind(n))
					err := drive(now)
					require.InDelta(t, elapsed+1, c.Elapsed(now), 1.01, "drawing's time goes on")
					elapsed = c.Elapsed(now)
					return err
				}
				assert.Less(t, h.worstDelay(5*time.Second), h.allowedDelay(roundTrip))
				assert.InDelta(t, 150, float64(c.Tick()-start), 2)
				assert.Zero(t, h.stats().MispredictedTicks)
			})
		}
	}
}

func TestASteadyFrameAllocatesNothing(t *testing.T) {
	h := settledHosts(t, hostsConfig{fps: 144})
	h.weave()
	h.setRate(0.8)
	h.run(10 * time.Second)
	assert.Zero(t, testing.AllocsPerRun(5, func() {
		h.applied = h.applied[:0]
		h.run(time.Second)
	}))
}
