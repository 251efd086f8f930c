package login_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/sqlite"
)

func Example() {
	dir, err := os.MkdirTemp("", "accounts")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()

	accounts, err := sqlite.Open(context.Background(), filepath.Join(dir, "accounts.db"))
	check(err)
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, login.Register)
	check(err)
	service, err := login.New(srv, accounts, login.Config{})
	check(err)
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }()

	c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String()}, login.Register)
	check(err)
	var player *login.Client
	player, err = login.NewClient(c, func(p login.Prompt) {
		fmt.Println(p.State)
		switch p.State {
		case login.GetName:
			check(player.Reply("Ada"))
		case login.GetPassword, login.ConfirmPassword:
			check(player.Reply("a long password"))
		default:
			check(c.Close())
		}
	})
	check(err)
	check(c.Run(ctx))

	stop()
	check(<-stopped)
	check(service.Close(context.Background())) // waits for the last saves
	check(accounts.Close())
	// Output:
	// get_name
	// get_password
	// confirm_password
	// playing
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
