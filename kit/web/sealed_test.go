//go:build !js

package web

import (
	"bytes"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// FuzzScreen holds the screen against the transport's own parser. CHALLENGE stands for a valid one.
func FuzzScreen(f *testing.F) {
	const classic = `connect 48 CHALLENGE "\prot\2\unique\-1\raw\0123456789abcdef0123456789abcdef" "\name\x"`
	f.Add(classic + "\n")
	f.Add(classic + "\x00\nTWS2")
	f.Add(classic + "\xff\nTWS2")
	f.Add(classic + strings.Repeat(" ", 2100) + "\nTWS2")
	f.Add(" " + classic + "\nTWS2")
	f.Add("rcon CHALLENGE secret status\n")
	f.Add("getchallenge sealed2\n")
	f.Fuzz(func(t *testing.T, payload string) {
		var network socket.Network
		serverSocket, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		client, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		server, err := netchan.NewServer(serverSocket, netchan.ServerConfig{RconPassword: "secret"})
		require.NoError(t, err)
		now := time.Unix(0, 0)
		send := func(datagram string) (events int) {
			require.NoError(t, client.Send(now, []socket.Packet{{Addr: server.LocalAddr(), Data: []byte(datagram)}}))
			require.NoError(t, server.Pump(now, func(netchan.Event) { events++ }))
			return events
		}
		send(connectionlessMarker + "getchallenge\n")
		replies, _, err := client.Receive(now)
		require.NoError(t, err)
		challenge := string(bytes.Fields(replies[0].Data)[1])

		datagram := connectionlessMarker + strings.ReplaceAll(payload, "CHALLENGE", challenge)
		if pass, _ := screen([]byte(datagram)); pass {
			require.Zero(t, send(datagram), "only a sealed connect may cause an event, and the fuzzer can't make one")
		}
		if payload == classic+"\n" {
			require.Equal(t, 1, send(datagram), "this one would have got in")
		}
	})
}
