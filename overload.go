package tickwire

import (
	"context"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/pvs"
)

// This file decides how often Run serves each client. The simulation keeps its rate, and the updates give way.

const (
	// minUpdateRate is the fewest updates a second to which overload brings a client.
	minUpdateRate = 5
	// A load is the share of its time that a tick takes. The interval grows above
	// highLoad, and shrinks if the load would then be below lowLoad.
	highLoad, lowLoad = 0.92, 0.8
	// maxTickLoad is the most that one tick counts for, so that a single stall is not taken for overload.
	maxTickLoad = 1.5
	// minSendShare is the least share of a tick that sending must take, for less of it to be of any help.
	minSendShare = 0.1

	// The load is judged after every third of a second, or after minWindow ticks if that is longer.
	windowsPerSecond, minWindow = 3, 8
	// calmWindows is how many windows in a row must have room for a shorter interval.
	calmWindows = 3
	// Some of the cost of sending does not shrink with the interval, so there may be more room than there seems.
	// A shorter interval is therefore also tried after probeWindows in a row below lowLoad.
	probeWindows = 30
	// If that was in vain, it is tried again only when the load has fallen to retryShare of what it was, or after retryWindows.
	retryShare, retryWindows = 0.8, 900
)

// A governor chooses the ticks between a client's updates, from what the ticks cost.
type governor struct {
	tickTime            time.Duration
	window, maxInterval int
	// interval never falls below minInterval, which is the last that the game has set itself.
	interval, minInterval int

	// These are the window in progress: its ticks, and the sums of their loads, in all and for sending.
	ticks      int
	load, send float64
	// calm and idle count the windows in a row that speak for a shorter interval, and that are below lowLoad.
	calm, idle int
	// probed is the interval from which a shorter one was last tried in that way, and probedLoad the load then.
	probed     int
	probedLoad float64
}

func newGovernor(tickRate int) governor {
	return governor{
		tickTime: time.Second / time.Duration(tickRate), window: max(tickRate/windowsPerSecond, minWindow),
		maxInterval: min(max(tickRate/minUpdateRate, 1), pvs.MaxInterval), interval: 1, minInterval: 1,
	}
}

// observe takes the time of a tick, and the part of it that went on sending. It reports whether the interval has changed.
func (g *governor) observe(total, send time.Duration) (changed bool) {
	if total > 0 {
		load := min(total.Seconds()/g.tickTime.Seconds(), maxTickLoad)
		g.load, g.send = g.load+load, g.send+load*send.Seconds()/total.Seconds()
	}
	g.ticks++
	if g.ticks < g.window {
		return false
	}
	step := g.judge(g.load/float64(g.ticks), g.send/float64(g.ticks))
	g.ticks, g.load, g.send = 0, 0, 0
	if step != 0 {
		g.interval, g.calm, g.idle = g.interval+step, 0, 0
	}
	return step != 0
}

// judge takes a window's mean loads, and returns what to add to the interval. That is one tick at a time, which clients follow unseen.
func (g *governor) judge(load, send float64) (step int) {
	helps := send >= minSendShare*load
	if load > highLoad && helps && g.interval < g.maxInterval {
		return 1
	}
	if g.interval == g.minInterval {
		return 0
	}
	// Sending takes interval/(interval-1) times as long at the next shorter interval, at most.
	g.calm = inARow(g.calm, load+send/float64(g.interval-1) < lowLoad)
	g.idle = inARow(g.idle, load < lowLoad)
	if g.calm >= calmWindows {
		return -1
	}
	patience := probeWindows
	if g.interval == g.probed && load > retryShare*g.probedLoad {
		patience = retryWindows
	}
	if g.idle >= patience {
		g.probed, g.probedLoad = g.interval, load
		return -1
	}
	return 0
}

func inARow(count int, holds bool) int {
	if holds {
		return count + 1
	}
	return 0
}

// TickInPool runs one tick as [Server.Run] would. It is for a program that ticks many servers in real time on a pool of
// goroutines. The argument poolLoad is the fraction of time that the pool is busy, from 0 to 1. The server sheds load
// when its own ticks overrun or the pool is overloaded, and Close from game code acts as Shutdown. The errors are those
// of [Server.Tick].
func (s *Server) TickInPool(now time.Time, poolLoad float64) error {
	s.running = true
	defer func() { s.running = false }()
	return s.governedTick(now, poolLoad)
}

// governedTick is Tick for Run and TickInPool.
func (s *Server) governedTick(now time.Time, poolLoad float64) error {
	err := s.Tick(now)
	if err != nil || s.isClosed() || s.cfg.NoLoadShedding {
		return err
	}
	if set := seam.Of(s.source).UpdateInterval(); set != s.governor.interval {
		s.governor.interval, s.governor.minInterval = set, set
	}
	total, send := time.Since(now), s.stats.Send
	if pooled := time.Duration(poolLoad * float64(s.governor.tickTime)); total > 0 && pooled > total {
		// The pool's other servers are taken to spend the same share on sending, and to shed in step with this one.
		total, send = pooled, time.Duration(float64(send)*float64(pooled)/float64(total))
	}
	changed := s.governor.observe(total, send)
	if !changed {
		return nil
	}
	level := slog.LevelInfo
	if poolLoad > 0 {
		level = slog.LevelDebug // hundreds of servers change together
	}
	s.log.Log(context.Background(), level, "the load has changed how often clients are served", "ticks_between_updates", s.governor.interval)
	return s.source.SetUpdateInterval(s.governor.interval)
}
