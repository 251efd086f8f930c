package tickwire_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	lineLag  = 100 * time.Millisecond
	fullRate = 1_000_000
	step     = 1.0 / 16 // how far a mover goes in a tick
)

func (a arena) enterAtRate(rate int, conditions link.Conditions) *simtest.Client {
	return a.enter(tickwire.ClientConfig{Link: conditions, Net: netchan.ClientConfig{Rate: rate, MaxFile: 64 << 20}})
}

func (a arena) startDownload(c *simtest.Client, size int) {
	require.NoError(a.t, c.Session().Conn().SendFile("map.bin", make([]byte, size)))
}

func downloaded(c *simtest.Client) float64 {
	_, receiving := c.Transport().Files()
	return float64(receiving.Done)
}

// wireBytes returns what a client has been sent, with the headers of IP and UDP.
func wireBytes(c *simtest.Client) float64 {
	stats := c.Session().Conn().Stats()
	return float64(stats.BytesSent + netchan.UDPOverhead*stats.PacketsSent)
}

// addMovers puts entities beside a client's own, and has them all go north with it.
func (a arena) addMovers(c *simtest.Client, count int) []ecs.Entity {
	movers := make([]ecs.Entity, count)
	for i := range movers {
		movers[i] = a.spawnAt(100*float64(c.ID()) + float64(i)/float64(count))
	}
	require.NoError(a.t, a.world.AddSystem(ecs.System{Name: "move", Run: func(w *ecs.World) {
		for _, e := range append(movers, c.Session().Entity()) {
			ecs.StoreOf[ecs.Transform](w).Mut(e).Pos.Y += step
		}
	}}))
	return movers
}

func TestADownloadFillsALineAndAMoverStaysSmooth(t *testing.T) {
	const frameRate, seconds = 60, 20
	for _, bandwidth := range []int{40_000, 250_000} {
		for _, lag := range []time.Duration{0, lineLag} {
			t.Run(fmt.Sprint(bandwidth, " B/s, ", lag), func(t *testing.T) {
				a := newArena(t, tickwire.ServerConfig{})
				c := a.enterAtRate(fullRate, link.Conditions{Lag: lag, Bandwidth: bandwidth})
				mover := a.addMovers(c, 1)[0]
				view := predict.NewInterpolator(c.World(), predict.InterpolatorConfig{})
				a.run(time.Second)
				var last, worst float64
				require.NoError(t, c.Draw(frameRate, func(now time.Time) {
					y := view.Transform(c.Replica().Local(mover), now).Pos.Y
					speed := (y - last) * frameRate / (step * float64(a.srv.TickRate()))
					last, worst = y, max(worst, speed-1, 1-speed)
				}))
				a.run(2 * time.Second)

				idle, longest := c.Session().Conn().Stats().RTT, time.Duration(0)
				worst = 0
				a.startDownload(c, 2*seconds*bandwidth)
				for range seconds * a.srv.TickRate() {
					require.NoError(t, a.Step())
					longest = max(longest, c.Session().Conn().Stats().RTT)
				}
				use := downloaded(c) / float64(seconds*bandwidth)
				t.Logf("the file has %.0f%% of the line and adds up to %v; the mover's speed is off by up to %.0f%%", 100*use, longest-idle, 100*worst)
				assert.Greater(t, use, 0.75)
				assert.Less(t, longest-idle, 100*time.Millisecond)
				assert.Less(t, worst, 0.3)
			})
		}
	}
}

func TestADownloadKeepsItsRateUnderRandomLoss(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enterAtRate(fullRate, link.Conditions{Lag: lineLag, Loss: 5, Bandwidth: 10 * fullRate})
	a.startDownload(c, 20*fullRate)
	a.run(20 * time.Second)
	t.Logf("the file has %.0f%% of the rate", 100*downloaded(c)/(20*fullRate))
	assert.Greater(t, downloaded(c), 0.8*20*fullRate)
}

func TestTwoClientsOnOneLineEachGetAThird(t *testing.T) {
	for _, bandwidth := range []int{40_000, 250_000} {
		for _, headStart := range []time.Duration{0, 3 * time.Second, 12 * time.Second} {
			t.Run(fmt.Sprint(bandwidth, " B/s, ", headStart), func(t *testing.T) {
				a := newArena(t, tickwire.ServerConfig{Link: link.Conditions{Lag: lineLag, Bandwidth: bandwidth}})
				first := a.enterAtRate(fullRate, link.Conditions{})
				a.startDownload(first, 40*bandwidth)
				a.run(headStart)
				second := a.enterAtRate(fullRate, link.Conditions{})
				a.startDownload(second, 40*bandwidth)
				a.run(3 * time.Second)
				before := []float64{downloaded(first), downloaded(second)}
				a.run(20 * time.Second)
				line := float64(20 * bandwidth)
				shares := []float64{(downloaded(first) - before[0]) / line, (downloaded(second) - before[1]) / line}
				t.Logf("the files have %.2f of the line", shares)
				assert.Greater(t, min(shares[0], shares[1]), 1.0/3)
			})
		}
	}
}

func TestStateFollowsANarrowLine(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enterAtRate(fullRate, link.Conditions{Lag: lineLag, Bandwidth: 40_000})
	a.run(time.Second)
	idle := c.Session().Conn().Stats().RTT
	a.addMovers(c, 1500)
	a.run(5 * time.Second)
	sent, lost := wireBytes(c), c.Transport().Stats().PacketsLost
	for range 10 * a.srv.TickRate() {
		require.NoError(t, a.Step())
		require.Less(t, c.Session().Conn().Stats().RTT, idle+120*time.Millisecond)
	}
	assert.InEpsilon(t, 400_000, wireBytes(c)-sent, 0.15)
	assert.Equal(t, lost, c.Transport().Stats().PacketsLost)
}

func TestAllTrafficTogetherObeysTheRateAndNoneStarves(t *testing.T) {
	const rate, seconds = 20_000, 20
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enterAtRate(rate, link.Conditions{Lag: lineLag})
	a.addMovers(c, 500)
	notices, pings := record[testgame.Notice](c.Bus()), record[testgame.Ping](c.Bus())
	a.startDownload(c, 1<<20)
	for range 500 {
		require.NoError(t, events.Send(a.srv.Bus(), c.ID(), testgame.Notice{Text: string(make([]byte, 1000))}))
	}
	sent, state := wireBytes(c), c.Session().Peer().Stats().Bytes
	for range seconds * a.srv.TickRate() {
		for n := range 300 {
			require.NoError(t, events.Send(a.srv.Bus(), c.ID(), testgame.Ping{N: n}))
		}
		require.NoError(t, a.Step())
	}
	const total = rate * seconds
	assert.InEpsilon(t, total, wireBytes(c)-sent, 0.1)
	assert.Greater(t, float64(c.Session().Peer().Stats().Bytes-state), 0.1*total)
	assert.Greater(t, downloaded(c), 0.1*total)
	assert.Greater(t, float64(1000*len(*notices)), 0.1*total)
	assert.Greater(t, len(*pings), 10_000)
}

func TestTheAttachedEntityDoesNotWaitBehindEvents(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enterAtRate(20_000, link.Conditions{Lag: lineLag})
	for range 200 {
		require.NoError(t, events.Send(a.srv.Bus(), c.ID(), testgame.Notice{Text: string(make([]byte, 1000))}))
	}
	body := a.spawnAt(100 * float64(c.ID()))
	c.Session().Attach(body)
	a.run(300 * time.Millisecond)
	assert.Equal(t, body, c.Replica().Remote(c.Entity()))
}

func TestASilentClientIsSentNextToNothing(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{})
	c := a.enterAtRate(0, link.Conditions{Lag: lineLag})
	a.addMovers(c, 50)
	a.run(time.Second)
	require.NoError(t, c.Link.Set(link.Conditions{Partition: true}))
	a.run(3 * time.Second)
	sent := wireBytes(c)
	a.run(20 * time.Second)
	assert.Less(t, wireBytes(c)-sent, 20*400.0)
	require.NoError(t, c.Link.Set(link.Conditions{Lag: lineLag}))
	a.run(400 * time.Millisecond)
	assert.InDelta(t, int(a.world.Tick()), int(c.Replica().Tick()), 5)
}
