package a2s_test

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/internal/testserver"
)

func Example() {
	addr, stop := testserver.Start(netchan.ServerConfig{Queries: a2s.Responder{
		Info: func() a2s.Info { return a2s.Info{Name: "Box station", Players: 3, MaxPlayers: 64} },
	}}, nil)
	defer stop()

	client, err := a2s.Dial(addr)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = client.Close() }()
	info, err := client.Info(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %d of %d\n", info.Name, info.Players, info.MaxPlayers)
	// Output: Box station: 3 of 64
}

func dial(t *testing.T, addr netip.AddrPort) *a2s.Client {
	client, err := a2s.Dial(addr)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, client.Close()) })
	return client
}

func TestLongListsAreSplitAndBounded(t *testing.T) {
	var players []a2s.Player
	var rules []a2s.Rule
	for i := range 2000 {
		players = append(players, a2s.Player{Name: fmt.Sprint("player ", i), Score: int32(-i), Connected: time.Minute})
		rules = append(rules, a2s.Rule{Name: fmt.Sprintf("rule_%04d", i), Value: "123456789"})
	}
	addr, stop := testserver.Start(netchan.ServerConfig{Queries: a2s.Responder{
		Info:    func() a2s.Info { return a2s.Info{Name: "a\x00b", Players: len(players)} },
		Players: func() []a2s.Player { return players },
		Rules:   func() []a2s.Rule { return rules },
	}}, nil)
	defer stop()
	client := dial(t, addr)

	gotRules, err := client.Rules(t.Context())
	require.NoError(t, err)
	require.Equal(t, rules[:(maxReply-3)/20], gotRules)
	gotPlayers, err := client.Players(t.Context())
	require.NoError(t, err)
	require.Equal(t, players[:a2s.MaxPlayers], gotPlayers)
	info, err := client.Info(t.Context())
	require.NoError(t, err)
	require.Equal(t, "ab", info.Name)
	require.Equal(t, 255, info.Players)
	_, err = client.Ping(t.Context())
	require.NoError(t, err)
}

// canned answers each request with the datagrams that reply returns.
func canned(t *testing.T, reply func() [][]byte) *a2s.Client {
	conn, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	go func() {
		for buffer := make([]byte, 100); ; {
			_, from, err := conn.ReadFrom(buffer)
			if err != nil {
				return
			}
			for _, datagram := range reply() {
				_, _ = conn.WriteTo(datagram, from) // the client's side reports what is missing
			}
		}
	}()
	return dial(t, conn.LocalAddr().(*net.UDPAddr).AddrPort())
}

func TestFailures(t *testing.T) {
	one := func(payload string) [][]byte { return [][]byte{[]byte("\xff\xff\xff\xff" + payload)} }
	_, err := canned(t, func() [][]byte { return one("I0cut") }).Info(t.Context())
	require.ErrorIs(t, err, a2s.ErrMalformed)
	_, err = canned(t, func() [][]byte { return one("lYou have been banned from this server.\n\x00") }).Info(t.Context())
	require.ErrorIs(t, err, a2s.ErrRefused)
	n := 1000
	_, err = canned(t, func() [][]byte { n++; return one(fmt.Sprint("A", n)) }).Rules(t.Context())
	require.ErrorIs(t, err, a2s.ErrRefused)

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err = canned(t, func() [][]byte { return nil }).Info(ctx)
	require.ErrorIs(t, err, a2s.ErrNoAnswer)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestRepliesOfRealServers(t *testing.T) {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA is unset, and a2s-replies.json may not be redistributed with this project")
	}
	text, err := os.ReadFile(filepath.Join(dir, "a2s-replies.json"))
	require.NoError(t, err)
	var captures []struct{ Datagrams []string }
	require.NoError(t, json.Unmarshal(text, &captures))
	require.Len(t, captures, 5)
	replay := func(capture int, indices ...int) *a2s.Client {
		var datagrams [][]byte
		for _, i := range indices {
			datagram, err := hex.DecodeString(captures[capture].Datagrams[i])
			require.NoError(t, err)
			datagrams = append(datagrams, datagram)
		}
		return canned(t, func() [][]byte { return datagrams })
	}

	for at, want := range map[[2]int]string{
		{0, 0}: "de_inferno 23/32 2 48 27015", {1, 0}: "bounce 26/32 26 47 0", {1, 1}: "bounce 26/32 26 48 27222",
		{2, 0}: "de_inferno 7/30 0 46 0", {3, 0}: "op4_kbase 0/1 0 48 0", {4, 0}: "sc_doc 0/16 0 47 0",
	} {
		info, err := replay(at[0], at[1]).Info(t.Context())
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprintf("%s %d/%d %d %d %d", info.Map, info.Players, info.MaxPlayers, info.Bots, info.Protocol, info.Port))
	}
	rules, err := replay(0, 2, 1).Rules(t.Context())
	require.NoError(t, err)
	require.Len(t, rules, 98)
	require.Contains(t, rules, a2s.Rule{Name: "sv_gravity", Value: "800"})
	rules, err = replay(1, 2).Rules(t.Context())
	require.NoError(t, err)
	require.Len(t, rules, 61)
	players, err := replay(2, 1).Players(t.Context())
	require.NoError(t, err)
	require.Len(t, players, 7)
	require.EqualValues(t, 16, players[1].Score)
	require.True(t, strings.HasPrefix(players[1].Connected.String(), "35m31."))
}
