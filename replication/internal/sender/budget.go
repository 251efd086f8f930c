package sender

import "math"

// A budget is a client's byte rate, as a token bucket.
type budget struct {
	perTick float64 // infinite if there is no limit
	credit  float64 // may be negative, by less than a packet
	charged float64 // bytes that others sent, and that have yet to come out of the credit
}

const (
	// maxChargedShare is the most of the rate that others may take, so that state never stops.
	maxChargedShare = 0.75
	// maxChargedTicks bounds what they carry over, in ticks' worth. The rest is forgotten.
	maxChargedTicks = 64
	// minUpdateBytes is the least that is worth a packet, past its header. A very low rate saves up for it.
	minUpdateBytes = 32
)

func (b *budget) setRate(bytesPerTick float64) {
	b.perTick = math.Inf(1)
	if bytesPerTick > 0 {
		b.perTick = bytesPerTick
	}
}

// charge counts bytes that were sent beside the state.
func (b *budget) charge(bytes int) {
	b.charged = min(b.charged+float64(bytes), maxChargedTicks*b.perTick)
}

// spend counts bytes of state.
func (b *budget) spend(bytes int) { b.credit -= float64(bytes) }

// save adds a tick's worth to the credit, which holds up to that of so many ticks. PacketCost is the cost of an empty packet.
func (b *budget) save(packetCost int, ticks float64) {
	taken := min(b.charged, maxChargedShare*b.perTick)
	b.charged -= taken
	b.credit = min(b.credit+b.perTick-taken, max(b.perTick*ticks, float64(packetCost+minUpdateBytes)), math.MaxInt32)
}

// available returns the bytes that an update may take. They are zero if the rate chokes it.
func (b *budget) available(packetCost int) int {
	if b.credit < float64(packetCost+minUpdateBytes) {
		return 0
	}
	return int(b.credit)
}
