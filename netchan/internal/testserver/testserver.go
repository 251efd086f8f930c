// Package testserver runs a netchan server on loopback, for the tests and examples of its clients.
package testserver

import (
	"net/netip"
	"sync"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

// Start serves until stop is called. Each rcon command is answered with what rcon returns for it.
func Start(config netchan.ServerConfig, rcon func(command string) string) (addr netip.AddrPort, stop func()) {
	sock, err := socket.Listen("127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	server, err := netchan.NewServer(sock, config)
	if err != nil {
		panic(err)
	}
	handle := func(event netchan.Event) {
		if event.Kind == netchan.EventRcon {
			server.ReplyRcon(event.Addr, rcon(string(event.Data)))
		}
	}
	var running sync.WaitGroup
	running.Go(func() {
		for server.Pump(time.Now(), handle) == nil {
			time.Sleep(time.Millisecond)
		}
	})
	return sock.LocalAddr(), func() {
		_ = sock.Close() // which ends the pump
		running.Wait()
	}
}
