package prediction_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
)

var (
	clockSeeds = flag.Uint64("clock-seeds", testsize.Choose[uint64](10, 40), "how many seeds to try the clock with")
	lagged     = link.Conditions{Lag: roundTrip}
)

// forEachLoop runs a test under Tick, and under Frame at several rates.
func forEachLoop(t *testing.T, test func(t *testing.T, cfg hostsConfig)) {
	for _, fps := range []int{0, 20, 60, 144} {
		t.Run(fmt.Sprint(fps, " fps"), func(t *testing.T) { test(t, hostsConfig{fps: fps, link: lagged}) })
	}
}

// allowedDelay is the round trip, a tick of margin, and the waits for a tick or frame: at the server, and twice
// at the client, whose simulated link moves only when it is read.
func (h *hosts) allowedDelay(trip time.Duration) time.Duration {
	return trip + 4*h.serverLoop.interval + 2*max(h.clientLoop.interval, nominal)
}

func TestTheDelayStaysNearTheRoundTripAtAnyRate(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		h := settledHosts(t, cfg)
		h.weave()
		for _, rate := range []float64{1, 0.96, 0.83, 0.67, 0.5} {
			h.setRate(rate)
			h.run(2 * time.Second)
			worst := h.worstDelay(10 * time.Second)
			t.Logf("at %v of the rate: %v", rate, worst)
			assert.Less(t, worst, h.allowedDelay(roundTrip), "at %v", rate)
			assert.InDelta(t, rate, h.predictor().ServerRate(), 0.005)
		}
		assert.Zero(t, h.stats().MispredictedTicks)
	})
}

func TestAServerThatRecoversCausesNoCorrection(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		h := settledHosts(t, cfg)
		h.setRate(0.5)
		h.run(3 * time.Second)
		h.weave()
		for rate := 0.5; rate < 1; rate += 0.01 {
			h.setRate(rate)
			h.run(100 * time.Millisecond)
		}
		assert.Zero(t, h.stats().MispredictedTicks, "by degrees")

		// At a stroke, the server outruns inputs that are on their way. It repeats the last, which is right for one that is held.
		h.before = func() {}
		h.setRate(0.5)
		h.run(3 * time.Second)
		h.setRate(1)
		h.run(time.Second)
		h.weave()
		h.run(2 * time.Second)
		assert.Zero(t, h.stats().MispredictedTicks, "at a stroke")
	})
}

func TestTheDelayRecoversWithinTwoSecondsOfAHitch(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		for _, hitch := range []time.Duration{70, 100, 200, 500, 900, 2000, 5000} {
			for _, end := range []string{"server", "client"} {
				h := settledHosts(t, cfg)
				h.set(thrust(0.1))
				usual := h.worstDelay(time.Second)
				h.hitch(map[string]*hostLoop{"server": &h.serverLoop, "client": &h.clientLoop}[end], hitch*time.Millisecond)
				h.run(2 * time.Second)
				assert.LessOrEqual(t, h.worstDelay(time.Second), usual+2*nominal+time.Millisecond, "%d ms at the %s", hitch, end)
				assert.Equal(t, 1.0, h.predictor().ServerRate())
				if end == "server" || hitch <= 200 {
					assert.Zero(t, h.stats().MispredictedTicks, "%d ms at the %s", hitch, end)
				}
			}
		}
	})
}

func TestASingleStallOfTheNetworkDoesNotLengthenTheLead(t *testing.T) {
	for seed := range uint64(10) {
		h := settledHosts(t, hostsConfig{seed: seed})
		usual := h.worstDelay(time.Second)
		h.must(h.link.Set(link.Conditions{Jitter: 400 * time.Millisecond})) // it keeps the order, so later packets wait too
		h.run(nominal)
		h.must(h.link.Set(link.Conditions{}))
		h.run(time.Second)
		assert.LessOrEqual(t, h.worstDelay(time.Second), usual+2*nominal, "seed %d", seed)
	}
}

func TestAClientWaitsForASilentServer(t *testing.T) {
	forEachLoop(t, func(t *testing.T, cfg hostsConfig) {
		for name, silence := range map[string]func(*hosts){
			"frozen": func(h *hosts) { h.hitch(&h.serverLoop, 8*time.Second) },
			"cut off": func(h *hosts) {
				h.must(h.link.Set(link.Conditions{Partition: true}))
				h.run(8 * time.Second)
				h.must(h.link.Set(lagged))
			},
		} {
			h := settledHosts(t, cfg)
			w, usual := h.client.World(), h.stats().Lead
			last := predict.Tick(w)
			h.after = func() {
				require.GreaterOrEqual(t, predict.Tick(w), last, name)
				require.LessOrEqual(t, h.stats().Lead, usual+18, name)
				last = predict.Tick(w)
			}
			silence(h)
			h.run(2 * time.Second)
			assert.InDelta(t, usual, h.stats().Lead, 2, name)
		}
	})
}

func TestAServerThatTicksInBurstsIsNotOutrun(t *testing.T) {
	h := settledHosts(t, hostsConfig{fps: 60, link: lagged})
	burst := func(d time.Duration) {
		for range d / (3 * nominal) {
			h.hitch(&h.serverLoop, 3*nominal)
			for range 3 {
				h.must(h.server.Tick(h.now))
			}
		}
	}
	burst(3 * time.Second)
	h.weave()
	burst(10 * time.Second)
	assert.Zero(t, h.stats().MispredictedTicks)
	assert.Equal(t, 1.0, h.predictor().ServerRate())
}

func TestAGameWithoutInputsLearnsTheRate(t *testing.T) {
	h := settledHosts(t, hostsConfig{fps: 60, link: link.Conditions{Lag: roundTrip, Loss: 5}, game: func(*replication.Registry) {}})
	ticks := 0
	h.must(h.client.World().AddSystem(ecs.System{Name: "count", Run: func(*ecs.World) { ticks++ }}))
	for _, rate := range []float64{0.5, 0.8, 1} {
		h.setRate(rate)
		h.run(2 * time.Second)
		assert.InDelta(t, rate, h.predictor().ServerRate(), 0.005)
		ticks = 0
		h.run(4 * time.Second)
		assert.InDelta(t, 120*rate, ticks, 1)
	}
}

// Each round changes the rate, may hold up either end, and gives the clock two seconds.
// From then on the delay must be near the round trip, and every tap must arrive.
func TestTheClockUnderRandomFaults(t *testing.T) {
	for seed := range *clockSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
			conditions := link.Conditions{Lag: upTo(300 * time.Millisecond)}
			if random.IntN(2) == 0 {
				conditions.Jitter, conditions.Loss = upTo(40*time.Millisecond), 5*random.Float64()
			}
			h := settledHosts(t, hostsConfig{seed: seed, link: conditions, fps: []int{0, 20, 45, 60, 144}[random.IntN(5)]})
			w := h.client.World()
			last := predict.Tick(w)
			h.after = func() {
				require.GreaterOrEqual(t, predict.Tick(w), last, "the clock never goes back")
				require.Less(t, int(predict.Tick(w))-int(h.server.World().Tick()), 40, "the clock does not run away")
				last = predict.Tick(w)
			}
			for round := range 6 {
				rate := min(0.5+0.7*random.Float64(), 1)
				h.setRate(rate)
				for range random.IntN(3) {
					h.run(upTo(time.Second))
					h.hitch([]*hostLoop{&h.serverLoop, &h.clientLoop}[random.IntN(2)], upTo(time.Second<<random.IntN(3))/2)
				}
				h.run(2 * time.Second)

				what := fmt.Sprintf("round %d: rate %.2f, frames of %v, %+v", round, rate, h.clientLoop.interval, conditions)
				before, worst := h.stats().MispredictedTicks, time.Duration(0)
				h.applied = nil
				const taps = 10
				start := h.now
				for range taps {
					h.set(shield)
					h.run(upTo(2 * nominal))
					predict.ClearInputs(w)
					for range 6 {
						h.run(nominal)
						if delay := h.stats().InputDelay; h.now.Add(-delay).After(start) {
							worst = max(worst, delay)
						}
					}
				}
				h.run(time.Second)
				require.Positive(t, worst, what)
				allowed := h.allowedDelay(conditions.Lag) + h.serverLoop.interval
				if conditions.Jitter > 0 {
					// The link holds what the client sends until its next tick, and the lead covers the slowest.
					allowed += 2*conditions.Jitter + 2*h.serverLoop.interval
				}
				require.Less(t, worst, allowed, what)
				if conditions.Loss == 0 {
					require.Equal(t, taps, h.presses(), what)
					require.Equal(t, before, h.stats().MispredictedTicks, what)
				} else {
					require.GreaterOrEqual(t, h.presses(), taps-1, "two packets lost in a row make an input late; %s", what)
				}
			}
		})
	}
}
