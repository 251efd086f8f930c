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
	// connected stays set through a trip. Joined is set once the view has arrived, and a trip during play clears it until the next has.
	connected, joined bool
	// leftAt is set while the bot is between servers, and tripStart from then until it has its view again.
	leftAt, tripStart time.Time
	verified          bool
	verdict           error
	// confirmAfter is set from the end of play until the bot hears a packet later than it.
	confirmAfter time.Time

	newest   ecs.Tick // the server's tick, as of the newest state
	newestAt time.Time
	window   window

	// earlier is what was counted on the connections before the present transport.
	transport *netchan.Client
	earlier   traffic

	// These are as of the last addition to the totals.
	counted     traffic
	countedTick ecs.Tick
}

// traffic is what a bot has counted since it started, on all of its connections.
type traffic struct{ bytesIn, bytesOut, packetsIn, lost, chokes uint64 }

func (t traffic) plus(s netchan.Stats) traffic {
	return traffic{
		bytesIn: t.bytesIn + s.BytesReceived, bytesOut: t.bytesOut + s.BytesSent,
		packetsIn: t.packetsIn + s.PacketsReceived, lost: t.lost + s.PacketsLost, chokes: t.chokes + s.Choked + s.ServerChoked,
	}
}

// window is what a bot had counted when its rates were last recorded.
type window struct {
	start   time.Time
	traffic traffic
	ticks   int // since then
}

// Seat returns the bot's number, from 0. A bot that churn brings in takes the seat of the bot that it replaces.
func (b *Bot) Seat() int { return b.seat }

// Light reports whether the bot's world stays empty.
func (b *Bot) Light() bool { return b.light }

// Rand returns the bot's own source of randomness, which follows from [Config.Seed].
func (b *Bot) Rand() *rand.Rand { return b.rand }

// Client returns the bot's client, or nil during [Config.Join].
func (b *Bot) Client() *tickwire.Client { return b.client }

// Fail makes the bot leave at the end of its tick, as when its login is refused. It is counted as dropped, for this
// reason. Call it from [Config.Play], or the bot's own behaviour or handlers.
func (b *Bot) Fail(reason error) {
	if b.failure == nil {
		b.failure = reason
	}
}

// observe records what a tick has brought.
func (b *Bot) observe(now time.Time, l *totals, measuring bool) {
	t := l.of(b)
	if !b.observeConnection(now, t, measuring) {
		return
	}
	replica := b.client.Replica()
	if tick := replica.Tick(); tick != b.newest {
		if measuring {
			l.sawState(b.newest, b.newestAt, tick, now)
		}
		b.newest, b.newestAt = tick, now
	}
	if b.newest == 0 {
		return
	}
	if !b.joined && (b.light || replica.Complete()) {
		b.joined = true
		if b.tripStart.IsZero() {
			t.metrics[joinTime].addDuration(now.Sub(b.started))
		} else {
			t.metrics[tripTime].addDuration(now.Sub(b.tripStart))
		}
	}
	if measuring {
		b.measure(now, t)
	}
}

// observeConnection follows the bot from server to server, and reports whether it is at one.
func (b *Bot) observeConnection(now time.Time, t *counters, measuring bool) bool {
	if b.firstTick.IsZero() {
		b.firstTick = now
	}
	if transport := b.client.Transport(); transport != b.transport {
		if b.connected {
			b.earlier = b.earlier.plus(b.transport.Stats())
		}
		b.transport = transport
	}
	if !b.client.Connected() {
		if b.connected && !b.travelling() {
			b.leave(now, measuring)
		}
		return false
	}
	b.leftAt = time.Time{}
	if !b.connected {
		b.connected = true
		t.joins++
		t.metrics[connectTime].addDuration(now.Sub(b.started))
	}
	return true
}

// leave starts a trip. The next server counts ticks of its own, and is not silent before the bot gets there.
func (b *Bot) leave(now time.Time, measuring bool) {
	b.leftAt, b.lastHeard, b.newest, b.countedTick = now, time.Time{}, 0, 0
	if b.joined && measuring {
		b.joined, b.tripStart = false, now
	}
}

// travelling reports whether the bot has left one server or room, and has yet to be let into the next.
func (b *Bot) travelling() bool { return !b.leftAt.IsZero() }

func (b *Bot) measure(now time.Time, t *counters) {
	stats := b.transport.Stats()
	total := b.earlier.plus(stats)
	if b.window.start.IsZero() {
		b.window.start = now
	}
	b.addToTotals(total, t)
	b.window.ticks++
	if stats.RTT > 0 {
		t.metrics[roundTrip].addDuration(stats.RTT)
		t.metrics[stateAge].addDuration(now.Sub(b.newestAt) + stats.RTT/2)
	}
	if delay := predict.StatsOf(b.client.World()).InputDelay; delay > 0 && b.newestAt.Equal(now) {
		t.metrics[inputAck].addDuration(delay)
	}
	if now.Sub(b.window.start) >= time.Second {
		b.recordRates(now, total, t)
		b.window = window{start: now, traffic: total}
	}
}

func (b *Bot) recordRates(now time.Time, is traffic, t *counters) {
	was, seconds := b.window.traffic, now.Sub(b.window.start).Seconds()
	t.metrics[bytesIn].add(float64(is.bytesIn-was.bytesIn) / seconds)
	t.metrics[bytesOut].add(float64(is.bytesOut-was.bytesOut) / seconds)
	t.metrics[packetsIn].add(float64(is.packetsIn-was.packetsIn) / seconds)
	t.metrics[choke].add(min(100, 100*float64(is.chokes-was.chokes)/float64(b.window.ticks)))

	lost := is.lost - was.lost
	if sent := lost + is.packetsIn - was.packetsIn; sent > 0 {
		t.metrics[loss].add(100 * float64(lost) / float64(sent))
	}
}

// addToTotals counts what has arrived since the last tick.
func (b *Bot) addToTotals(is traffic, t *counters) {
	if b.countedTick == 0 {
		b.countedTick = b.newest - 1
	}
	t.bytes += is.bytesIn - b.counted.bytesIn
	t.packets += is.packetsIn - b.counted.packetsIn
	t.lost += is.lost - b.counted.lost
	t.serverTicks += uint64(b.newest - b.countedTick)
	b.counted, b.countedTick = is, b.newest
}
