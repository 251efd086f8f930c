package metrics

import (
	"errors"
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/netchan"
)

// traffic is the sum of some sessions' counters.
type traffic struct {
	bytesSent, bytesReceived, packetsSent, packetsReceived uint64
	packetsLost, resends                                   uint64
	stateBytes, statePackets, statePacketsLost             uint64
	choked, resyncs                                        uint64
}

func (t *traffic) add(s *tickwire.Session) {
	conn, state := s.Conn().Stats(), s.Peer().Stats()
	t.addTraffic(traffic{
		bytesSent: conn.BytesSent, bytesReceived: conn.BytesReceived, packetsSent: conn.PacketsSent, packetsReceived: conn.PacketsReceived,
		packetsLost: conn.PacketsLost, resends: conn.Resends,
		stateBytes: state.Bytes, statePackets: state.Packets, statePacketsLost: state.LostPackets, choked: state.Choked, resyncs: state.Resyncs,
	})
}

func (t *traffic) addTraffic(o traffic) {
	t.bytesSent += o.bytesSent
	t.bytesReceived += o.bytesReceived
	t.packetsSent += o.packetsSent
	t.packetsReceived += o.packetsReceived
	t.packetsLost += o.packetsLost
	t.resends += o.resends
	t.stateBytes += o.stateBytes
	t.statePackets += o.statePackets
	t.statePacketsLost += o.statePacketsLost
	t.choked += o.choked
	t.resyncs += o.resyncs
}

// A snapshot is copied from the server in a tick, and turned into metrics outside it.
type snapshot struct {
	tickwire.ServerStats
	traffic
	tickRate, owed, backlog int
	draining                int // 0 or 1
	roundTrips              []float64
	drops, leaves           map[string]uint64 // by reason
	events                  map[string]events.Traffic
}

func (c *collector) snapshot() snapshot {
	srv := c.server
	s := snapshot{
		ServerStats: srv.Stats(), traffic: c.departed, tickRate: srv.TickRate(), drops: countDrops(srv.Transport().Drops()),
		leaves: maps.Clone(c.leaves), events: maps.Collect(events.TrafficOf(srv.Bus())),
	}
	if srv.Draining() {
		s.draining = 1
	}
	for session := range srv.Sessions() {
		conn := session.Conn().Stats()
		s.add(session)
		s.owed += session.Peer().Stats().Owed
		s.backlog += conn.Backlog
		if !session.Away() {
			s.roundTrips = append(s.roundTrips, conn.RTT.Seconds())
		}
	}
	return s
}

func countDrops(drops netchan.Drops) map[string]uint64 {
	counts := map[string]uint64{}
	for reason, count := range drops.All() {
		counts[reason.String()] = count
	}
	return counts
}

// A leaveReason names a cause. The text of a disconnection may be the client's own, so it is never a label.
type leaveReason struct {
	label string
	cause error
}

func leaveReasons() []leaveReason {
	return []leaveReason{
		{"redirected", tickwire.ErrRedirected}, {"backlog_full", netchan.ErrBacklogFull},
		{"goodbye", netchan.ErrGoodbye}, {"dropped", netchan.ErrClosed}, {"timeout", netchan.ErrTimeout},
		{"join_timeout", netchan.ErrJoinTimeout}, {"replaced", netchan.ErrReplaced}, {"protocol", netchan.ErrProtocol},
		{otherReason, nil},
	}
}

const otherReason = "other"

func labelOf(reason error) string {
	for _, r := range leaveReasons() {
		if errors.Is(reason, r.cause) {
			return r.label
		}
	}
	return otherReason
}

// metric takes labels as pairs of a name and a value.
func metric(kind prometheus.ValueType, name, help string, value float64, labels ...string) prometheus.Metric {
	var names, values []string
	for pair := range slices.Chunk(labels, 2) {
		names, values = append(names, pair[0]), append(values, pair[1])
	}
	return prometheus.MustNewConstMetric(prometheus.NewDesc("tickwire_"+name, help, names, nil), kind, value, values...)
}

func up(value float64) prometheus.Metric {
	return metric(prometheus.GaugeValue, "up", "1 if the server ran a tick during the scrape.", value)
}

func (s *snapshot) report(emit func(prometheus.Metric)) {
	gauge := func(name, help string, value int) { emit(metric(prometheus.GaugeValue, name, help, float64(value))) }
	counter := func(name, help string, value uint64, labels ...string) {
		emit(metric(prometheus.CounterValue, name+"_total", help, float64(value), labels...))
	}
	bothWays := func(name, help string, out, in uint64, labels ...string) {
		counter(name, help, out, append([]string{"direction", "out"}, labels...)...)
		counter(name, help, in, append([]string{"direction", "in"}, labels...)...)
	}

	emit(up(1))
	gauge("tick_rate", "The ticks that there should be in a second.", s.tickRate)
	gauge("sessions", "Connected clients.", s.Sessions)
	gauge("away_sessions", "Sessions that are kept for a client that has fallen silent.", s.Away)
	gauge("joining_sessions", "Sessions that wait for their first view.", s.Joining)
	gauge("update_interval_ticks", "The ticks between a client's updates, at the least. It is above 1 under overload.", s.UpdateInterval)
	gauge("draining", "1 if the server refuses new sessions, and waits for the rest to leave.", s.draining)
	gauge("entities", "Entities in the world.", s.Entities)
	gauge("owed_entities", "Entities that wait to be sent, summed over the clients.", s.owed)
	gauge("backlog_bytes", "Reliable bytes that wait to be sent, summed over the clients.", s.backlog)

	counter("ticks", "Ticks that have run.", s.Ticks)
	counter("overloaded_ticks", "Ticks on which clients were served in turn.", s.OverloadedTicks)
	counter("joins", "Sessions that have begun.", s.Joins)
	counter("resumes", "Times that a session has returned from being away.", s.Resumes)
	for _, r := range leaveReasons() {
		counter("leaves", "Sessions that have ended.", s.leaves[r.label], "reason", r.label)
	}
	bothWays("bytes", "UDP payload of the sessions.", s.bytesSent, s.bytesReceived)
	bothWays("packets", "Packets of the sessions.", s.packetsSent, s.packetsReceived)
	counter("lost_packets", "Packets from clients that were lost or overtaken.", s.packetsLost)
	counter("resends", "Reliable blocks that were sent again.", s.resends)
	for reason, count := range s.drops {
		counter("dropped_datagrams", "Datagrams that the transport ignored.", count, "reason", reason)
	}

	counter("state_bytes", "Bytes of state packets.", s.stateBytes)
	counter("state_packets", "State packets that were sent.", s.statePackets)
	counter("state_lost_packets", "State packets that were not acknowledged, and had to be repaired.", s.statePacketsLost)
	counter("choked_updates", "Updates that a client's rate, or its silence, held back.", s.choked)
	counter("resyncs", "Times that a client was sent its view afresh.", s.resyncs)

	for name, t := range s.events {
		bothWays("events", "Network events, once for each recipient.", t.Sent, t.Received, "type", name)
		bothWays("event_bytes", "Bytes of network events.", t.SentBytes, t.ReceivedBytes, "type", name)
	}
	counter("dropped_events", "Clients' events that were refused without ending the session.", s.DroppedEvents)

	slices.Sort(s.roundTrips)
	for label, percent := range map[string]int{"50": 50, "99": 99, "100": 100} {
		var seconds float64
		if n := len(s.roundTrips); n > 0 {
			seconds = s.roundTrips[(n*percent+99)/100-1]
		}
		emit(metric(prometheus.GaugeValue, "round_trip_seconds", "Percentiles of the connected clients' round trips.", seconds, "percentile", label))
	}
}
