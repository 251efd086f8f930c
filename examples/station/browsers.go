package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/examples/station/browser"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/pvs"
)

const (
	// webResumeWindow is how long a hidden or frozen tab keeps its player, unless -resume is given.
	webResumeWindow = 2 * time.Minute
	defaultWebBots  = 16
	maxWebBots      = 200
)

// webFlags let browsers play. Call check, prepare, start and close in that order. Without -web they do nothing.
type webFlags struct {
	flags *flag.FlagSet
	addr  string
	bots  int

	listener *net.TCPListener
	gateway  *web.Server
	// stops ends what start began.
	stops []func()
}

func (f *webFlags) declare(flags *flag.FlagSet) {
	f.flags = flags
	flags.StringVar(&f.addr, "web", "", "serve the game to browsers on this `address`, such as 127.0.0.1:8080")
	flags.IntVar(&f.bots, "web-bots", defaultWebBots, "with -web and no -db, how many bots keep the players company")
}

func wasGiven(flags *flag.FlagSet, name string) (given bool) {
	flags.Visit(func(set *flag.Flag) { given = given || set.Name == name })
	return given
}

func (f *webFlags) check(hasAccounts bool) error {
	asked := wasGiven(f.flags, "web-bots")
	switch {
	case asked && f.addr == "":
		return errors.New("-web-bots needs -web")
	case f.bots < 0 || f.bots > maxWebBots:
		return fmt.Errorf("-web-bots is %d; want 0 to %d, and station bots for more", f.bots, maxWebBots)
	case asked && f.bots > 0 && hasAccounts:
		return errors.New("-web-bots have no accounts; with -db, run station bots")
	case hasAccounts:
		f.bots = 0
	}
	return nil
}

// prepare opens the ports, and gives the server a socket that takes the web's carriers beside UDP.
func (f *webFlags) prepare(cfg *tickwire.ServerConfig) error {
	if f.addr == "" {
		return nil
	}
	addr, err := net.ResolveTCPAddr("tcp", f.addr)
	if err != nil {
		return usagef("-web: %w", err)
	}
	if f.listener, err = net.ListenTCP("tcp", addr); err != nil {
		return fmt.Errorf("can't serve -web: %w", err)
	}
	if cfg.Socket == nil {
		if cfg.Socket, err = socket.Listen(cfg.Addr); err != nil {
			return fmt.Errorf("can't start the server: %w", err)
		}
	}
	if f.gateway, err = web.Listen(web.Config{UDP: cfg.Socket, WebTransportAddr: udpAddrBeside(f.listener)}); err != nil {
		return fmt.Errorf("can't serve -web: %w", err)
	}
	cfg.Socket = f.gateway
	cfg.Net.MaxPeers = min(cfg.Net.MaxPeers+f.bots, pvs.MaxViews) // the bots take none of -max-clients
	if !wasGiven(f.flags, "resume") {
		cfg.ResumeWindow = webResumeWindow
	}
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

// start serves the page, and lets the bots in. They leave when ctx ends, so they never hold up a drain.
func (f *webFlags) start(ctx context.Context, h *host, title string, seed uint64, log *slog.Logger) error {
	if f.addr == "" {
		return nil
	}
	page, err := browser.Handler(title, h.server.Schema())
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/", page)
	routes.Handle("/play", f.gateway)
	f.stops = append(f.stops, serveHTTP(f.listener, routes, log))

	h.station.Gather()
	f.stops = append(f.stops, startCrew(ctx, reachable(h.server.Addr()), f.bots, seed, log))
	log.Info("play in a browser", "url", "http://"+reachable(netip.MustParseAddrPort(f.listener.Addr().String())).String()+"/", "bots", f.bots)
	return nil
}

func (f *webFlags) close() {
	for _, stop := range f.stops {
		stop()
	}
	if f.listener != nil {
		_ = f.listener.Close() // it is closed already, unless the server could not start
	}
}

// reachable returns the address at which this machine reaches one of its own listeners.
func reachable(addr netip.AddrPort) netip.AddrPort {
	if addr.Addr().IsUnspecified() {
		return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), addr.Port())
	}
	return addr
}
