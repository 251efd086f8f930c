package login_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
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

// The game checks a token of its own as the client connects, and the player is asked for no name or password.
func ExampleIdentity() {
	dir, err := os.MkdirTemp("", "accounts")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	accounts, err := sqlite.Open(context.Background(), filepath.Join(dir, "accounts.db"))
	check(err)

	issued := map[string]login.Identity{"a signed token": {ID: "studio:4711", Name: "Ada Lovelace"}}
	srv, err := tickwire.NewServer(tickwire.ServerConfig{
		Addr: "127.0.0.1:0",
		Admit: func(_ context.Context, a *tickwire.Applicant) error {
			who, ok := issued[string(a.Token)] // a real game would verify a signature
			if !ok {
				return errors.New("that token is not valid")
			}
			*tickwire.Data[login.Identity](a) = who
			return nil
		},
	}, login.Register)
	check(err)
	ctx, stop := context.WithCancel(context.Background())
	var service *login.Service
	service, err = login.New(srv, accounts, login.Config{
		Identify: func(s *tickwire.Session) (login.Identity, bool) { return *tickwire.Data[login.Identity](s), true },
		OnEnter: func(s *tickwire.Session, _ ecs.Entity) {
			fmt.Println(service.Account(s), "has entered")
			s.Kick("that is all")
		},
	})
	check(err)
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }()

	c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String(), Token: []byte("a signed token")}, login.Register)
	check(err)
	_, err = login.NewClient(c, nil)
	check(err)
	_ = c.Run(ctx) // until the kick

	stop()
	check(<-stopped)
	check(service.Close(context.Background()))
	check(accounts.Close())
	// Output: id:studio:4711 has entered
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
