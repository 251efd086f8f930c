package netchan_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

func longestHello(classic bool) int {
	if classic {
		return netchan.MaxClassicHello
	}
	return netchan.MaxHello
}

// ticketPart returns a connect that carries one part of a sealed ticket.
func ticketPart(challenge string, index, count byte, piece string) []byte {
	return fmt.Appendf(nil, "%sconnect 48 %s \"%s\" \"\\name\\sealed\"\nTWS2%s%s", marker, challenge, relayProtInfo, []byte{index, count}, piece)
}

func TestAHelloOfAnySizeArrivesWholeAndSecret(t *testing.T) {
	w := newWorldAt(t, serverIPv6, 1, netchan.ServerConfig{})
	sizes := []int{netchan.MaxHello}
	for size := 900; size < 930; size++ { // around the end of the first part
		sizes = append(sizes, size)
	}
	for i, size := range sizes {
		hello := w.bytes(size)
		p := w.dialFrom(clientIPv6, netchan.ClientConfig{Hello: hello})
		w.await(p)
		require.Equal(t, hello, w.of(netchan.EventRequest)[i].Request.Hello)
		require.LessOrEqual(t, p.tap.longest(), relayedIPv6)
		require.False(t, bytes.Contains(slices.Concat(p.tap.sent...), hello[size-16:]))
	}
}

func TestTheLongestHelloSurvivesBadLinks(t *testing.T) {
	links := map[string]struct {
		link.Conditions
		limit time.Duration
	}{
		"5% loss":     {link.Conditions{Lag: 100 * time.Millisecond, Loss: 5}, 2500 * time.Millisecond},
		"terrible":    {terrible(), 10 * time.Second},
		"narrow line": {link.Conditions{Bandwidth: 8000}, 5 * time.Second},
	}
	for name, bad := range links {
		var times []time.Duration
		for seed := range byte(40) {
			w := newWorld(t, seed, netchan.ServerConfig{})
			hello := w.bytes(netchan.MaxHello)
			p := w.dial(netchan.ClientConfig{Hello: hello})
			p.setLink(t, bad.Conditions)
			times = append(times, w.timed(func() bool { return p.ID() != 0 || p.Err() != nil }))
			require.NoError(t, p.Err(), "%s, seed %d", name, seed)
			require.Less(t, times[seed], bad.limit, "%s, seed %d", name, seed)
			w.run(time.Second)
			require.Len(t, w.of(netchan.EventRequest), 1)
			require.Equal(t, hello, w.events[0].Request.Hello)
		}
		slices.Sort(times)
		t.Logf("%s: median %v, slowest %v", name, times[len(times)/2], times[len(times)-1])
	}
}

func TestACrowdWithLongHellosGetsIn(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	for i := range 200 {
		w.dialFrom(fmt.Sprintf("198.51.100.%d:0", 1+i%2), netchan.ClientConfig{Hello: make([]byte, netchan.MaxHello)})
	}
	w.run(4 * time.Second)
	require.Len(t, w.server.Peers(), 200)
}

func TestAClassicHelloKeepsItsLimit(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	config := netchan.ClientConfig{Classic: true, Hello: make([]byte, netchan.MaxClassicHello+1)}
	_, err := netchan.NewClient(w.listen("198.51.100.1:0"), w.server.LocalAddr(), config)
	require.ErrorIs(t, err, netchan.ErrTooLarge)
	require.ErrorContains(t, err, "700 in classic mode")
}

func TestUnfinishedTicketsAreBoundedAndKeepNobodyOut(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{MaxPending: 20, MaxPerAddress: 4})
	flood := func(ip string, answer bool) {
		for range 10 {
			sock, challenge := w.listen(ip+":0"), "1"
			if answer {
				challenge = w.challenge(sock)
			}
			w.inject(sock, w.server.LocalAddr(), ticketPart(challenge, 0, 9, strings.Repeat("x", 1000)))
		}
		w.step()
	}
	flood("203.0.113.1", false)
	require.Zero(t, w.server.Footprint(), "no memory without a challenge")
	flood("203.0.113.1", true)
	require.Equal(t, 4, w.server.PartialTickets())
	for i := range 10 {
		flood(fmt.Sprint("203.0.113.", 2+i), true)
	}
	require.Equal(t, 20, w.server.PartialTickets())
	p, _ := w.join(netchan.ClientConfig{Hello: make([]byte, netchan.MaxHello)})
	require.NoError(t, p.Close())
	w.run(16 * time.Second)
	require.Zero(t, w.server.Footprint())
}

func TestMalformedPartsAreCounted(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	sock := w.listen("203.0.113.1:0")
	challenge := w.challenge(sock)
	for _, part := range [][]byte{
		ticketPart(challenge, 0, 0, "x"), ticketPart(challenge, 2, 2, "x"), ticketPart(challenge, 0, 10, "x"),
		ticketPart(challenge, 0, 2, ""), ticketPart(challenge, 0, 2, strings.Repeat("x", 1009)),
	} {
		w.inject(sock, w.server.LocalAddr(), part)
	}
	w.step()
	require.EqualValues(t, 5, w.server.Drops().Count(netchan.DropMalformed))
	require.Zero(t, w.server.Footprint())
}

func TestAReplayedLongConnectIsNoRequestAndGetsOneReply(t *testing.T) {
	w := newWorld(t, 1, netchan.ServerConfig{})
	p, _ := w.join(netchan.ClientConfig{Hello: make([]byte, netchan.MaxHello)})
	require.NoError(t, p.Close())
	neighbour := w.listen("198.51.100.1:0")
	for _, datagram := range p.tap.sent {
		if bytes.HasPrefix(datagram, []byte(marker+"connect")) {
			w.inject(neighbour, w.server.LocalAddr(), datagram)
		}
	}
	w.step()
	require.Len(t, w.drain(neighbour), 1)
	require.Len(t, w.of(netchan.EventRequest), 1)
}
