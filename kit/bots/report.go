package bots

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// reportVersion is the version of a report's JSON.
const reportVersion = 1

// A Report is the outcome of a load test. It marshals as JSON.
type Report struct {
	// Passed is the verdict. If it is false, Failures gives the reasons, which are safe to print.
	Passed   bool     `json:"passed"`
	Failures []string `json:"failures"`

	// Version is that of the JSON, which is 1. A later release may add keys without changing it.
	Version int       `json:"version"`
	Started time.Time `json:"started"`
	// Seconds is how long the bots played.
	Seconds float64 `json:"seconds"`
	Seed    uint64  `json:"seed,string"`
	// Interrupted is set if the context ended before the test did.
	Interrupted bool `json:"interrupted"`
	// ServerTickHz is how fast the server's tick advanced, as the bots saw it. Silence counts as time without ticks.
	// For bots on several servers it is their mean.
	ServerTickHz float64 `json:"server_tick_hz"`
	// ServerSilenceMs is the longest time in which no bot heard the server.
	ServerSilenceMs float64 `json:"server_silence_ms"`

	All   Group `json:"all"`
	Full  Group `json:"full,omitzero"`
	Light Group `json:"light,omitzero"`

	// Disconnects says why bots failed or were dropped, with the commonest reason first.
	Disconnects []Disconnect `json:"disconnects"`
	Thresholds  []Threshold  `json:"thresholds"`
	Runner      Runner       `json:"runner"`
	// Timeline has a sample of all the bots for each second, up to 600; a longer run is sampled less often.
	Timeline []Sample `json:"timeline"`
	// Segment is set in the report of one segment, whose other figures are of its own bots alone.
	Segment *SegmentData `json:"segment,omitempty"`
}

// A Group holds the figures of one kind of bot. Bytes are UDP payload, as it arrived.
type Group struct {
	// Bots is the number of seats; Connected and Verified count them at the end.
	Bots      int `json:"bots"`
	Connected int `json:"connected"`
	Verified  int `json:"verified"`
	// Joins counts the bots that connected, once each even if they were then redirected. Failed counts the bots that
	// never connected.
	Joins  int `json:"joins"`
	Failed int `json:"failed"`
	// Churned counts the connections that churn ended, and Dropped those that anything else did.
	Churned int `json:"churned"`
	Dropped int `json:"dropped"`
	// BytesPerTick is the mean that a bot received for each of the server's ticks.
	BytesPerTick float64 `json:"bytes_per_tick"`

	// ConnectMs runs from the start of [Config.Join] until the server accepts the bot. JoinMs starts at the same
	// moment, and runs until the whole view has arrived or, for a light bot, the first state.
	ConnectMs Distribution `json:"connect_ms"`
	JoinMs    Distribution `json:"join_ms"`
	// TripMs runs from leaving a server or a room, as on a redirect, until the whole view has arrived at the next.
	TripMs Distribution `json:"trip_ms"`
	// RTTMs is the channel's smoothed round trip, read on every tick.
	RTTMs Distribution `json:"rtt_ms"`
	// StateAgeMs is the time since the newest state arrived, plus half the round trip, on every tick. A view in which
	// nothing changes receives no states, so its age grows too.
	StateAgeMs Distribution `json:"state_age_ms"`
	// InputAckMs runs from giving an input until the state of its tick arrives. It is
	// measured for the inputs of package predict, and not for events.
	InputAckMs Distribution `json:"input_ack_ms"`
	// LossPct is the loss of incoming packets. It and the fields below have one measurement per bot per second.
	LossPct Distribution `json:"loss_pct"`
	// ChokePct is the share of ticks on which a rate limit delayed sending at either end.
	ChokePct     Distribution `json:"choke_pct"`
	BytesInPerS  Distribution `json:"bytes_in_per_s"`
	BytesOutPerS Distribution `json:"bytes_out_per_s"`
	// PacketsInPerS falls well below the tick rate when an overloaded server serves its clients in turn.
	PacketsInPerS Distribution `json:"packets_in_per_s"`
}

func (g *Group) metric(m metric) *Distribution {
	return [metricCount]*Distribution{
		connectTime: &g.ConnectMs, joinTime: &g.JoinMs, tripTime: &g.TripMs, roundTrip: &g.RTTMs, loss: &g.LossPct, choke: &g.ChokePct,
		stateAge: &g.StateAgeMs, inputAck: &g.InputAckMs, bytesIn: &g.BytesInPerS, bytesOut: &g.BytesOutPerS,
		packetsIn: &g.PacketsInPerS,
	}[m]
}

// A Distribution summarises Count measurements. Its percentiles are within 1%.
type Distribution struct {
	Count uint64  `json:"count"`
	Mean  float64 `json:"mean"`
	Min   float64 `json:"min"`
	P50   float64 `json:"p50"`
	P90   float64 `json:"p90"`
	P95   float64 `json:"p95"`
	P99   float64 `json:"p99"`
	Max   float64 `json:"max"`
}

// A Disconnect is one reason for which bots failed or were dropped. It is safe to print.
type Disconnect struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// Runner says how well the bots themselves kept up.
type Runner struct {
	Workers int `json:"workers"`
	// BusyPct is the share of the workers' time that went on ticking bots.
	BusyPct float64 `json:"busy_pct"`
	// TickLateMs is how long after its time each bot's tick began, and OverduePct
	// is the share of the ticks that were later than a whole interval.
	TickLateMs Distribution `json:"tick_late_ms"`
	OverduePct float64      `json:"overdue_pct"`
	// Bottleneck is set when OverduePct is above 5. The other figures then say more about the bots than the server.
	Bottleneck bool `json:"bottleneck"`
}

const bottleneckPct = 5

// A Sample covers the second before Seconds.
type Sample struct {
	Seconds      float64      `json:"seconds"`
	Connected    int          `json:"connected"`
	ServerTickHz float64      `json:"server_tick_hz"`
	BytesPerTick float64      `json:"bytes_per_tick"`
	LossPct      float64      `json:"loss_pct"`
	RTTMs        Distribution `json:"rtt_ms"`
	StateAgeMs   Distribution `json:"state_age_ms"`
	InputAckMs   Distribution `json:"input_ack_ms"`
	TickLateMs   Distribution `json:"tick_late_ms"`
}

func (r *runner) report(interrupted bool) *Report {
	report := &Report{
		Version: reportVersion, Started: r.start, Seconds: rounded(r.played.Seconds()), Seed: r.cfg.Seed,
		Interrupted: interrupted, ServerTickHz: r.timeline.clock.rate(r.timeline.lostTime),
		ServerSilenceMs: rounded(1000 * r.silence.longestSilence().Seconds()),
		All:             r.total.all(), Full: r.total.full.group(), Light: r.total.light.group(),
		Disconnects: r.reasons.sorted(), Thresholds: []Threshold{}, Runner: r.runnerReport(), Timeline: r.timeline.samples,
		Segment: r.segmentData(),
	}
	for _, seat := range r.own {
		kind := &report.Full
		if r.cfg.isLight(seat) {
			kind = &report.Light
		}
		kind.countSeat(r.seats[seat])
		report.All.countSeat(r.seats[seat])
	}
	return report
}

// reasonCounts counts the bots that were lost, by reason.
type reasonCounts map[string]int

func (c reasonCounts) add(reason string, bots int) {
	if _, known := c[reason]; !known && len(c) >= maxReasons-1 {
		reason = "other reasons"
	}
	c[reason] += bots
}

func (c reasonCounts) sorted() []Disconnect {
	list := []Disconnect{}
	for reason, count := range c {
		list = append(list, Disconnect{reason, count})
	}
	slices.SortFunc(list, func(a, b Disconnect) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return list
}

func (g *Group) countSeat(b *Bot) {
	g.Bots++
	if b == nil {
		return
	}
	g.Connected++
	if b.verified {
		g.Verified++
	}
}

func (r *runner) runnerReport() Runner {
	out := Runner{Workers: len(r.workers), TickLateMs: r.total.lateness.distribution()}
	if ticks := r.total.lateness.count; ticks > 0 && r.played > 0 {
		out.BusyPct = rounded(100 * r.total.busy.Seconds() / r.played.Seconds() / float64(out.Workers))
		out.OverduePct = rounded(100 * float64(r.total.overdue) / float64(ticks))
		out.Bottleneck = out.OverduePct > bottleneckPct
	}
	return out
}

// summary says in a sentence whether the bots kept up.
func (r Runner) summary() string {
	if !r.Bottleneck {
		return fmt.Sprintf("The bots kept up: their %d workers were %.0f%% busy.", r.Workers, r.BusyPct)
	}
	return fmt.Sprintf("The bots were the bottleneck: %.0f%% of their ticks began more than a tick late, so these figures "+
		"understate the server. Run fewer, make some light, or give them a machine of their own.", r.OverduePct)
}
