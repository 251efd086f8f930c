package guard

import (
	"maps"
	"net/netip"
	"time"
)

// A source that fails maxFailures times, each within failureWindow of the last, is locked out for lockTime.
const (
	maxFailures   = 5
	failureWindow = 30 * time.Second
	lockTime      = 10 * time.Minute

	maxOffenders = 4096
)

// Lockout stops password guessers. The zero value is ready.
type Lockout struct {
	offenders map[netip.Prefix]offender
	swept     time.Time
}

type offender struct {
	failures int
	until    time.Time
}

// Locked reports whether ip may not try now. While the table is full of
// guessers everyone is locked out, since another's failures could not be counted.
func (l *Lockout) Locked(now time.Time, ip netip.Addr) bool {
	if now.Sub(l.swept) >= time.Second {
		l.swept = now
		maps.DeleteFunc(l.offenders, func(_ netip.Prefix, s offender) bool { return now.After(s.until) })
	}
	s, known := l.offenders[Source(ip)]
	return s.failures >= maxFailures || !known && len(l.offenders) >= maxOffenders
}

// Fail records a wrong password from an address that was not locked.
func (l *Lockout) Fail(now time.Time, ip netip.Addr) {
	if l.offenders == nil {
		l.offenders = make(map[netip.Prefix]offender)
	}
	s := l.offenders[Source(ip)]
	s.failures++
	s.until = now.Add(failureWindow)
	if s.failures >= maxFailures {
		s.until = now.Add(lockTime)
	}
	l.offenders[Source(ip)] = s
}
