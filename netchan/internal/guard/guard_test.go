package guard

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestChallengesBelongToAnAddressAndExpire(t *testing.T) {
	challenges := NewChallenges([]byte("secret"))
	ip := netip.MustParseAddr("192.0.2.1")
	for second := range int64(100) {
		now := time.Unix(second, 0)
		challenge := challenges.Issue(now, ip)
		require.True(t, challenge > 0 && challenge < 1<<31)
		require.True(t, challenges.Valid(now.Add(ChallengePeriod), ip, challenge))
		require.False(t, challenges.Valid(now.Add(2*ChallengePeriod), ip, challenge))
		require.False(t, challenges.Valid(now, ip.Next(), challenge))
		require.False(t, NewChallenges([]byte("other")).Valid(now, ip, challenge))
	}
}

func TestLimiterKeepsNeighboursApart(t *testing.T) {
	for _, stride := range []int{1, 1 << 8, 1 << 16} {
		limiter := NewLimiter(1, 1_000_000, 42)
		allowed := 0
		for i := range 200 {
			n := i * stride
			ip := netip.AddrFrom4([4]byte{10, byte(n >> 16), byte(n >> 8), byte(n)})
			for range 10 {
				if limiter.Allow(time.Unix(1, 0), ip) {
					allowed++
				}
			}
		}
		require.InDelta(t, 760, allowed, 40, "4 each, less the few that share a bucket")
	}
}

func TestLockoutIsBoundedAndForgets(t *testing.T) {
	var lockout Lockout
	now, ip := time.Unix(1, 0), netip.MustParseAddr("10.0.0.0")
	for range maxOffenders {
		require.False(t, lockout.Locked(now, ip))
		lockout.Fail(now, ip)
		ip = ip.Next()
	}
	require.True(t, lockout.Locked(now, ip))
	require.False(t, lockout.Locked(now.Add(failureWindow+time.Second), ip))
	require.Empty(t, lockout.offenders)
}
