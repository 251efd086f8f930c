package lobby

import (
	"maps"
	"net/netip"
	"time"
)

const (
	defaultSeatsPerAddress = 64
	// quotaPeriod is the time in which an address earns back its whole quota.
	quotaPeriod = 30 * time.Second

	// What a request to a host costs, in quarters of a seat. The question itself is paid for even if it is refused.
	questionCost = 1
	seatCost     = 4
	roomCost     = 8 * seatCost
)

// seatQuota bounds the seats that one address can hold without coming, and the
// rooms that it can have made. It is a token bucket that can give tokens back.
type seatQuota struct {
	// unit is the time in which an address earns a cost of 1.
	unit time.Duration
	// refilled is when each address has its whole quota again.
	refilled map[string]time.Time
}

func newSeatQuota(seats int) seatQuota {
	return seatQuota{quotaPeriod / seatCost / time.Duration(seats), map[string]time.Time{}}
}

// allows reports whether an address has anything left. Its last request may overdraw the quota.
func (q seatQuota) allows(now time.Time, ip netip.Addr) bool {
	return q.refilled[source(ip)].Sub(now) < quotaPeriod
}

// charge takes a cost from an address, or gives back a negative one.
func (q seatQuota) charge(now time.Time, ip netip.Addr, cost int) {
	if !ip.IsLoopback() {
		used := max(q.refilled[source(ip)].Sub(now), 0)
		q.refilled[source(ip)] = now.Add(used + time.Duration(cost)*q.unit)
	}
}

func (q seatQuota) expire(now time.Time) {
	maps.DeleteFunc(q.refilled, func(_ string, refilled time.Time) bool { return refilled.Before(now) })
}
