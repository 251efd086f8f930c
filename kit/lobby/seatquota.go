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
	// repaid is when each address has its whole quota again.
	repaid map[string]time.Time
}

func newSeatQuota(seats int) seatQuota {
	return seatQuota{quotaPeriod / seatCost / time.Duration(seats), map[string]time.Time{}}
}

// allows reports whether an address has anything left. Its last request may overdraw the quota.
func (q seatQuota) allows(now time.Time, ip netip.Addr) bool {
	return q.repaid[source(ip)].Sub(now) < quotaPeriod
}

// charge takes a cost from an address, or gives back a negative one.
func (q seatQuota) charge(now time.Time, ip netip.Addr, cost int) {
	if !ip.IsLoopback() {
		debt := max(q.repaid[source(ip)].Sub(now), 0)
		q.repaid[source(ip)] = now.Add(debt + time.Duration(cost)*q.unit)
	}
}

func (q seatQuota) expire(now time.Time) {
	maps.DeleteFunc(q.repaid, func(_ string, repaid time.Time) bool { return repaid.Before(now) })
}
