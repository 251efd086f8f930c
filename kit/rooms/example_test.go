package rooms_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// Two clients name a room each. The host is driven tick by tick on an in-memory network; a real one calls Run.
func Example() {
	var network socket.Network
	listen := func(netip.AddrPort) (socket.Socket, error) { return network.Listen(netip.AddrPort{}) }
	sock, err := listen(netip.AddrPort{})
	if err != nil {
		log.Fatal(err)
	}
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Socket: sock},
		Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			srv, err := tickwire.NewServer(cfg)
			if err != nil {
				return nil, err
			}
			srv.OnJoin(func(*tickwire.Session) { fmt.Println("a player joins", room.Name()) })
			return srv, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}

	now := time.Now()
	for _, room := range []string{"castle", "cellar"} {
		client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: host.Addr().String() + "/" + room, OpenSocket: listen})
		for tick := 0; tick < 10 && err == nil; tick++ {
			now = now.Add(time.Second / 30)
			err = errors.Join(client.Tick(now), host.Tick(now))
		}
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(host.Load().Rooms, "rooms")
	// Output:
	// a player joins castle
	// a player joins cellar
	// 2 rooms
}

// A party gets all its seats, or none.
func ExampleHost_Reserve() {
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Addr: "127.0.0.1:0"},
		Seats:  4,
		Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			return tickwire.NewServer(cfg)
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	party := rooms.Reservation{Room: rooms.Spec{Name: "castle"}, Create: true, Seats: 3}
	tokens, err := host.Reserve(party) // each member connects to tickwire.JoinAddr(address, "castle", token)
	fmt.Println(len(tokens), err)

	_, err = host.Reserve(party)
	fmt.Println(errors.Is(err, netchan.ErrServerFull), host.Load().Reserved)
	if err := host.Close("the example is over"); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 3 <nil>
	// true 3
}
