package travel_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/sqlite"
	"github.com/tickwire/tickwire/kit/travel"
)

// Two servers share an account database. A player logs in to the town, and is sent on to the dungeon.
func Example() {
	dir, err := os.MkdirTemp("", "accounts")
	check(err)
	defer func() { check(os.RemoveAll(dir)) }()
	accounts, err := sqlite.Open(context.Background(), filepath.Join(dir, "accounts.db"))
	check(err)
	town, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, login.Register)
	check(err)
	dungeon, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, login.Register)
	check(err)

	ctx, stop := context.WithCancel(context.Background())
	var inTown, inDungeon *login.Service
	inTown, err = login.New(town, accounts, login.Config{
		OnEnter: func(s *tickwire.Session, _ ecs.Entity) {
			inTown.Travel(s, travel.Destination{Addr: dungeon.Addr().String(), Gate: "stairs"}, func(err error) {
				fmt.Println("the trip's error:", err)
				stop()
			})
		},
	})
	check(err)
	inDungeon, err = login.New(dungeon, accounts, login.Config{Travel: travel.Config{
		OnArrive: func(s *tickwire.Session, _ ecs.Entity, gate string) {
			fmt.Println(inDungeon.Account(s), "is at the", gate)
		},
	}})
	check(err)
	var running sync.WaitGroup
	running.Go(func() { check(errors.Join(town.Run(ctx), inTown.Close(context.Background()))) })
	running.Go(func() { check(errors.Join(dungeon.Run(ctx), inDungeon.Close(context.Background()))) })

	client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: town.Addr().String()}, login.Register)
	check(err)
	_, err = login.NewBot(client, login.BotConfig{Name: "Ada", Password: "a long password"})
	check(err)
	_ = client.Run(ctx) // until the servers stop
	running.Wait()
	check(accounts.Close())
	// Output:
	// Ada is at the stairs
	// the trip's error: <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
