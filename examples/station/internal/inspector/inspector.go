// Package inspector serves what -http asks for: a live view of the server's world, Prometheus metrics, and health checks.
package inspector

import (
	"fmt"
	"log/slog"
	"net"
	"net/http"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/examples/station/internal/httpserver"
	"github.com/tickwire/tickwire/examples/station/internal/usage"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/kit/inspect/metrics"
)

const (
	// TokenVariable is the environment variable that holds [Config.Token].
	TokenVariable = "TICKWIRE_HTTP_TOKEN"
	// HostsVariable is the environment variable that holds [Config.Hosts], with commas between them.
	HostsVariable = "TICKWIRE_HTTP_HOSTS"
)

// Config says where the inspector listens, and who may use it.
type Config struct {
	// Addr is a TCP address. If it is empty, nothing is served.
	Addr string
	// Token is the secret that a request must carry. Any address but loopback needs one.
	Token string
	// Hosts lists the names by which the inspector is reached.
	Hosts []string
}

// Start serves in the background, until stop is called. Call it before the server's first tick.
func Start(server *tickwire.Server, cfg Config, log *slog.Logger) (stop func(), err error) {
	if cfg.Addr == "" {
		return func() {}, nil
	}
	addr, err := net.ResolveTCPAddr("tcp", cfg.Addr)
	if err != nil {
		return nil, usage.Errorf("-http: %w", err)
	}
	if !addr.IP.IsLoopback() && cfg.Token == "" {
		return nil, usage.Errorf("-http %s is open to other machines; put a token in %s, or use 127.0.0.1:%d", cfg.Addr, TokenVariable, addr.Port)
	}
	page, err := inspect.New(server, inspect.Config{Token: cfg.Token, Hosts: cfg.Hosts, Look: lookOf})
	if err != nil {
		return nil, usage.Errorf("%s or %s: %w", TokenVariable, HostsVariable, err)
	}
	listener, err := net.ListenTCP("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("can't serve -http: %w", err)
	}
	routes := http.NewServeMux()
	routes.Handle("/", page)
	routes.Handle("GET /metrics", page.Guard(metrics.Handler(server)))
	routes.Handle("GET /healthz", inspect.Health(server))
	routes.Handle("GET /readyz", inspect.Ready(server))
	log.Info("inspector", "url", "http://"+listener.Addr().String()+"/")
	return httpserver.Start(listener, routes, log), nil
}

// lookOf says how the inspector draws an entity. It goes by components, so that it suits any map's prototypes.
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
