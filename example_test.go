package tickwire_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/replication"
)

// A server gives each player an entity, and a client reads its copy over UDP. Transforms are
// always replicated; a game with components of its own passes its generated Register function
// to both constructors, as those in examples/guide do.
func Example() {
	srv, err := tickwire.NewServer(tickwire.ServerConfig{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	srv.OnJoin(func(s *tickwire.Session) {
		player := srv.World().Spawn()
		ecs.StoreOf[ecs.Transform](srv.World()).Set(player, ecs.Transform{Pos: ecs.Vec2{X: 3, Y: 4}})
		s.Attach(player)
	})

	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error)
	go func() { stopped <- srv.Run(ctx) }()

	client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String()})
	if err != nil {
		log.Fatal(err)
	}
	events.SubscribeOn(client.Bus(), func(_ ecs.Entity, at *ecs.Transform, _ *replication.Entered) {
		fmt.Println("a player is at", at.Pos)
		stop()
	})
	if err := client.Run(ctx); err != nil {
		log.Fatal(err)
	}
	if err := <-stopped; err != nil {
		log.Fatal(err)
	}
	// Output: a player is at {3 4}
}
