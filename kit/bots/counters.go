package bots

import (
	"time"

	"github.com/tickwire/tickwire/ecs"
)

type metric int

const (
	connectTime metric = iota
	joinTime
	tripTime
	roundTrip
	loss
	choke
	stateAge
	inputAck
	bytesIn
	bytesOut
	packetsIn
	metricCount
)

// describe returns the metric's name in JSON and thresholds, and its name for people.
func (m metric) describe() (key, title string) {
	names := [metricCount][2]string{
		connectTime: {"connect_ms", "time to connect, ms"},
		joinTime:    {"join_ms", "time to join, ms"},
		tripTime:    {"trip_ms", "time to travel, ms"},
		roundTrip:   {"rtt_ms", "round trip, ms"},
		loss:        {"loss_pct", "loss, %"},
		choke:       {"choke_pct", "choke, %"},
		stateAge:    {"state_age_ms", "age of state, ms"},
		inputAck:    {"input_ack_ms", "input to ack, ms"},
		bytesIn:     {"bytes_in_per_s", "bytes in, per s"},
		bytesOut:    {"bytes_out_per_s", "bytes out, per s"},
		packetsIn:   {"packets_in_per_s", "packets in, per s"},
	}
	return names[m][0], names[m][1]
}

// counters hold what some bots have counted over some time.
type counters struct {
	metrics                       [metricCount]histogram
	joins, failed, dropped, churn int
	bytes, serverTicks            uint64
	packets, lost                 uint64
}

func (t *counters) merge(other *counters) {
	for m := range t.metrics {
		t.metrics[m].merge(&other.metrics[m])
	}
	t.joins += other.joins
	t.failed += other.failed
	t.dropped += other.dropped
	t.churn += other.churn
	t.bytes += other.bytes
	t.serverTicks += other.serverTicks
	t.packets += other.packets
	t.lost += other.lost
}

func (t *counters) group() Group {
	g := Group{Joins: t.joins, Failed: t.failed, Dropped: t.dropped, Churned: t.churn}
	for m := range metricCount {
		*g.metric(m) = t.metrics[m].distribution()
	}
	if t.serverTicks > 0 {
		g.BytesPerTick = rounded(float64(t.bytes) / float64(t.serverTicks))
	}
	return g
}

// totals hold everything that a worker, or the whole run, has counted.
type totals struct {
	full, light counters

	// lateness is how long after its time each bot's tick began, and overdue
	// counts those that were later than a whole tick.
	lateness histogram
	overdue  uint64
	busy     time.Duration

	// firstStateAt and lastStateAt are when any bot first and last had new state.
	firstStateAt, lastStateAt time.Time
	// tickSteps adds up how far the server's tick went from each state of a bot to its next, and tickTime
	// how long that took. Ticks are never compared between bots, which may be on different servers.
	tickSteps uint64
	tickTime  time.Duration
	// interval is the server's time between ticks, as it announced it.
	interval time.Duration
}

func (l *totals) of(b *Bot) *counters {
	if b.light {
		return &l.light
	}
	return &l.full
}

func (l *totals) merge(other *totals) {
	l.full.merge(&other.full)
	l.light.merge(&other.light)
	l.lateness.merge(&other.lateness)
	l.overdue += other.overdue
	l.busy += other.busy
	l.interval = max(l.interval, other.interval)
	l.tickSteps += other.tickSteps
	l.tickTime += other.tickTime
	if !other.firstStateAt.IsZero() {
		l.sawStateAt(other.firstStateAt)
		l.sawStateAt(other.lastStateAt)
	}
}

// sawState counts a bot's new state. The previous tick is zero if it is the first from that server.
func (l *totals) sawState(previous ecs.Tick, previousAt time.Time, tick ecs.Tick, at time.Time) {
	l.sawStateAt(at)
	if previous != 0 && tick > previous {
		l.tickSteps += uint64(tick - previous)
		l.tickTime += at.Sub(previousAt)
	}
}

func (l *totals) sawStateAt(at time.Time) {
	if l.firstStateAt.IsZero() || at.Before(l.firstStateAt) {
		l.firstStateAt = at
	}
	if at.After(l.lastStateAt) {
		l.lastStateAt = at
	}
}

func (l *totals) hasSeenState() bool { return !l.firstStateAt.IsZero() }

func (l *totals) lossPct() float64 {
	lost := l.full.lost + l.light.lost
	return rounded(100 * float64(lost) / float64(max(1, lost+l.full.packets+l.light.packets)))
}

func (l *totals) all() Group {
	both := l.full
	both.merge(&l.light)
	return both.group()
}
