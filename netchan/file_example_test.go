package netchan_test

import (
	"bytes"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A server compresses its map once, and sends it to whoever connects.
func ExampleCompress() {
	level := netchan.Compress(bytes.Repeat([]byte("floor,wall,"), 100_000))

	var network socket.Network
	server := must(netchan.NewServer(must(network.Listen(netip.AddrPort{})), netchan.ServerConfig{}))
	client := must(netchan.NewClient(must(network.Listen(netip.AddrPort{})), server.LocalAddr(), netchan.ClientConfig{}))
	for tick := range 30 {
		now := time.Unix(1, 0).Add(time.Duration(tick) * time.Second / 30)
		_ = server.Pump(now, func(event netchan.Event) {
			if event.Kind == netchan.EventRequest {
				peer := must(event.Request.Accept(nil))
				_ = peer.SendCompressed("maps/box.csv", level)
				_ = peer.SendCompressed("maps/old.csv", level)
				fmt.Println("canceled:", peer.CancelFile("maps/old.csv"))
			}
		})
		_ = server.Flush(now)
		_ = client.Pump(now, func(event netchan.Event) {
			if event.Kind == netchan.EventFile {
				fmt.Println(event.Name, "has", len(event.Data), "bytes; under 10 KB came:", client.Stats().BytesReceived < 10_000)
			}
		})
		_ = client.Flush(now)
	}
	// Output:
	// canceled: true
	// maps/box.csv has 1100000 bytes; under 10 KB came: true
}
