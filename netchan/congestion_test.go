package netchan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
)

const lineRTT = 100 * time.Millisecond

func smallState(peer *netchan.Peer) { _ = peer.SendUnreliable(opState, make([]byte, 60)) }

// greedyState sends as much as the connection offers, at 30 Hz.
func greedyState(peer *netchan.Peer) {
	overhead := peer.Overhead() + netchan.MessageOverhead + netchan.UDPOverhead
	for left := peer.UnreliableRate() / 30; left > overhead; left -= netchan.MaxUnreliable + overhead {
		_ = peer.SendUnreliable(opState, make([]byte, min(left-overhead, netchan.MaxUnreliable)))
	}
}

// download joins a client that asks for a megabyte a second, and sends it a file that takes the line about half a minute.
func (l *line) download(tickRate int) *lineClient {
	c := l.join(tickRate, 1_000_000)
	require.NoError(l.t, c.peer.SendFile("f", make([]byte, 30*min(l.bandwidth, 1_000_000))))
	return c
}

func TestADownloadFillsALineAndKeepsItsQueueShort(t *testing.T) {
	for _, tickRate := range []int{30, 64} {
		for _, bandwidth := range []int{40_000, 250_000} {
			for seed := range uint64(3) {
				t.Run(fmt.Sprintf("%d Hz, %d B/s, seed=%d", tickRate, bandwidth, seed), func(t *testing.T) {
					l := line{bandwidth: bandwidth, rtt: lineRTT}
					l.serve(t, seed, tickRate, smallState)
					rate := l.measure(20*time.Second, l.download(tickRate))[0]
					t.Logf("%.0f%% of the line, and a queue of up to %v", 100*rate/float64(bandwidth), l.maxQueue)
					assert.Greater(t, rate, 0.9*float64(bandwidth))
					assert.Less(t, l.maxQueue, 100*time.Millisecond)
				})
			}
		}
	}
}

func TestStateFollowsALineAndLeavesAQuarterToAFile(t *testing.T) {
	l := line{bandwidth: 250_000, rtt: lineRTT}
	l.serve(t, 1, 30, greedyState)
	c := l.join(30, 1_000_000)
	l.run(3 * time.Second)
	assert.Greater(t, l.measure(10*time.Second, c)[0], 225_000.0)
	assert.Less(t, l.maxQueue, 100*time.Millisecond)

	require.NoError(t, c.peer.SendFile("f", make([]byte, 5<<20)))
	before := c.received[opState]
	l.run(10 * time.Second)
	_, file := c.Files()
	assert.InDelta(t, 0.25, float64(file.Done)/float64(file.Done+c.received[opState]-before), 0.06)
}

func TestADownloadFollowsChangesOfTheLine(t *testing.T) {
	for name, change := range map[string]func(*line){
		"a longer route":  func(l *line) { l.rtt += 150 * time.Millisecond },
		"a shorter route": func(l *line) { l.rtt = 20 * time.Millisecond },
		"half the width":  func(l *line) { l.bandwidth /= 2 },
		"twice the width": func(l *line) { l.bandwidth *= 2 },
	} {
		t.Run(name, func(t *testing.T) {
			l := line{bandwidth: 250_000, rtt: lineRTT}
			l.serve(t, 1, 30, smallState)
			c := l.download(30)
			l.run(5 * time.Second)
			change(&l)
			l.run(4 * time.Second)
			assert.Greater(t, l.measure(5*time.Second, c)[0], 0.85*float64(l.bandwidth))
			assert.Less(t, l.maxQueue, 120*time.Millisecond)
		})
	}
}

func TestLightTrafficIsNeverLimited(t *testing.T) {
	l := line{bandwidth: 10_000_000, rtt: 20 * time.Millisecond}
	l.serve(t, 1, 30, smallState)
	c := l.join(30, 1_000_000)
	for i := range 600 {
		if i == 100 {
			l.rtt, l.jitter, l.loss = 250*time.Millisecond, 50*time.Millisecond, 0.3
		}
		l.run(100 * time.Millisecond)
		require.Equal(t, 1_000_000, c.peer.UnreliableRate())
		require.Equal(t, 1_000_000, c.Stats().PathRate)
	}
}

func TestRandomLossDoesNotThrottle(t *testing.T) {
	for loss, least := range map[float64]float64{0.05: 0.9, 0.1: 0.8, 0.25: 0.55} {
		l := line{bandwidth: 100_000_000, rtt: lineRTT, loss: loss}
		l.serve(t, 1, 30, smallState)
		c := l.download(30)
		l.run(3 * time.Second)
		rate := l.measure(10*time.Second, c)[0]
		t.Logf("%.0f B/s at a loss of %v", rate, loss)
		assert.Greater(t, rate, least*1_000_000, "at a loss of %v", loss)
	}
}

// At these losses some measurements look like a policer's and some don't.
func TestLossNearTheToleranceDoesNotCutTheRateAgainAndAgain(t *testing.T) {
	for _, loss := range []float64{0.12, 0.15} {
		for seed := range uint64(6) {
			l := line{bandwidth: 100_000_000, rtt: lineRTT, loss: loss}
			l.serve(t, seed, 30, smallState)
			rate := l.measure(8*time.Second, l.download(30))[0]
			assert.Greater(t, rate, 500_000.0, "at a loss of %v, with seed %d", loss, seed)
		}
	}
}

func TestAPolicerIsFoundByItsLoss(t *testing.T) {
	l := line{bandwidth: 250_000, rtt: lineRTT, policer: true, buffer: 100 * time.Millisecond}
	l.serve(t, 1, 30, smallState)
	rate := l.measure(20*time.Second, l.download(30))[0]
	t.Logf("%.0f B/s, with %d of %d packets dropped", rate, l.dropped, l.offered)
	assert.Greater(t, rate, 200_000.0)
	assert.Less(t, l.dropped, l.offered/7)
}

// The longer a packet waits for a client's tick on an empty line, the more of a queue that client hides from the server.
// The hardest case is a first client that hides nearly a tick, and a second that hides nothing and starts just after it.
func TestClientsOutOfPhaseEachGetAThirdOfALine(t *testing.T) {
	waits := []float64{0.05, 0.2, 0.5, 0.8, 0.95} // in ticks
	for _, c := range []struct {
		tickRate, bandwidth int
		headStart           time.Duration
	}{
		{30, 40_000, 0},
		{30, 250_000, 0},
		{30, 250_000, 3 * time.Second},
		{64, 250_000, 0},
	} {
		t.Run(fmt.Sprintf("%d Hz, %d B/s, %v", c.tickRate, c.bandwidth, c.headStart), func(t *testing.T) {
			least := 1.0
			for _, firstWait := range waits {
				for _, secondWait := range waits {
					l := line{bandwidth: c.bandwidth, rtt: lineRTT}
					l.serve(t, 1, c.tickRate, smallState)
					first := l.download(c.tickRate)
					l.setPhase(first, firstWait)
					l.run(c.headStart)
					second := l.download(c.tickRate)
					l.setPhase(second, secondWait)
					l.run(3 * time.Second)
					share := slices.Min(l.measure(20*time.Second, first, second)) / float64(c.bandwidth)
					assert.Greater(t, share, 1.0/3, "with waits of %v and %v ticks", firstWait, secondWait)
					least = min(least, share)
				}
			}
			t.Logf("the least share is %.0f%%", 100*least)
		})
	}
}
