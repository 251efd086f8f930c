package congestion

const (
	// lossPackets is about how many of the latest packets the loss is measured over.
	lossPackets = 128
	// lossTolerance is the share of packets, beyond the path's usual loss, that may be lost without effect.
	lossTolerance = 0.1
	// lossWeight is how much each further share takes off the delivery rate.
	lossWeight = 3
	// minDelivered bounds that effect.
	minDelivered = 0.5
)

// A lossMeter finds a bottleneck that drops packets without queueing them, such as a policer.
// Its loss comes with the load, where random loss is there at any rate.
type lossMeter struct {
	packets, missed float64 // both fade
	usual           float64 // the share that is lost under a light load
}

func (m *lossMeter) add(packets, missed int) {
	m.packets += float64(packets)
	m.missed = min(max(m.missed+float64(missed), 0), m.packets)
	if m.packets > 2*lossPackets {
		m.packets, m.missed = lossPackets, m.missed*lossPackets/m.packets
	}
	if m.missed < 1e-3 {
		m.missed = 0 // or it would decay into slow subnormal numbers
	}
}

// deliveredShare returns the part of the rate that counts as delivered. While the path is not loaded, it learns the usual loss.
func (m *lossMeter) deliveredShare(loaded bool) float64 {
	loss := m.missed / max(m.packets, lossPackets/2)
	if !loaded {
		m.usual = loss
		return 1
	}
	return max(1-lossWeight*max(loss-m.usual-lossTolerance, 0), minDelivered)
}
