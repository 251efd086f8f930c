package congestion

import (
	"time"

	"github.com/tickwire/tickwire/internal/prefetch"
	"github.com/tickwire/tickwire/netchan/internal/fifo"
)

const (
	// maxBursts bounds the ticks whose packets are remembered until they are acknowledged: four seconds at 128 Hz.
	maxBursts = 512
	// keptBursts is the most room that is held on to once all are acknowledged.
	keptBursts = 64
)

// A burst is the packets that left at one moment.
type burst struct {
	sentAt        time.Duration
	first, count  uint32 // sequence numbers
	before, bytes uint32 // the bytes sent before it, which wrap, and its own
	acked         mark   // the newest packet that was acknowledged when it left
}

// A mark is a place in the run of packets.
type mark struct {
	sentAt        time.Duration
	sequence      uint32
	bytes, missed uint32 // the bytes sent and the packets missed up to and including that packet; they wrap
}

// A sample is what one acknowledgement tells of the path.
type sample struct {
	sentAt, rtt time.Duration
	// flight is the bytes that were in flight once the packet had left, and interval the time that they took to pass.
	flight   int
	interval time.Duration
	split    bool    // only a part of the packet's burst had arrived
	arrived  float64 // the share of those packets that was not lost
}

// rate returns the bytes a second that left the path, whether they arrived or were lost on it.
func (s sample) rate() float64 { return float64(s.flight) / seconds(s.interval) }

func seconds(d time.Duration) float64 { return float64(d) / float64(time.Second) }

// A sampler measures the round trip and the delivery rate from the highest sequence number that each packet acknowledges.
type sampler struct {
	bursts fifo.Queue[burst]
	sent   uint32 // bytes; it wraps
	missed uint32 // packets, as the other end reports; it wraps
	acked  mark
}

func (s *sampler) inFlight() int { return int(min(s.sent-s.acked.bytes, 1<<30)) }

// Prefetch starts to load what OnSent and OnAck will read.
func (s *sampler) Prefetch() { prefetch.Slice(s.bursts.Items()[:min(s.bursts.Len(), keptBursts)]) }

// OnSent notes a packet. Sequence numbers count up by one.
func (s *sampler) OnSent(now time.Duration, sequence uint32, size int) {
	bursts := s.bursts.Items()
	if n := len(bursts); n > 0 && bursts[n-1].sentAt == now {
		bursts[n-1].count++
		bursts[n-1].bytes += uint32(size)
	} else {
		if n == maxBursts {
			s.bursts.Drop(1)
		}
		s.bursts.Push(burst{sentAt: now, first: sequence, count: 1, before: s.sent, bytes: uint32(size), acked: s.acked})
	}
	s.sent += uint32(size)
}

// onAck takes a sequence number that is higher than any before. It reports false if that packet is forgotten.
func (s *sampler) onAck(now time.Duration, sequence uint32) (sample, bool) {
	bursts := s.bursts.Items()
	if len(bursts) == 0 || sequence < bursts[0].first {
		return sample{}, false
	}
	i := 0
	for i+1 < len(bursts) && bursts[i+1].first <= sequence {
		i++
	}
	b := bursts[i]
	// The packets of a burst are taken to be of one size.
	passed := sequence - b.first + 1
	if passed >= b.count {
		s.acked = mark{b.sentAt, sequence, b.before + b.bytes, s.missed}
		i++
	} else {
		s.acked = mark{b.sentAt, sequence, b.before + uint32(uint64(b.bytes)*uint64(passed)/uint64(b.count)), s.missed}
	}
	s.bursts.Drop(i)
	s.bursts.Release(keptBursts)
	// Acknowledgements that bunch up must not show a higher rate than the packets were sent at.
	rtt := now - b.sentAt
	interval := max(rtt, b.sentAt-b.acked.sentAt, time.Microsecond)
	loss := float64(int32(s.missed-b.acked.missed)) / float64(sequence-b.acked.sequence)
	return sample{b.sentAt, rtt, int(min(s.acked.bytes-b.acked.bytes, 1<<30)), interval, passed < b.count, 1 - min(max(loss, 0), 1)}, true
}
