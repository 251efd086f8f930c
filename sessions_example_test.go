package tickwire_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// simulate returns a simulated server, and a client that has joined it.
func simulate(cfg tickwire.ServerConfig) (*simtest.Sim, *simtest.Client) {
	sim, err := simtest.New(simtest.Config{Server: cfg})
	check(err)
	client, err := sim.Join(tickwire.ClientConfig{Net: netchan.ClientConfig{Name: "ada"}})
	check(err)
	check(sim.Converge())
	return sim, client
}

// A phone sleeps for longer than the timeout, and wakes on another network.
func ExampleServer_OnAway() {
	sim, client := simulate(tickwire.ServerConfig{ResumeWindow: time.Minute})
	sim.Server().OnAway(func(s *tickwire.Session) { fmt.Println(s.Name(), "is away") })
	sim.Server().OnResume(func(s *tickwire.Session) { fmt.Println(s.Name(), "is back, still as session", s.ID()) })

	client.Freeze(45 * time.Second)
	check(client.ChangeAddress())
	check(sim.Run(46 * time.Second))
	// Output:
	// ada is away
	// ada is back, still as session 1
}

// A client comes back by itself when its server crashes and restarts, but not when it is kicked.
func ExampleClient_Reconnect() {
	sim, client := simulate(tickwire.ServerConfig{})
	client.OnConnect(func() { fmt.Println("connected again") })
	client.OnDisconnect(func(reason error) {
		if errors.Is(reason, netchan.ErrTimeout) || errors.Is(reason, netchan.ErrShutdown) {
			check(client.Reconnect())
		}
	})

	check(sim.Servers()[0].Restart())
	check(sim.Converge())
	client.Session().Kick("no running")
	check(sim.Run(time.Second))
	fmt.Println(client.Err())
	// Output:
	// connected again
	// closed by the other end: no running
}

func ExampleSession_Redirect() {
	sim, client := simulate(tickwire.ServerConfig{})
	dungeon, err := sim.AddServer(tickwire.ServerConfig{})
	check(err)
	dungeon.OnJoin(func(s *tickwire.Session) { fmt.Println(s.Name(), "enters the dungeon") })
	client.OnRedirect(func(to *tickwire.Destination) error {
		fmt.Printf("travelling with the token %q\n", to.Token)
		return nil
	})

	check(client.Session().Redirect(dungeon.Addr().String(), dungeon.Transport().Key().Public(), []byte("party 7")))
	check(sim.Run(time.Second))
	// Output:
	// travelling with the token "party 7"
	// ada enters the dungeon
}

func ExampleServer_Drain() {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
	check(err)
	running, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		// A real server would wait for SIGTERM here.
		patience, cancel := context.WithTimeout(running, 10*time.Minute)
		defer cancel()
		fmt.Println("everyone has left:", srv.Drain(patience) == nil)
	}()
	check(srv.Run(running))
	// Output: everyone has left: true
}
