package local_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/travel"
	"github.com/tickwire/tickwire/kit/travel/local"
)

type Purse struct{ Coins int }

// A player joins the town, and is sent on to the dungeon with its purse.
func Example() {
	ctx, stop := context.WithCancel(context.Background())
	var hub *local.Hub
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Addr: "127.0.0.1:0"},
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			srv, err := tickwire.NewServer(cfg)
			check(err)
			w := srv.World()
			check(ecs.Register[Purse](w, "Purse", ecs.TypeOptions{Save: true}))
			trips, err := hub.Join(room, srv, local.Config{Travel: travel.Config{
				OnArrive: func(_ *tickwire.Session, character ecs.Entity, gate string) {
					fmt.Println("in the", room.Name(), "at the", gate, "with", ecs.StoreOf[Purse](w).Get(character).Coins, "coins")
				},
			}})
			srv.OnJoin(func(s *tickwire.Session) {
				if travel.IsTicket(s.Token()) {
					return // it brings its own character
				}
				character := w.Spawn()
				ecs.StoreOf[ecs.Transform](w).Set(character, ecs.Transform{})
				ecs.StoreOf[Purse](w).Set(character, Purse{Coins: 12})
				s.Attach(character)
				trips.Travel(s, travel.Destination{Addr: "/dungeon", Gate: "stairs"}, func(err error) {
					fmt.Println("the trip's error:", err)
					stop()
				})
			})
			srv.OnLeave(func(s *tickwire.Session, _ error) { w.Delete(s.Entity()) })
			return srv, err
		},
	})
	check(err)
	hub = local.NewHub(host)
	stopped := make(chan error)
	go func() { stopped <- host.Run(ctx) }()

	client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: host.Addr().String() + "/town"})
	check(err)
	_ = client.Run(ctx) // until the host stops
	check(<-stopped)
	// Output:
	// in the dungeon at the stairs with 12 coins
	// the trip's error: <nil>
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
