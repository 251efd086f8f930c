package metrics

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/rooms"
)

// roomPatience is how long a scrape waits for the rooms' ticks. A room that has none by then counts with its last figures.
const roomPatience = time.Second

// HostHandler is [Handler] for a host of rooms. Make it before the host runs.
func HostHandler(host *rooms.Host) http.Handler { return handlerOf(NewHostCollector(host)) }

type hostCollector struct {
	host *rooms.Host
	histograms

	mu   sync.Mutex
	open map[*rooms.Room]*roomCollector
	// closed has the counters of the rooms that have closed.
	closed snapshot
}

type roomCollector struct {
	*collector
	last snapshot // guarded by the host collector's lock
}

// NewHostCollector is [NewCollector] for a host of rooms, and covers those that open from now on. It has a server's
// series, summed over the rooms, and a few of the host's own. No label names a room, so rooms add no series.
func NewHostCollector(host *rooms.Host) prometheus.Collector {
	c := &hostCollector{host: host, histograms: newHistograms(), open: map[*rooms.Room]*roomCollector{}, closed: newSum()}
	host.OnOpen(func(room *rooms.Room) {
		one := &roomCollector{collector: newCollector(room.Server(), c.histograms)}
		room.OnClose(func(error) {
			final := one.snapshot()
			c.mu.Lock()
			defer c.mu.Unlock()
			c.closed.addCounters(final)
			delete(c.open, room)
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		c.open[room] = one
	})
	return c
}

func (c *hostCollector) Describe(out chan<- *prometheus.Desc) {
	describeServer(c.histograms, out)
	reportHost(rooms.Load{}, rooms.Stats{}, 0, func(m prometheus.Metric) { out <- m.Desc() })
}

func (c *hostCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	emit := func(m prometheus.Metric) { out <- m }
	if err := c.host.Ping(ctx); err != nil {
		emit(up(0))
	} else {
		late := c.refresh()
		load, stats := c.host.Load(), c.host.Stats()
		sum := c.sum()
		sum.addCounters(snapshot{drops: countDrops(stats.Drops)})
		if load.Draining {
			sum.draining = 1
		}
		sum.report(emit)
		reportHost(load, stats, late, emit)
	}
	c.ticks.Collect(out)
	c.phases.Collect(out)
}

// refresh takes a snapshot of each room in its next tick, and returns how many had none in time.
func (c *hostCollector) refresh() (late int) {
	ctx, cancel := context.WithTimeout(context.Background(), roomPatience)
	defer cancel()
	var calls sync.WaitGroup
	c.mu.Lock()
	for room, one := range c.open {
		if c.host.Room(room.Name()) != room {
			continue
		}
		calls.Go(func() {
			err := one.server.Do(ctx, func() {
				s := one.snapshot()
				c.mu.Lock()
				defer c.mu.Unlock()
				one.last = s
			})
			c.mu.Lock()
			defer c.mu.Unlock()
			if err != nil && ctx.Err() != nil {
				late++
			}
		})
	}
	c.mu.Unlock()
	calls.Wait()
	return late
}

// sum adds up the rooms. One that is closing, or was given up, adds only to the counters.
func (c *hostCollector) sum() snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	sum := newSum()
	sum.addCounters(c.closed)
	for room, one := range c.open {
		sum.addCounters(one.last)
		if c.host.Room(room.Name()) == room {
			sum.addGauges(one.last)
		}
	}
	return sum
}

func newSum() snapshot {
	s := snapshot{drops: map[string]uint64{}, leaves: map[string]uint64{}, events: map[string]events.Traffic{}}
	s.UpdateInterval = 1
	return s
}

func (s *snapshot) addCounters(o snapshot) {
	s.addTraffic(o.traffic)
	s.Ticks += o.Ticks
	s.OverloadedTicks += o.OverloadedTicks
	s.Joins += o.Joins
	s.Resumes += o.Resumes
	s.DroppedEvents += o.DroppedEvents
	for reason, count := range o.drops {
		s.drops[reason] += count
	}
	for reason, count := range o.leaves {
		s.leaves[reason] += count
	}
	for name, more := range o.events {
		t := s.events[name]
		t.Sent, t.SentBytes = t.Sent+more.Sent, t.SentBytes+more.SentBytes
		t.Received, t.ReceivedBytes = t.Received+more.Received, t.ReceivedBytes+more.ReceivedBytes
		s.events[name] = t
	}
}

// addGauges sums the tick rates too, so that a host's ticks can be set against them as a server's are.
func (s *snapshot) addGauges(o snapshot) {
	s.Sessions += o.Sessions
	s.Away += o.Away
	s.Joining += o.Joining
	s.Entities += o.Entities
	s.tickRate += o.tickRate
	s.owed += o.owed
	s.backlog += o.backlog
	s.UpdateInterval = max(s.UpdateInterval, o.UpdateInterval)
	s.roundTrips = append(s.roundTrips, o.roundTrips...)
}

func reportHost(load rooms.Load, stats rooms.Stats, late int, emit func(prometheus.Metric)) {
	gauge := func(name, help string, value int, labels ...string) {
		emit(metric(prometheus.GaugeValue, name, help, float64(value), labels...))
	}
	counter := func(name, help string, value uint64) {
		emit(metric(prometheus.CounterValue, name+"_total", help, float64(value)))
	}
	gauge("rooms", "Rooms, with those that are opening or closing.", load.Rooms)
	gauge("max_rooms", "The most rooms that the host may have.", load.MaxRooms)
	gauge("late_rooms", "Rooms that ran no tick within a second of the scrape.", late)
	for state, seats := range map[string]int{"occupied": load.Taken - load.Reserved, "reserved": load.Reserved, "free": load.Seats - load.Taken} {
		gauge("seats", "The seats of all rooms.", seats, "state", state)
	}
	emit(metric(prometheus.GaugeValue, "pool_busy_ratio", "The share of the pool's time that ticks have lately taken.", load.Busy))
	counter("opened_rooms", "Rooms that have opened.", stats.Opened)
	counter("closed_rooms", "Rooms that have closed.", stats.Closed)
	counter("failed_rooms", "Rooms that could not be opened, or that ended with an error.", stats.Failed)
	counter("refused_clients", "Clients that were given no seat.", stats.Refused)
	counter("expired_seats", "Reserved seats that nobody claimed in time.", stats.Expired)
}
