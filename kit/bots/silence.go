package bots

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// This file notices a server that has been killed or frozen. A live one sends each client
// at least a keep-alive ten times a second, or once a second while the client's rate is spent.

const (
	defaultMaxSilence = 1500 * time.Millisecond
	// minSilenceTicks keeps a server with a very low tick rate from counting as silent.
	minSilenceTicks = 3
	// timeoutFactor is how much longer than [Config.MaxSilence] a single bot
	// may hear nothing, since its own link may lose many packets in a row.
	timeoutFactor = 4
	// confirmInterval is how often the runner checks whether the bots have heard the server since play ended.
	confirmInterval = 50 * time.Millisecond
)

var (
	errHeardNothing = errors.New("heard nothing more from the server")
	errNeverArrived = errors.New("left one server, and was not let into the next")
)

// A silenceMeter measures the times in which no bot heard the server. All workers share it.
type silenceMeter struct {
	epoch      time.Time
	maxSilence time.Duration

	// lastHeard is when a packet last reached any bot, in nanoseconds since the epoch.
	lastHeard atomic.Int64
	// longest is in nanoseconds, and exceeded is set once a silence has passed the limit.
	longest  atomic.Int64
	exceeded atomic.Bool
}

// check follows a bot's tick. It returns an error if that bot has heard nothing for so long that it must be dropped.
func (m *silenceMeter) check(b *Bot, now time.Time) error {
	limit := max(m.maxSilence, minSilenceTicks*b.interval())
	if !b.connected {
		// A server may still be starting, or be slow to admit a client, so this gets the longer limit.
		unanswered := min(now.Sub(b.firstTick), m.silenceAt(now))
		if unanswered/timeoutFactor > limit {
			m.record(unanswered, limit)
		}
		return nil
	}
	if b.travelling() {
		// The next server has as long as the first had.
		unanswered := now.Sub(b.leftAt)
		if unanswered/timeoutFactor <= limit {
			return nil
		}
		m.record(min(unanswered, m.silenceAt(now)), limit)
		return errNeverArrived
	}
	// The silence lasts until now even if this tick has ended it. The time before a bot connects is left out.
	if !b.lastHeard.IsZero() {
		m.record(min(m.silenceAt(now), now.Sub(b.lastHeard)), limit)
	}
	m.noteHeard(b)
	if b.lastHeard.After(b.confirmAfter) {
		b.confirmAfter = time.Time{}
	}
	if now.Sub(b.lastHeard)/timeoutFactor > limit {
		return errHeardNothing
	}
	return nil
}

// noteHeard records when the bot last heard the server.
func (m *silenceMeter) noteHeard(b *Bot) {
	if heard := b.client.Transport().Stats().LastHeard; b.connected && !b.travelling() && heard.After(b.lastHeard) {
		b.lastHeard = heard
		storeMax(&m.lastHeard, b.lastHeard.Sub(m.epoch))
	}
}

// silenceAt returns the time from the last packet that any bot heard until now.
func (m *silenceMeter) silenceAt(now time.Time) time.Duration {
	return now.Sub(m.epoch) - time.Duration(m.lastHeard.Load())
}

func (m *silenceMeter) record(silence, limit time.Duration) {
	storeMax(&m.longest, silence)
	if silence > limit {
		m.exceeded.Store(true)
	}
}

func (m *silenceMeter) longestSilence() time.Duration { return time.Duration(m.longest.Load()) }

// storeMax raises v to d, if d is higher.
func storeMax(v *atomic.Int64, d time.Duration) {
	for {
		old := v.Load()
		if old >= int64(d) || v.CompareAndSwap(old, int64(d)) {
			return
		}
	}
}

// expectConfirmation asks a connected bot for a packet that the server sent after now. The workers must be paused.
func (b *Bot) expectConfirmation(now time.Time) {
	// What arrives within a round trip may have been on its way already.
	b.confirmAfter = now.Add(b.client.Transport().Stats().RTT)
}

func (b *Bot) awaitsConfirmation() bool { return !b.confirmAfter.IsZero() }

// confirm waits until each bot that played to the end has heard the server again, or has been
// dropped. Without it, a server that died in the last moment of play would pass.
func (r *runner) confirm(ctx context.Context) {
	for {
		waiting := false
		r.paused(func() {
			r.collect(&r.timeline.recent)
			for _, b := range r.seats {
				waiting = waiting || b != nil && b.awaitsConfirmation()
			}
		})
		if !waiting || ctx.Err() != nil || r.hopeless() {
			return
		}
		r.wait(ctx, confirmInterval)
	}
}
