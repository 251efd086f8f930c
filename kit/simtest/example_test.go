package simtest_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
)

func Example() {
	sim, err := simtest.New(simtest.Config{Seed: 1}, testgame.Register)
	if err != nil {
		log.Fatal(err)
	}
	client, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 200 * time.Millisecond, Loss: 30}})
	if err != nil {
		log.Fatal(err)
	}

	bodies := ecs.StoreOf[testgame.Body](sim.Server().World())
	e := sim.Server().World().Spawn()
	bodies.Set(e, testgame.Body{Health: 100})
	fmt.Println(sim.Converge(), client.World().Len())

	bodies.Get(e).Health = 50 // Get where Mut was meant
	fmt.Println(errors.Unwrap(sim.Step()))
	// Output:
	// <nil> 1
	// replication: entity 1v1: Body.Health: changed without Dirty
}

// Each end can be frozen, slowed and restarted.
func ExampleServer() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	sim, err := simtest.New(simtest.Config{}, testgame.Register)
	must(err)
	server := sim.Servers()[0]
	client, err := server.Join(tickwire.ClientConfig{})
	must(err)
	frames := 0
	must(client.Draw(60, func(time.Time) { frames++ })) // a game would sample its interpolator here

	must(server.SetSpeed(0.5))
	client.Freeze(time.Second)
	must(sim.Run(2 * time.Second))
	fmt.Println(server.Stats().Ticks, "ticks and", frames, "frames")

	must(server.Restart())
	must(sim.Await(func() bool { return client.Err() != nil }))
	must(client.Restart())
	fmt.Println(sim.Converge())
	// Output:
	// 30 ticks and 62 frames
	// <nil>
}

// A client of a host names its room, and follows a redirect to another.
func ExampleSim_AddHost() {
	must := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	sim, err := simtest.New(simtest.Config{}, testgame.Register)
	must(err)
	host, err := sim.AddHost(rooms.Config{
		Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			return tickwire.NewServer(cfg, testgame.Register)
		},
	})
	must(err)
	client, err := host.Join(tickwire.ClientConfig{Addr: "/castle", Link: link.Conditions{Loss: 20}})
	must(err)
	must(sim.Converge())
	fmt.Println(client.Room().Name())

	must(client.Session().Redirect("/cellar", netchan.PublicKey{}, nil))
	must(sim.Run(10 * time.Second))
	fmt.Println(client.Room().Name())
	// Output:
	// castle
	// cellar
}
