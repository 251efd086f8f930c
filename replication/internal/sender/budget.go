package sender

import "math"

// A budget is a client's byte rate and update rate, as a token bucket.
type budget struct {
	perTick  float64 // infinite if there is no limit
	interval float64 // ticks between updates
	credit   float64 // may be negative, by less than a packet
	charged  float64 // bytes that others sent, and that have yet to come out of the credit
	waited   float64 // ticks towards the next update
}

const (
	// maxChargedShare is the most of the rate that others may take, so that state never stops.
	maxChargedShare = 0.75
	// maxChargedTicks bounds what they carry over, in ticks' worth. The rest is forgotten.
	maxChargedTicks = 64
	// minUpdateBytes is the least that is worth a packet, past its header. A very low rate saves up for it.
	minUpdateBytes = 32
)

func (b *budget) setRate(bytesPerTick, ticksPerUpdate float64) {
	b.perTick, b.interval = math.Inf(1), 1
	if bytesPerTick > 0 {
		b.perTick = bytesPerTick
	}
	if ticksPerUpdate > 1 {
		b.interval = ticksPerUpdate
	}
}

// charge counts bytes that were sent beside the state.
func (b *budget) charge(bytes int) {
	b.charged = min(b.charged+float64(bytes), maxChargedTicks*b.perTick)
}

// spend counts bytes of state.
func (b *budget) spend(bytes int) { b.credit -= float64(bytes) }

// startTick returns the bytes that may be sent on this tick. They are zero if no update is due,
// or if one is due and the rate chokes it. PacketCost is the cost of an empty packet.
func (b *budget) startTick(packetCost int) (bytes int, choked bool) {
	least := float64(packetCost + minUpdateBytes)
	taken := min(b.charged, maxChargedShare*b.perTick)
	b.charged -= taken
	b.credit = min(b.credit+b.perTick-taken, max(b.perTick*math.Ceil(b.interval), least), math.MaxInt32)
	b.waited++
	switch {
	case b.waited < b.interval:
		return 0, false
	case b.credit < least:
		b.waited = b.interval
		return 0, true
	}
	b.waited = min(b.waited-b.interval, b.interval-1)
	return int(b.credit), false
}
