package channel

import (
	"math"
	"time"
)

const (
	// sendHistory is how many moments of sending are kept to time acknowledgements: two seconds at 30 Hz.
	sendHistory = 64
	// lossWeight is the weight of the past in the running loss, per packet.
	lossWeight = 63.0 / 64
)

// Meter charges the rate and measures the link.
type Meter struct {
	Rate int // bytes per second

	PacketsSent, PacketsReceived, PacketsLost, Resends uint64
	BytesSent, BytesReceived                           uint64
	LastSent, LastHeard                                time.Time
	RTT                                                time.Duration
	Loss                                               float64 // recent share of incoming packets, 0 to 1

	clearTime time.Time
	history   [sendHistory]sendMoment
	moments   uint
}

// sendMoment says that the packets from firstSequence on left together.
type sendMoment struct {
	firstSequence uint32
	micros        uint32 // wraps; only differences are used
}

func (m *Meter) sent(now time.Time, sequence uint32, length int) {
	if m.moments == 0 || !now.Equal(m.LastSent) {
		m.history[m.moments%sendHistory] = sendMoment{sequence, uint32(now.UnixMicro())}
		m.moments++
	}
	if m.clearTime.Before(now) {
		m.clearTime = now
	}
	m.clearTime = m.clearTime.Add(time.Duration(length+UDPOverhead) * time.Second / time.Duration(m.Rate))
	m.countSent(now, length)
}

func (m *Meter) countSent(now time.Time, length int) {
	m.LastSent = now
	m.PacketsSent++
	m.BytesSent += uint64(length)
}

func (m *Meter) received(now time.Time, gap uint32, length int) {
	if gap > 0 {
		m.Loss = 1 - (1-m.Loss)*math.Pow(lossWeight, float64(gap))
		m.PacketsLost += uint64(gap)
	}
	m.Loss *= lossWeight
	if m.Loss < 1e-6 {
		m.Loss = 0 // or it would decay into slow subnormal numbers
	}
	m.LastHeard = now
	m.PacketsReceived++
	m.BytesReceived += uint64(length)
}

func (m *Meter) addRTT(sample time.Duration) {
	if m.RTT == 0 {
		m.RTT = sample
	}
	m.RTT += (sample - m.RTT) / 8
}

func (m *Meter) acknowledged(now time.Time, sequence uint32) {
	for age := range min(m.moments, sendHistory) {
		moment := m.history[(m.moments-1-age)%sendHistory]
		if moment.firstSequence > sequence {
			continue
		}
		m.addRTT(time.Duration(max(0, int32(uint32(now.UnixMicro())-moment.micros))) * time.Microsecond)
		return
	}
}
