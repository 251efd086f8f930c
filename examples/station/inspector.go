package main

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"strings"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
)

const (
	// tokenVariable holds the inspector's token, and hostsVariable the names by which it is reached, between commas.
	tokenVariable = "TICKWIRE_HTTP_TOKEN"
	hostsVariable = "TICKWIRE_HTTP_HOSTS"
)

type inspectorFlags struct{ addr string }

func (f *inspectorFlags) declare(flags *flag.FlagSet) {
	flags.StringVar(&f.addr, "http", "", "serve the inspector, /metrics, /healthz and /readyz on this `address`, such as 127.0.0.1:8080;\nany but loopback needs a token in "+tokenVariable)
}

// start comes before the server's first tick. If it fails, it closes the server.
func (f *inspectorFlags) start(server *tickwire.Server, env environment) (stop func(), err error) {
	if f.addr == "" {
		return func() {}, nil
	}
	listener, routes, err := f.listen(server, env)
	if err != nil {
		return nil, errors.Join(err, server.Close("the server could not start"))
	}
	log := env.logger()
	log.Info("inspector", "url", "http://"+listener.Addr().String()+"/")
	return serveHTTP(listener, routes, log), nil
}

func (f *inspectorFlags) listen(server *tickwire.Server, env environment) (net.Listener, http.Handler, error) {
	addr, err := net.ResolveTCPAddr("tcp", f.addr)
	if err != nil {
		return nil, nil, usagef("-http: %w", err)
	}
	cfg := inspect.Config{Token: env.getenv(tokenVariable), Look: lookOf}
	cfg.Hosts = strings.FieldsFunc(env.getenv(hostsVariable), func(r rune) bool { return r == ',' || r == ' ' })
	if !addr.IP.IsLoopback() && cfg.Token == "" {
		return nil, nil, usagef("-http %s is open to other machines; put a token in %s, or use 127.0.0.1:%d", f.addr, tokenVariable, addr.Port)
	}
	inspector, err := inspect.New(server, cfg)
	if err != nil {
		return nil, nil, usagef("%s or %s: %w", tokenVariable, hostsVariable, err)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, nil, fmt.Errorf("can't serve -http: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("/", inspector)
	routes.Handle("GET /metrics", inspector.Guard(metrics.Handler(server)))
	routes.Handle("GET /healthz", inspect.Health(server))
	routes.Handle("GET /readyz", inspect.Ready(server))
	return listener, routes, nil
}

// lookOf goes by components, so that it suits any map's prototypes.
func lookOf(p *ecs.Prototype) inspect.Look {
	var look inspect.Look
	appearance := ecs.Provided[game.Appearance](p)
	switch {
	case appearance == nil:
		return look
	case ecs.Provided[game.Player](p) != nil:
		look = inspect.Look{Color: "#ffd166", Size: 0.6}
	case ecs.Provided[game.Door](p) != nil:
		look = inspect.Look{Color: "#d98e5f", Size: 0.8}
	case appearance.Glyph == "=":
		look = inspect.Look{Color: "#5fa8d8", Size: 1}
	case ecs.Provided[game.Solid](p) != nil:
		look = inspect.Look{Color: "#66768d", Size: 1}
	case ecs.Provided[game.Item](p) != nil:
		look = inspect.Look{Color: "#ff8fa3", Size: 0.3}
	case ecs.Provided[game.Machine](p) != nil:
		look = inspect.Look{Color: "#6fbf73", Size: 0.5}
	case appearance.Layer >= 2:
		look = inspect.Look{Color: "#7d6fb3", Size: 0.55}
	case appearance.Layer == 1:
		look = inspect.Look{Color: "#4a6a80", Size: 0.3}
	default:
		look = inspect.Look{Color: "#2b3c4f", Size: 0.18}
	}
	look.Layer = int(appearance.Layer)
	return look
}
