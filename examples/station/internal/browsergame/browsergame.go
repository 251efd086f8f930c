// Package browsergame lets people play in a web browser. It serves the page of package browser, carries the
// game's packets over WebSocket and WebTransport, and runs a few bots so that the station is not empty.
package browsergame

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/browser"
	"github.com/tickwire/tickwire/examples/station/internal/host"
	"github.com/tickwire/tickwire/examples/station/internal/httpserver"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/pvs"
)

// Config says where the game is served to browsers.
type Config struct {
	// Addr is a TCP address. If it is empty, a [Site] does nothing.
	Addr string
	// Bots is how many bots keep the players company.
	Bots int
}

// A Site serves the game to browsers. Call Listen before the server is made, Start before
// it runs, and Close at the end, whether or not the other two succeeded.
type Site struct {
	cfg      Config
	listener *net.TCPListener
	gateway  *web.Server
	// stops has a function for each thing that Start began.
	stops []func()
}

// New returns a site that is not yet listening.
func New(cfg Config) *Site { return &Site{cfg: cfg} }

// Listen opens the ports, and gives the server a socket that takes WebSocket and WebTransport beside UDP.
func (s *Site) Listen(server *tickwire.ServerConfig) error {
	if s.cfg.Addr == "" {
		return nil
	}
	addr, err := net.ResolveTCPAddr("tcp", s.cfg.Addr)
	if err != nil {
		return usage.Errorf("-web: %w", err)
	}
	if s.listener, err = net.ListenTCP("tcp", addr); err != nil {
		return fmt.Errorf("can't serve -web: %w", err)
	}
	if server.Socket == nil {
		if server.Socket, err = socket.Listen(server.Addr); err != nil {
			return fmt.Errorf("can't start the server: %w", err)
		}
	}
	if s.gateway, err = web.Listen(web.Config{UDP: server.Socket, WebTransportAddr: udpAddrBeside(s.listener)}); err != nil {
		return fmt.Errorf("can't serve -web: %w", err)
	}
	server.Socket = s.gateway
	server.Net.MaxPeers = min(server.Net.MaxPeers+s.cfg.Bots, pvs.MaxViews) // the bots take none of -max-clients
	return nil
}

// udpAddrBeside returns a listener's own address if that is free for UDP, and otherwise its host with any port.
func udpAddrBeside(listener net.Listener) string {
	addr := listener.Addr().String()
	if trial, err := net.ListenPacket("udp", addr); err == nil && trial.Close() == nil {
		return addr
	}
	host, _, _ := net.SplitHostPort(addr) // a listener's address is well formed
	return net.JoinHostPort(host, "0")
}

// Start serves the page, and starts the bots. They leave when ctx ends, so they never hold up a drain.
func (s *Site) Start(ctx context.Context, h *host.Host, title string, seed uint64, log *slog.Logger) error {
	if s.cfg.Addr == "" {
		return nil
	}
	page, err := browser.Handler(title, h.Server.Schema())
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", page)
	routes.Handle("/play", s.gateway)
	s.stops = append(s.stops, httpserver.Start(s.listener, routes, log))

	h.Station.Gather()
	s.stops = append(s.stops, startBots(ctx, reachable(h.Server.Addr()), s.cfg.Bots, seed, log))
	pageAddr := reachable(netip.MustParseAddrPort(s.listener.Addr().String()))
	log.Info("play in a browser", "url", "http://"+pageAddr.String()+"/", "bots", s.cfg.Bots)
	return nil
}

// Close stops serving the page, and waits for the bots to leave.
func (s *Site) Close() {
	for _, stop := range s.stops {
		stop()
	}
	if s.listener != nil {
		_ = s.listener.Close() // it is closed already, unless the server could not start
	}
}

// reachable returns the address at which this machine reaches one of its own listeners.
func reachable(addr netip.AddrPort) netip.AddrPort {
	if addr.Addr().IsUnspecified() {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), addr.Port())
	}
	return addr
}
