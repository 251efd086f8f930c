package channel

import (
	"time"

	"github.com/tickwire/tickwire/netchan/internal/congestion"
	"github.com/tickwire/tickwire/netchan/internal/stream"
)

// This file decides how much a sealed channel may send on a tick.

const (
	// A channel whose other end has gone unheard for a time backs off. It sends no reliable data, and other packets only at
	// an interval. A client does so later and less, since it has one connection, and a server's hitch should cost it no inputs.
	serverSilence, serverSilentInterval = 2 * time.Second, 500 * time.Millisecond
	clientSilence, clientSilentInterval = 5 * time.Second, 100 * time.Millisecond
	// outage is a silence that is too long to be part of a round trip. It is above the longest gap between keep-alives.
	outage = 1500 * time.Millisecond
	// silentRate is the bytes a second of unreliable data that a caller is offered meanwhile.
	silentRate = 200

	// A tick that comes late earns the credit of at most this time, or of two usual ticks.
	maxTickCredit = 100 * time.Millisecond
	// firstTick stands in for the time between ticks until that is measured.
	firstTick = time.Second / 30
	// toleratedOverdraft is how far, in time, unreliable data may run ahead of the rate before it is offered less.
	toleratedOverdraft = 100 * time.Millisecond
	// releaseTime is how long the streams must be idle to give up their large buffers.
	releaseTime = 2 * time.Second
)

type pacing struct {
	last      time.Time     // the caller's latest time
	clock     time.Duration // follows that, but never goes backwards
	tickedAt  time.Duration
	tick      time.Duration // the usual time between ticks
	busyAt    time.Duration // the last tick on which the streams were busy, or 0 once their buffers are released
	silent    bool
	insisting bool // the next packet is exempt from the rate

	quantum float64 // the reliable bytes that this tick may still send
	pacer   congestion.Pacer
	path    congestion.Controller
}

func (p *pacing) setClock(now time.Time) {
	if now.Equal(p.last) {
		return
	}
	if !p.last.IsZero() {
		p.clock += min(max(now.Sub(p.last), 0), time.Hour)
	}
	p.last = now
}

// Tick brings the rate and the streams up to a time. Further calls with the same time do nothing.
func (w *Window) Tick(now time.Time) {
	w.setClock(now)
	elapsed := w.clock - w.tickedAt
	if elapsed == 0 {
		return
	}
	elapsed = min(elapsed, max(maxTickCredit, 2*w.tick))
	w.tickedAt, w.tick = w.clock, w.tick+(elapsed-w.tick)/8
	w.silent = w.unheard()

	w.path.Tick(w.clock, w.tick, w.backlogged())
	w.pacer.Refill(w.path.Rate(w.channel.Rate), elapsed)
	switch {
	case w.busy:
		w.quantum = min(w.quantum, 0) + w.path.Quantum(elapsed)
		w.streams.Tick(stream.Timing{Now: w.clock, Acked: w.channel.inAck, RTT: w.path.LatestRTT(), Timeout: w.path.Timeout()})
		w.busy, w.busyAt = !w.streams.Idle(), w.clock
	case w.busyAt != 0 && w.clock-w.busyAt > releaseTime:
		w.streams.Release()
		w.busyAt = 0
	}
	if !w.busy {
		w.quantum = w.path.Quantum(elapsed)
	}
}

// unheard reports whether the other end has been silent for long enough to back off.
func (w *Window) unheard() bool {
	silence := w.last.Sub(w.channel.LastHeard)
	return silence > clientSilence || silence > serverSilence && w.channel.Server
}

// backlogged reports whether reliable data waits for the rate or for the congestion window.
func (w *Window) backlogged() bool { return w.busy && w.streams.Ready(stream.AllowAll) }

func (w *Window) allowance() stream.Allowance {
	switch {
	case w.insisting:
		return stream.AllowAll
	case w.silent || !w.pacer.Allows(congestion.Reliable):
		return stream.AllowNone
	case w.path.Probing():
		return stream.AllowIdleMessages
	case w.quantum < 0 || !w.path.WindowOpen():
		return stream.AllowIdle
	}
	return stream.AllowAll
}

// charge counts a packet, of whose size some bytes are reliable data.
func (p *pacing) charge(sequence uint32, size, reliable int) {
	p.insisting = false
	p.path.OnSent(p.clock, sequence, size)
	p.pacer.Charge(congestion.Unreliable, size-reliable)
	if reliable > 0 {
		p.pacer.Charge(congestion.Reliable, reliable)
		p.quantum = max(p.quantum-float64(reliable), -maxBlock)
	}
}

// choked reports whether unreliable messages and acknowledgements must wait.
func (w *Window) choked(now time.Time) bool {
	w.Tick(now)
	interval := clientSilentInterval
	if w.channel.Server {
		interval = serverSilentInterval
	}
	return !w.pacer.Allows(congestion.Unreliable) || w.silent && now.Sub(w.channel.LastSent) < interval
}

// PathRate returns the bytes a second that the channel allows itself: the ceiling, or less if the path carries less.
func (w *Window) PathRate() int { return int(w.path.Rate(w.channel.Rate)) }

// UnreliableRate returns the part of [Window.PathRate] that reliable data leaves to unreliable messages.
func (w *Window) UnreliableRate() int {
	rate := w.path.Rate(w.channel.Rate)
	switch {
	case w.silent && w.unheard():
		rate = min(rate, silentRate)
	case w.backlogged() || w.pacer.Overdraft() > 2*maxBlock+rate*toleratedOverdraft.Seconds():
		rate *= 1 - congestion.ReliableShare
	}
	return max(int(rate), 1)
}
