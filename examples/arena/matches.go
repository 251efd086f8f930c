package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/roomhost"
	"github.com/tickwire/tickwire/kit/rooms"
)

const (
	gameName  = "arena"
	matchSize = 4
)

// matches runs a lobby, two hosts and the bots. They share nothing but the
// lobby's address, so each could as well be on a machine of its own.
func matches(ctx context.Context, cfg bots.Config, out io.Writer) error {
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	lobbies := []string{node.Addr().String()}
	servers := []func(context.Context) error{node.Run}

	var played results
	for _, name := range []string{"north", "south"} {
		host, err := newHost(ctx, name, lobbies, &played)
		if err != nil {
			return err
		}
		servers = append(servers, host.Run)
	}

	cfg.RampUp = cfg.Duration / 4
	cfg.Join = func(ctx context.Context, _ *bots.Bot, client *tickwire.ClientConfig) error {
		route, err := lobby.JoinOrCreate(ctx, lobby.Config{Lobbies: lobbies}, lobby.Request{Game: gameName})
		if err == nil {
			route.Apply(client)
		}
		return err
	}
	err = runBots(ctx, cfg, out, servers...)
	fmt.Fprint(out, played.text.String())
	return err
}

// newHost makes a host that opens a room for each match, with the same server that plays a single one.
func newHost(ctx context.Context, name string, lobbies []string, played *results) (*roomhost.Host, error) {
	open := func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		var board []Score
		room.OnClose(func(error) { played.add(name+"/"+room.Name(), board) })
		return newServer(cfg, 0, &board)
	}
	return roomhost.New(ctx, roomhost.Config{
		Game:  gameName,
		Lobby: lobby.HostConfig{Lobbies: lobbies, User: name},
		Rooms: rooms.Config{
			Server: tickwire.ServerConfig{Addr: "127.0.0.1:0"},
			Seats:  matchSize, NoClientRooms: true, Open: open,
		},
	})
}

// results collects the scoreboards. Rooms close on several goroutines.
type results struct {
	mu   sync.Mutex
	text strings.Builder
}

func (r *results) add(title string, board []Score) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(&r.text, "\n%s\n", title)
	printLeaders(&r.text, board)
}
