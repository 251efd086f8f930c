package pktinfo

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func sentTo(local netip.Addr) []byte {
	return unix.PktInfo4(&unix.Inet4Pktinfo{Spec_dst: local.As4(), Addr: local.As4()})
}

func remote(port int) netip.AddrPort {
	return netip.AddrPortFrom(netip.MustParseAddr("198.51.100.1"), uint16(port))
}

func TestSendersAreForgottenByNumberAndByAge(t *testing.T) {
	const limit = 10
	local := netip.MustParseAddr("192.0.2.1")
	s := &Sources{limit: limit, newer: map[netip.AddrPort]*source{}}
	now := time.Unix(1000, 0)
	s.Age(now)
	for port := range 100 * limit {
		s.Learn(remote(port), sentTo(local))
		require.Equal(t, controlFor(local), s.Control(remote(max(port-limit, 0))))
		require.LessOrEqual(t, len(s.newer)+len(s.older), 2*limit)
	}

	s.Age(now.Add(generationTime))
	s.Learn(remote(1), sentTo(local))
	require.NotNil(t, s.Control(remote(100*limit-1)))
	s.Age(now.Add(2 * generationTime))
	require.Nil(t, s.Control(remote(100*limit-1)))
	require.NotNil(t, s.Control(remote(1)))
}
