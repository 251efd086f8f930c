package socket_test

import (
	"fmt"
	"log"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A connection that leads only to its server, here an adapter for one WebSocket, needs no address from the game.
// tickwire.NewClient does this itself, if it is given a Socket and no Addr.
func ExampleDedicate() {
	conn := dialedAdapter{newAdapter(), url("wss://game.example/play")}

	sock, server := socket.Dedicate(socket.Wrap(conn))
	client, err := netchan.NewClient(sock, server, netchan.ClientConfig{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(client.State(), client.Close())
	// Output: challenging <nil>
}
