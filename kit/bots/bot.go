package bots

import (
	"math/rand/v2"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/replication/predict"
)

// SystemName is the name of the client-side system that runs a bot's behaviour.
const SystemName = "bots.play"

// A Bot is one client, from joining until it leaves.
type Bot struct {
	seat    int
	light   bool
	rand    *rand.Rand
	client  *tickwire.Client
	failure error

	// The rest belongs to the worker.
	worker               *worker
	started              time.Time
	firstTick, lastHeard time.Time
	connected, joined    bool
	verified             bool
	verdict              error
	// confirmAfter is set from the end of play until the bot hears a packet later than it.
	confirmAfter time.Time

	newest   ecs.Tick // the server's tick, as of the newest state
	newestAt time.Time
	window   window

	// These are as of the last addition to the totals.
	transport   *netchan.Client
	counted     netchan.Stats
	countedTick ecs.Tick
}

// window is what a bot had counted when its rates were last recorded.
type window struct {
	start time.Time
	stats netchan.Stats
	ticks int // since then
}

// Seat numbers the bot from 0. One that churn brings in has the seat of the one that it replaces.
func (b *Bot) Seat() int { return b.seat }

// Light reports whether the bot's world stays empty.
func (b *Bot) Light() bool { return b.light }

// Rand returns the bot's own source of randomness, which follows from [Config.Seed].
func (b *Bot) Rand() *rand.Rand { return b.rand }

// Client returns the bot's client, or nil during [Config.Join].
func (b *Bot) Client() *tickwire.Client { return b.client }

// Fail has the bot leave at the end of its tick, as when its login is refused. It is
// counted as dropped, for this reason. Call it from [Config.Play], or the bot's own behaviour or handlers.
func (b *Bot) Fail(reason error) {
	if b.failure == nil {
		b.failure = reason
	}
}

// observe records what a tick has brought.
func (b *Bot) observe(now time.Time, t *tally, measuring bool) {
	if b.firstTick.IsZero() {
		b.firstTick = now
	}
	if !b.connected {
		if !b.client.Connected() {
			return
		}
		b.connected = true
		t.joins++
		t.metrics[connectTime].addDuration(now.Sub(b.started))
	}
	if transport := b.client.Transport(); transport != b.transport {
		// After a redirect the counters and the server's ticks start again.
		b.transport, b.counted, b.window = transport, netchan.Stats{}, window{}
	}
	replica := b.client.Replica()
	if tick := replica.Tick(); tick != b.newest {
		b.newest, b.newestAt = tick, now
	}
	if b.newest == 0 {
		return
	}
	if !b.joined && (b.light || replica.Complete()) {
		b.joined = true
		t.metrics[joinTime].addDuration(now.Sub(b.started))
	}
	if !measuring {
		return
	}

	stats := b.client.Transport().Stats()
	if b.window.start.IsZero() {
		b.window.start, b.countedTick = now, b.newest-1
	}
	b.addToTotals(stats, t)
	b.window.ticks++
	if stats.RTT > 0 {
		t.metrics[roundTrip].addDuration(stats.RTT)
		t.metrics[stateAge].addDuration(now.Sub(b.newestAt) + stats.RTT/2)
	}
	if delay := predict.StatsOf(b.client.World()).InputDelay; delay > 0 && b.newestAt.Equal(now) {
		t.metrics[inputAck].addDuration(delay)
	}
	if now.Sub(b.window.start) >= time.Second {
		b.recordRates(now, stats, t)
		b.window = window{start: now, stats: stats}
	}
}

func (b *Bot) recordRates(now time.Time, is netchan.Stats, t *tally) {
	was, seconds := b.window.stats, now.Sub(b.window.start).Seconds()
	t.metrics[bytesIn].add(float64(is.BytesReceived-was.BytesReceived) / seconds)
	t.metrics[bytesOut].add(float64(is.BytesSent-was.BytesSent) / seconds)
	t.metrics[packetsIn].add(float64(is.PacketsReceived-was.PacketsReceived) / seconds)

	chokes := is.Choked + is.ServerChoked - was.Choked - was.ServerChoked
	t.metrics[choke].add(min(100, 100*float64(chokes)/float64(b.window.ticks)))

	lost := is.PacketsLost - was.PacketsLost
	if sent := lost + is.PacketsReceived - was.PacketsReceived; sent > 0 {
		t.metrics[loss].add(100 * float64(lost) / float64(sent))
	}
}

// addToTotals counts what has arrived since the last tick.
func (b *Bot) addToTotals(stats netchan.Stats, t *tally) {
	t.bytes += stats.BytesReceived - b.counted.BytesReceived
	t.packets += stats.PacketsReceived - b.counted.PacketsReceived
	t.lost += stats.PacketsLost - b.counted.PacketsLost
	t.serverTicks += uint64(b.newest - b.countedTick)
	b.counted, b.countedTick = stats, b.newest
}
