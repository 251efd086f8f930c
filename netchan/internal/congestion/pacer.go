package congestion

import "time"

// ReliableShare is the part of the rate that reliable data is sure of. Unreliable data is sure of the rest.
const ReliableShare = 0.25

// A Class is a kind of traffic that has a share of the rate.
type Class uint8

// The classes.
const (
	Unreliable Class = iota
	Reliable
)

// A Pacer is a token bucket that two classes share. Each may always use its own share, and also what the other
// leaves. A packet may overdraw the bucket, and credit that a tick leaves unused is lost.
type Pacer struct {
	credit float64
	shares [2]float64
}

// Refill starts a tick, which comes some time after the last.
func (p *Pacer) Refill(rate float64, elapsed time.Duration) {
	bytes := rate * seconds(elapsed)
	p.credit = min(p.credit, 0) + bytes
	p.shares[Unreliable] = min(p.shares[Unreliable], 0) + bytes*(1-ReliableShare)
	p.shares[Reliable] = min(p.shares[Reliable], 0) + bytes*ReliableShare
}

// Allows reports whether a class may send a packet now.
func (p *Pacer) Allows(class Class) bool { return p.credit >= 0 || p.shares[class] > 0 }

// Charge counts bytes that were sent. Those that the other class had left unused don't count against the share.
func (p *Pacer) Charge(class Class, bytes int) {
	p.credit -= float64(bytes)
	p.shares[class] = max(p.shares[class]-float64(bytes), min(p.credit, p.shares[class], 0))
}

// Overdraft returns the bytes by which the bucket is overdrawn.
func (p *Pacer) Overdraft() float64 { return max(-p.credit, 0) }
