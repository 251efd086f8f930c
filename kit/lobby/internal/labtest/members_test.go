package labtest

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/netchan"
)

// roleVariable makes the test's own program play one part, inside a namespace.
const roleVariable = "TICKWIRE_LAB_ROLE"

func TestMain(m *testing.M) {
	role := os.Getenv(roleVariable)
	if role == "" {
		os.Exit(m.Run())
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	defer cancel()
	fmt.Println("ended:", act(ctx, role))
}

func TestThirdPlayerExchangesPacketsWithTheSecond(t *testing.T) {
	needLab(t)
	l := newLab(t, "cone", "cone")
	self, err := os.Executable()
	require.NoError(t, err)
	as := func(host, role string) *process { return l.start(host, "env", roleVariable+"="+role, self) }
	as("s1", "lobby")
	as("a1", "host").await("the game is listed")
	second := as("a2", "second")
	second.await("session 1 came by lan")
	third := as("b1", "third")
	third.await("session 2 came by direct")
	second.await("question from 198.51.100.2")
	third.await("answer from 198.51.100.1")
}

func act(ctx context.Context, role string) error {
	switch role {
	case "lobby":
		node, err := lobby.NewServer(lobby.ServerConfig{Addr: lobbyAddr})
		if err != nil {
			return err
		}
		return node.Run(ctx)
	case "host":
		cfg := tickwire.ServerConfig{Addr: ":27015"}
		host, err := lobby.NewHost(ctx, &cfg, lobby.HostConfig{Lobbies: []string{lobbyAddr}})
		if err != nil {
			return err
		}
		srv, err := tickwire.NewServer(cfg)
		if err != nil {
			return err
		}
		host.Announce(srv)
		return srv.Run(ctx)
	}
	return play(ctx, role == "third")
}

func play(ctx context.Context, asks bool) error {
	route, err := lobby.Join(ctx, lobby.Config{Lobbies: []string{lobbyAddr}}, lobby.Filter{})
	if err != nil {
		return err
	}
	var cfg tickwire.ClientConfig
	route.Apply(&cfg)
	client, err := tickwire.NewClient(cfg)
	if err != nil {
		return err
	}
	client.OnRaw(func(event netchan.Event) {
		fmt.Printf("%s from %s\n", event.Data, event.Addr)
		if string(event.Data) == "question" {
			_ = client.Transport().SendConnectionless(event.Addr, []byte("answer")) // the question is repeated
		}
	})
	client.OnConnect(func() {
		fmt.Printf("session %d came by %s\n", client.ID(), route.Path)
		if asks {
			go func() { fmt.Println("asked:", ask(ctx, route, client, 1)) }()
		}
	})
	return client.Run(ctx)
}

func ask(ctx context.Context, route *lobby.Route, client *tickwire.Client, player events.SessionID) error {
	addr, err := route.Reach(ctx, player)
	for i := 0; i < 10 && err == nil; i++ {
		err = client.Do(ctx, func() { _ = client.Transport().SendConnectionless(addr, []byte("question")) })
		time.Sleep(100 * time.Millisecond)
	}
	return err
}
