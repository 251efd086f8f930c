package netchan_test

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// pair is a server and a client in one process, on a simulated clock.
type pair struct {
	server             *netchan.Server
	client             *netchan.Client
	onServer, onClient func(netchan.Event)
	now                time.Time
}

func newPair(config netchan.ServerConfig) *pair {
	network := new(socket.Network)
	p := &pair{now: time.Unix(1, 0), onServer: func(netchan.Event) {}, onClient: func(netchan.Event) {}}
	p.server = must(netchan.NewServer(must(network.Listen(netip.AddrPort{})), config))
	p.client = must(netchan.NewClient(must(network.Listen(netip.AddrPort{})), p.server.LocalAddr(), netchan.ClientConfig{}))
	return p
}

func connectedPair(config netchan.ServerConfig) *pair {
	p := newPair(config)
	p.onServer = func(event netchan.Event) {
		if event.Kind == netchan.EventRequest {
			must(event.Request.Accept(nil)).MarkJoined()
		}
	}
	for p.client.State() != netchan.StateActive {
		p.tick()
	}
	return p
}

func (p *pair) tick() {
	check(p.client.Pump(p.now, p.onClient))
	check(p.client.Flush(p.now))
	p.tickServer()
}

func (p *pair) tickServer() {
	check(p.server.Pump(p.now, p.onServer))
	check(p.server.Flush(p.now))
	p.now = p.now.Add(time.Second / 30)
}

func ExamplePeer_Away() {
	p := connectedPair(netchan.ServerConfig{ResumeWindow: time.Minute})
	p.onServer = func(event netchan.Event) { fmt.Println(event.Kind, event.Peer.Away()) }
	for range 45 * 30 { // the client is frozen for 45 seconds
		p.tickServer()
	}
	p.tick()
	// Output:
	// away true
	// resumed false
}

func ExampleRequest_RejectWith() {
	errUnpaid := errors.New("the subscription has lapsed") // in a package that both ends import

	p := newPair(netchan.ServerConfig{})
	p.onServer = func(event netchan.Event) { event.Request.RejectWith(fmt.Errorf("account 7: %w", errUnpaid)) }
	for p.client.Err() == nil {
		p.tick()
	}
	fmt.Println(p.client.Err())
	fmt.Println(errors.Is(p.client.Err(), errUnpaid), errors.Is(p.client.Err(), netchan.ErrRejected))
	// Output:
	// rejected by the server: account 7: the subscription has lapsed
	// true true
}

func ExampleServer_Shutdown() {
	p := connectedPair(netchan.ServerConfig{})
	p.onClient = func(event netchan.Event) { fmt.Println(event.Kind, len(event.Data)) }
	check(p.server.Peers()[0].Send(netchan.FirstOpcode, make([]byte, 20_000)))

	p.server.Shutdown("back in five minutes")
	for p.server.Lingering() > 0 {
		p.tick()
	}
	check(p.server.Close(""))
	fmt.Println(errors.Is(p.client.Err(), netchan.ErrShutdown))
	// Output:
	// message 20000
	// disconnected 0
	// true
}

func ExampleClient_Disconnect() {
	p := connectedPair(netchan.ServerConfig{})
	p.onServer = func(event netchan.Event) { fmt.Println(event.Kind, len(event.Data)) }
	check(p.client.Send(netchan.FirstOpcode, make([]byte, 20_000)))

	p.client.Disconnect()
	for p.client.Lingering() {
		p.tick()
	}
	check(p.client.Close())
	// Output:
	// message 20000
	// disconnected 0
}
