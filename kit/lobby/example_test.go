package lobby_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/lobby"
)

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// The lobby is usually the command "tickwire lobby", on a public machine.
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0"})
	check(err)
	go func() { check(node.Run(ctx)) }()
	lobbies := []string{node.Addr().String()}

	// The host.
	serverConfig := tickwire.ServerConfig{Addr: "127.0.0.1:0", Name: "Night shift", Logger: slog.New(slog.DiscardHandler)}
	host, err := lobby.NewHost(ctx, &serverConfig, lobby.HostConfig{Lobbies: lobbies, User: "ana"})
	check(err)
	srv, err := tickwire.NewServer(serverConfig)
	check(err)
	host.Announce(srv)
	go func() { check(srv.Run(ctx)) }()
	for _, err := host.Listed(); err != nil; _, err = host.Listed() {
		time.Sleep(10 * time.Millisecond)
	}

	// A player.
	for game, err := range lobby.List(ctx, lobby.Config{Lobbies: lobbies}, lobby.Filter{Open: true}) {
		check(err)
		fmt.Printf("%s, hosted by %s\n", game.Name, game.User)
	}
	route, err := lobby.Join(ctx, lobby.Config{Lobbies: lobbies}, lobby.Filter{Name: "Night shift"})
	check(err)
	var clientConfig tickwire.ClientConfig
	route.Apply(&clientConfig)
	client, err := tickwire.NewClient(clientConfig)
	check(err)
	client.OnConnect(func() {
		fmt.Println("connected:", route.Path)
		check(client.Close())
	})
	check(client.Run(ctx))

	// Output:
	// Night shift, hosted by ana
	// connected: direct
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
