package tickwire_test

import (
	"fmt"
	"log"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/netchan/socket"
)

func ExampleServer_OnJoinFailed() {
	var network socket.Network
	serverSocket, _ := network.Listen(netip.AddrPort{})
	clientSocket, _ := network.Listen(netip.AddrPort{})
	server, err := tickwire.NewServer(tickwire.ServerConfig{Socket: serverSocket})
	if err != nil {
		log.Fatal(err)
	}
	server.OnJoinFailed(func(a *tickwire.Applicant, reason error) {
		fmt.Printf("release %s: %v\n", a.Token, reason)
	})
	client, err := tickwire.NewClient(tickwire.ClientConfig{Socket: clientSocket, Addr: server.Addr().String(), Token: []byte("seat 7")})
	if err != nil {
		log.Fatal(err)
	}

	// The client crashes once it has asked to be let in.
	now := time.Unix(1, 0)
	for range 2 {
		_, _ = client.Tick(now), server.Tick(now)
	}
	_ = server.Tick(now.Add(time.Minute))
	// Output: release seat 7: timed out
}
