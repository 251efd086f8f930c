package rooms_test

import (
	"bytes"
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/a2s"
	"github.com/tickwire/tickwire/netchan/rcon"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

func TestQueriesAndRconOverUDP(t *testing.T) {
	joined := make(chan struct{}, 2)
	host, err := rooms.New(rooms.Config{
		Seats: 4, MaxRooms: 3,
		Server: tickwire.ServerConfig{Addr: "127.0.0.1:0", Name: "Matches", Net: netchan.ServerConfig{RconPassword: "secret"}, Logger: slog.New(slog.DiscardHandler)},
		Open: openWith(func(_ *rooms.Room, srv *tickwire.Server) {
			srv.OnJoin(func(*tickwire.Session) { joined <- struct{}{} })
		}),
	})
	require.NoError(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	running.Go(func() { assert.NoError(t, host.Run(ctx)) })
	play := func(name, room, seat string) <-chan error {
		addr := tickwire.JoinAddr(host.Addr().String(), room, seat)
		client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: addr, Net: netchan.ClientConfig{Name: name}}, testwalk.Register)
		require.NoError(t, err)
		ended := make(chan error, 1)
		running.Go(func() { ended <- client.Run(ctx) })
		select {
		case <-joined:
		case err := <-ended:
			require.FailNow(t, "the client did not join", "%v", err)
		}
		return ended
	}
	tokens, err := host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "hidden", Private: true}, Create: true, Seats: 2, Hold: time.Minute})
	require.NoError(t, err)
	ann, bob := play("ann", "red", ""), play("bob", "hidden", tokens[0])

	browser, err := a2s.Dial(host.Addr())
	require.NoError(t, err)
	defer func() { assert.NoError(t, browser.Close()) }()
	info, err := browser.Info(ctx)
	require.NoError(t, err)
	assert.Equal(t, "Matches", info.Name)
	assert.Equal(t, [2]int{2, 12}, [2]int{info.Players, info.MaxPlayers})
	players, err := browser.Players(ctx)
	require.NoError(t, err)
	require.Len(t, players, 1)
	assert.Equal(t, "red/ann", players[0].Name)
	rules, err := browser.Rules(ctx)
	require.NoError(t, err)
	assert.Equal(t, []a2s.Rule{{Name: "rooms", Value: "2"}, {Name: "max_rooms", Value: "3"}, {Name: "players", Value: "2"}, {Name: "room/red", Value: "1/4"}}, rules)

	host.StartDrain()
	info, err = browser.Info(ctx)
	require.NoError(t, err)
	assert.Equal(t, info.Players, info.MaxPlayers)

	for _, exchange := range [][2]string{
		{"status", `rooms: 2 of 3(?s).*draining.*\nhidden +1 .*\nred +1 `}, {"in red status", `players: 1 of 4(?s).*"ann"`}, {"in blue status", "no such room"},
		{"ban 203.0.113.0/24 1h", "is banned for 1h"}, {"in red ban", "203.0.113.0/24 is banned"}, {"unban 203.0.113.0/24", "no longer"},
		{"in red kick ann", "kicked"}, {"close hidden time is up", "closing hidden"},
	} {
		output, err := rcon.Run(ctx, host.Addr(), "secret", exchange[0])
		require.NoError(t, err)
		assert.Regexp(t, exchange[1], output)
	}
	require.ErrorIs(t, <-ann, netchan.ErrKicked)
	require.ErrorContains(t, <-bob, "time is up")
	require.NoError(t, host.Drain(ctx))
}

func TestARoomPredictsAndRecordsAsALoneServerDoes(t *testing.T) {
	var file bytes.Buffer
	g := newRig(t, rooms.Config{Open: openWith(func(room *rooms.Room, srv *tickwire.Server) {
		recording, err := srv.Record(&file)
		require.NoError(t, err)
		room.OnClose(func(error) { assert.NoError(t, recording.Close(t.Context())) })
	})})
	p := g.join("red")
	g.run(time.Second)
	require.NoError(t, predict.SetInput(p.World(), testwalk.Walk{Way: ecs.Vec2{X: 0.25}}))
	g.run(time.Second)
	predict.ClearInputs(p.World())
	g.run(time.Second)
	assert.InDelta(t, 7.5, ecs.StoreOf[ecs.Transform](p.World()).Get(p.Entity()).Pos.X, 0.5)
	require.NoError(t, g.session("red", p).Compare(p.Client))

	g.host.Room("red").Close("over")
	g.run(time.Second)
	played, err := replay.Open(bytes.NewReader(file.Bytes()), testwalk.Register)
	require.NoError(t, err)
	require.NoError(t, played.Seek(80))
	assert.Equal(t, 1, ecs.StoreOf[testwalk.Walker](played.World()).Len())
}
