package nat_test

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

func addr(text string) netip.AddrPort { return netip.MustParseAddrPort(text) }

// outbox keeps what is sent, and sends nothing.
type outbox []socket.Packet

func (o *outbox) Send(_ time.Time, packets []socket.Packet) error {
	for _, packet := range packets {
		*o = append(*o, socket.Packet{Addr: packet.Addr, Data: slices.Clone(packet.Data)})
	}
	return nil
}

func (o *outbox) take() []socket.Packet {
	packets := *o
	*o = nil
	return packets
}

type end struct {
	nat.Puncher
	addr netip.AddrPort
}

// tick delivers what an end sends to its peer, if it has one, and returns how much it sent.
func (e *end) tick(now time.Time, peer *end) int {
	var out outbox
	e.Tick(now, &out)
	for _, packet := range out {
		if peer != nil && packet.Addr == peer.addr {
			peer.Handle(now, socket.Packet{Addr: e.addr, Data: packet.Data})
		}
	}
	return len(out)
}

func TestPunchLearnsTheOtherEndsAddressAndKeepsThePath(t *testing.T) {
	a, b := &end{addr: addr("198.51.100.1:1")}, &end{addr: addr("198.51.100.2:2")}
	a.KeepAlive, b.KeepAlive = true, true
	now, token := time.Unix(1, 0), nat.Token{1}
	require.NoError(t, a.Start(now, token, addr("198.51.100.2:9"), netip.AddrPort{}))
	require.NoError(t, b.Start(now, token, a.addr))
	sent := 0
	for range 1200 {
		now = now.Add(100 * time.Millisecond)
		sent += a.tick(now, b) + b.tick(now, a)
	}
	path, _ := a.Path(token)
	require.Equal(t, b.addr, path)
	path, _ = b.Path(token)
	require.Equal(t, a.addr, path)
	require.InDelta(t, 4*12, sent, 8, "a ping and a pong each way, every 10 s")

	a.tick(now.Add(time.Minute), nil)
	_, alive := a.Path(token)
	require.False(t, alive)
}

func TestPunchNeedsTheSameTokenAndGivesUp(t *testing.T) {
	a, b := &end{addr: addr("198.51.100.1:1")}, &end{addr: addr("198.51.100.2:2")}
	now := time.Unix(1, 0)
	require.NoError(t, b.Start(now, nat.Token{2}))
	sent := 0
	for i := range 100 {
		if i < 10 {
			require.NoError(t, a.Start(now, nat.Token{1}, b.addr), "a repeat does not extend it")
		}
		sent += a.tick(now, b)
		require.Zero(t, b.tick(now, a))
		now = now.Add(100 * time.Millisecond)
	}
	require.Equal(t, 50, sent)
	_, alive := a.Path(nat.Token{1})
	require.False(t, alive)
}

func TestAnAddressThatOnlyAProbeNamedIsSentLittle(t *testing.T) {
	a, b := &end{addr: addr("198.51.100.1:1")}, &end{addr: addr("203.0.113.9:9")}
	now, token := time.Unix(1, 0), nat.Token{1}
	require.NoError(t, a.Start(now, token, addr("198.51.100.2:2")))
	require.NoError(t, b.Start(now, token, a.addr))
	require.Equal(t, 1, b.tick(now, a))
	var out outbox
	for range 100 {
		a.Tick(now, &out)
		now = now.Add(100 * time.Millisecond)
	}
	toB := slices.DeleteFunc(out, func(packet socket.Packet) bool { return packet.Addr != b.addr })
	require.Len(t, toB, 4, "an answer and three probes")
}

const ping, pong = 1, 2

// probe is what someone can make who knows the token, and has seen no ping.
func probe(kind byte, token nat.Token) []byte {
	return slices.Concat([]byte("\xff\xff\xff\xfftwnat\x01"), []byte{kind}, token[:], make([]byte, 8))
}

func TestAPongMustAnswerThePingToItsAddress(t *testing.T) {
	p := nat.Puncher{KeepAlive: true}
	now, token, member, other := time.Unix(1, 0), nat.Token{1}, addr("198.51.100.2:2"), addr("203.0.113.9:9")
	require.NoError(t, p.Start(now, token, member))
	var out outbox
	p.Tick(now, &out)
	echoed := out.take()[0].Data
	echoed[len("\xff\xff\xff\xfftwnat\x01")] = pong

	for _, data := range [][]byte{probe(ping, token), probe(pong, token), echoed} {
		require.True(t, p.Handle(now, socket.Packet{Addr: other, Data: data}))
	}
	path, _ := p.Path(token)
	require.Zero(t, path)
	for range 600 {
		p.Tick(now, &out)
		now = now.Add(100 * time.Millisecond)
	}
	toOther := slices.DeleteFunc(out, func(packet socket.Packet) bool { return packet.Addr != other })
	require.Len(t, toOther, 4, "an answer and three probes")
}

func TestPunchLimit(t *testing.T) {
	var p nat.Puncher
	now := time.Unix(1, 0)
	for i := range nat.MaxAttempts {
		require.NoError(t, p.Start(now, nat.Token{byte(i), byte(i >> 8)}))
	}
	require.ErrorIs(t, p.Start(now, nat.Token{2: 1}), nat.ErrBusy)
	p.Tick(now.Add(nat.PunchTimeout), new(outbox))
	require.NoError(t, p.Start(now, nat.Token{2: 1}))
}

func FuzzPuncher(f *testing.F) {
	token := nat.Token{1}
	f.Add(probe(ping, token))
	f.Add(probe(pong, token))
	f.Fuzz(func(t *testing.T, data []byte) {
		var p nat.Puncher
		var out outbox
		now := time.Unix(1, 0)
		require.NoError(t, p.Start(now, token))
		p.Handle(now, socket.Packet{Addr: addr("198.51.100.2:2"), Data: data})
		p.Tick(now, &out)
		for _, packet := range out {
			require.Len(t, packet.Data, len(data))
		}
		path, _ := p.Path(token)
		require.Zero(t, path, "one packet from an address that was never probed opens no path")
	})
}

func TestBroadcast(t *testing.T) {
	for subnet, want := range map[string]string{
		"192.168.1.11/24": "192.168.1.255", "10.1.2.3/12": "10.15.255.255", "10.0.0.1/30": "10.0.0.3",
		"10.0.0.1/31": "invalid IP", "2001:db8::1/16": "invalid IP",
	} {
		got, ok := nat.Broadcast(netip.MustParsePrefix(subnet))
		require.Equal(t, want, got.String())
		require.Equal(t, got.IsValid(), ok)
	}
}
