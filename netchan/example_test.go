package netchan_test

import (
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A server and a client in one process, on a simulated clock. For UDP, use
// socket.Listen and socket.Open, and a time.Ticker.
func Example() {
	const opChat = netchan.FirstOpcode

	var network socket.Network
	server := must(netchan.NewServer(must(network.Listen(netip.AddrPort{})), netchan.ServerConfig{}))
	client := must(netchan.NewClient(must(network.Listen(netip.AddrPort{})), server.LocalAddr(),
		netchan.ClientConfig{Name: "player", ServerKey: server.Key().Public()}))

	onServer := func(event netchan.Event) {
		switch event.Kind {
		case netchan.EventRequest:
			must(event.Request.Accept([]byte("welcome"))).MarkJoined()
		case netchan.EventMessage:
			fmt.Printf("%s says %s\n", event.Peer.Name(), event.Data)
			event.Peer.Disconnect("closing time")
		}
	}
	onClient := func(event netchan.Event) {
		switch event.Kind {
		case netchan.EventConnected:
			fmt.Printf("%s (sealed: %v)\n", event.Data, client.Sealed())
			check(client.Send(opChat, []byte("hello")))
		case netchan.EventDisconnected:
			fmt.Println(event.Err)
		}
	}

	for now := time.Unix(1, 0); client.Err() == nil; now = now.Add(time.Second / 30) {
		check(client.Pump(now, onClient))
		check(client.Flush(now))
		check(server.Pump(now, onServer))
		check(server.Flush(now))
	}
	// Output:
	// welcome (sealed: true)
	// player says hello
	// closed by the other end: closing time
}
