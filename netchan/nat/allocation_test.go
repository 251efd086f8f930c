package nat_test

import (
	"net"
	"net/netip"
	"testing"
	"time"

	"github.com/pion/stun/v4"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

// script plays a TURN server by hand. Package kit/lobby tests against real ones.
type script struct {
	*nat.Allocation
	t            testing.TB
	out          outbox
	now          time.Time
	server, peer netip.AddrPort
	integrity    stun.MessageIntegrity
}

func newScript(t testing.TB) *script {
	s := &script{t: t, now: time.Unix(1, 0), server: addr("198.51.100.10:3478"), peer: addr("198.51.100.1:7")}
	s.integrity = stun.NewLongTermIntegrity("user", "realm", "password")
	s.Allocation = nat.NewAllocation(&s.out, nat.Credentials{Server: s.server, Username: "user", Password: "password"}, s.peer.Addr())
	return s
}

type xored struct {
	kind stun.AttrType
	addr netip.AddrPort
}

func (x xored) AddTo(m *stun.Message) error {
	return stun.XORMappedAddress{IP: net.IP(x.addr.Addr().AsSlice()), Port: int(x.addr.Port())}.AddToAs(m, x.kind)
}

func (s *script) request(method stun.Method) *stun.Message {
	s.Tick(s.now)
	sent := s.out.take()
	require.Len(s.t, sent, 1)
	request := new(stun.Message)
	require.NoError(s.t, stun.Decode(sent[0].Data, request))
	require.Equal(s.t, stun.NewType(method, stun.ClassRequest), request.Type)
	return request
}

func (s *script) answer(method stun.Method, class stun.MessageClass, attributes ...stun.Setter) {
	head := []stun.Setter{s.request(method), stun.NewType(method, class)}
	s.Handle(s.now, socket.Packet{Addr: s.server, Data: stun.MustBuild(append(head, attributes...)...).Raw})
}

func (s *script) challenge(method stun.Method, code stun.ErrorCode) {
	s.answer(method, stun.ClassErrorResponse, code, stun.NewRealm("realm"), stun.NewNonce("nonce"))
}

func (s *script) grant(method stun.Method) {
	s.answer(method, stun.ClassSuccessResponse, xored{stun.AttrXORRelayedAddress, addr("198.51.100.10:50000")}, s.integrity)
}

func (s *script) establish() {
	s.challenge(stun.MethodAllocate, stun.CodeUnauthorized)
	s.grant(stun.MethodAllocate)
	require.Zero(s.t, s.Addr(), "the peer may not send yet")
	s.grant(stun.MethodCreatePermission)
	require.NoError(s.t, s.Send(s.now, []socket.Packet{{Addr: s.peer, Data: []byte("first")}}))
	require.True(s.t, stun.IsMessage(s.out.take()[0].Data))
	require.False(s.t, s.Bound())
	s.grant(stun.MethodChannelBind)
	require.True(s.t, s.Bound())
}

func TestAllocationUsesAChannelAndRenewsItsLeases(t *testing.T) {
	s := newScript(t)
	s.establish()
	require.Equal(t, addr("198.51.100.10:50000"), s.Addr())
	require.NoError(t, s.Send(s.now, []socket.Packet{{Addr: s.peer, Data: []byte("hi")}}))
	require.Equal(t, []socket.Packet{{Addr: s.server, Data: []byte("\x40\x00\x00\x02hi")}}, s.out.take())
	inner, ok := s.Handle(s.now, socket.Packet{Addr: s.server, Data: []byte("\x40\x00\x00\x02hi\x00\x00")})
	require.True(t, ok)
	require.Equal(t, socket.Packet{Addr: s.peer, Data: []byte("hi")}, inner)
	_, ok = s.Handle(s.now, socket.Packet{Addr: s.peer, Data: []byte("\x40\x00\x00\x02hi")})
	require.False(t, ok, "it is not from the server")

	for range 5 {
		s.now = s.now.Add(time.Minute)
		s.challenge(stun.MethodCreatePermission, stun.CodeStaleNonce)
		s.grant(stun.MethodCreatePermission)
		s.grant(stun.MethodRefresh)
		s.grant(stun.MethodChannelBind)
	}
	s.now = s.now.Add(time.Minute)
	s.request(stun.MethodCreatePermission)
	s.Tick(s.now.Add(3 * time.Minute))
	require.NoError(t, s.Err())
	s.Tick(s.now.Add(5 * time.Minute))
	require.ErrorIs(t, s.Err(), nat.ErrRelaySilent)
}

func TestAllocationIgnoresAnAnswerWithoutThePassword(t *testing.T) {
	s := newScript(t)
	s.challenge(stun.MethodAllocate, stun.CodeUnauthorized)
	s.integrity = stun.NewLongTermIntegrity("user", "realm", "guess")
	s.grant(stun.MethodAllocate)
	s.now = s.now.Add(time.Second)
	s.request(stun.MethodAllocate)
}

func TestAllocationGivesUpOnEndlessChallenges(t *testing.T) {
	s := newScript(t)
	for range 4 {
		s.challenge(stun.MethodAllocate, stun.CodeUnauthorized)
	}
	require.ErrorIs(t, s.Err(), nat.ErrRelayRefused)
	require.ErrorContains(t, s.Err(), "401 wrong or expired credentials")
}

func FuzzAllocation(f *testing.F) {
	peer := xored{stun.AttrXORPeerAddress, addr("198.51.100.1:7")}
	f.Add([]byte("\x40\x00\x00\x02hi"), true)
	f.Add(stun.MustBuild(stun.NewType(stun.MethodData, stun.ClassIndication), peer, stun.RawAttribute{Type: stun.AttrData, Value: []byte("hi")}).Raw, true)
	f.Add(stun.MustBuild(stun.NewType(stun.MethodAllocate, stun.ClassErrorResponse), stun.CodeUnauthorized, stun.NewNonce("n"), stun.NewRealm("r")).Raw, false)
	f.Add(stun.MustBuild(stun.NewType(stun.MethodAllocate, stun.ClassSuccessResponse), xored{stun.AttrXORRelayedAddress, peer.addr}).Raw, false)
	f.Fuzz(func(t *testing.T, data []byte, established bool) {
		s := newScript(t)
		if established {
			s.establish()
		} else {
			id := s.request(stun.MethodAllocate).TransactionID
			if len(data) >= 20 {
				data = append(append(data[:8:8], id[:]...), data[20:]...)
			}
		}
		if inner, ok := s.Handle(s.now, socket.Packet{Addr: s.server, Data: data}); ok {
			require.Equal(t, s.peer.Addr(), inner.Addr.Addr())
			require.Less(t, len(inner.Data), len(data))
		}
		s.Tick(s.now)
		require.LessOrEqual(t, len(s.out), 1)
	})
}
