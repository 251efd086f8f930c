package relay_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/kit/lobby"
	"github.com/tickwire/tickwire/kit/lobby/relay"
)

func Example() {
	turn, err := relay.NewServer(relay.Config{Addr: "127.0.0.1:0"})
	if err != nil {
		log.Fatal(err)
	}
	node, err := lobby.NewServer(lobby.ServerConfig{Addr: "127.0.0.1:0", Relay: turn.Addr(), RelaySecret: turn.Secret()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("relaying for", turn.Allocations(), "players at", turn.Addr().Addr())
	fmt.Println(node.Close(), turn.Close())
	// Output:
	// relaying for 0 players at 127.0.0.1
	// <nil> <nil>
}
