package tickwire_test

import (
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/console"
	"github.com/tickwire/tickwire/netchan/socket"
)

func (a arena) operate(text string) (output string) {
	a.t.Helper()
	require.NoError(a.t, a.srv.Console().Post(console.Line{Text: text, Operator: true, Reply: func(s string) { output = s }}))
	require.NoError(a.t, a.Step())
	return output
}

func TestOperatorsCommands(t *testing.T) {
	a := newArena(t, tickwire.ServerConfig{Name: "Test server"})
	first, second := a.enter(tickwire.ClientConfig{Net: netchan.ClientConfig{Name: "#2"}}), a.enter(tickwire.ClientConfig{})
	assert.Regexp(t, `(?s)hostname: Test server.*players: 2 of 4096.*#1 +"#2" +127.0.0.1:\d+ +sealed`, a.operate("status"))

	a.operate("fakelag 200")
	a.run(10 * time.Second)
	assert.InDelta(t, 250, second.Transport().Stats().RTT.Milliseconds(), 60)
	assert.Contains(t, a.operate("fakeloss 101"), "0 to 100")
	a.operate("fakelag 0")
	a.operate("fakeloss 30")
	a.run(10 * time.Second)
	assert.InDelta(t, 30, second.Transport().Stats().Loss, 20)
	a.operate("fakeloss 0")

	assert.Contains(t, a.operate("kick nobody"), `no client is "nobody"`)
	a.operate("kick #2 too loud")
	assert.ErrorContains(t, a.awaitEnd(second), "too loud")

	assert.Contains(t, a.operate("ban #1 soon"), "no duration")
	assert.Equal(t, "127.0.0.1/32 is banned for 1h0m0s\n", a.operate("ban #1 1h"))
	require.Error(t, a.awaitEnd(first))
	assert.ErrorIs(t, a.awaitEnd(a.dial(tickwire.ClientConfig{})), netchan.ErrBanned)
	assert.Contains(t, a.operate("ban"), "127.0.0.1/32")
	a.operate("unban 127.0.0.1")
	a.enter(tickwire.ClientConfig{})
}

func TestClassicPeerWithNoSchemaGetsTheConsoleAndNoState(t *testing.T) {
	for _, allowed := range []bool{true, false} {
		var network socket.Network
		srv := inProcess(t, &network, tickwire.ServerConfig{AllowConsoleClients: allowed, Logger: slog.New(slog.DiscardHandler)})
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		peer, err := netchan.NewClient(sock, srv.Addr(), netchan.ClientConfig{Classic: true})
		require.NoError(t, err)
		var prints []string
		now := time.Unix(0, 0)
		run := func(d time.Duration) {
			for end := now.Add(d); now.Before(end); now = now.Add(time.Second / 30) {
				require.NoError(t, srv.Tick(now))
				require.NoError(t, peer.Pump(now, func(e netchan.Event) {
					assert.NotEqual(t, netchan.EventMessage, e.Kind)
					if e.Kind == netchan.EventPrint {
						prints = append(prints, string(e.Data))
					}
				}))
				require.NoError(t, peer.Flush(now))
			}
		}
		run(time.Minute) // past the deadline for joining
		if !allowed {
			assert.ErrorContains(t, peer.Err(), "only for Tickwire clients")
			continue
		}

		long := strings.Repeat("x", 8<<10)
		for _, line := range []string{"echo " + long, "echo x" + long, "status", "new"} {
			require.NoError(t, peer.Command(line))
		}
		run(20 * time.Second)
		require.NoError(t, peer.Err())
		require.Len(t, prints, 4)
		assert.Equal(t, long+"\n", prints[0])
		assert.Contains(t, prints[1], "the limit is 8192")
		assert.Equal(t, strings.Replace(prints[3], "new", "status", 1), prints[2], "to a client, an operator's command is as unknown as any")
		assert.Zero(t, srv.Stats().Sessions)
	}
}
