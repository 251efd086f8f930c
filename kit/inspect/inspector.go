package inspect

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
)

//go:embed assets
var assets embed.FS

// patience is how long a request waits for a tick before it is answered with status 503.
const patience = 3 * time.Second

// ErrConfig matches every error from [New] and [NewHostInspector].
var ErrConfig = errors.New("inspect: invalid configuration")

// Config configures an [Inspector]. The zero value works, for browsers on this machine.
type Config struct {
	// Token admits requests from anywhere, and is then required of all: as "Authorization: Bearer",
	// or typed into the page. It is at least [MinToken] characters of printable ASCII, without spaces.
	// Only TLS, which is yours to add, keeps it from those who can read the traffic.
	Token string
	// Hosts lists the names, without a port, by which the inspector may be reached, besides
	// localhost and IP addresses. It needs a Token.
	Hosts []string
	// Look says how to draw the instances of a prototype. It is called once for each prototype, on the tick's
	// goroutine.
	Look func(*ecs.Prototype) Look
}

// A Look is how the map draws an entity. In the zero value, the page chooses.
type Look struct {
	// Color is a CSS colour.
	Color string `json:"color"`
	// Size is the side of the entity's square, in world units.
	Size float64 `json:"size"`
	// Layer sets the drawing order: higher layers are on top. Within a layer, the rarer prototype is on top.
	Layer int `json:"layer"`
}

// An Inspector serves the page and its data. Below the root of a site, mount it with
// [http.StripPrefix] at a path that ends in a slash.
type Inspector struct {
	server *tickwire.Server
	gate   gate
	files  http.Handler
	// turn lets one request at a time at the world, so that many pages cost a tick no more than one.
	turn  chan struct{}
	watch *watch
}

// New returns a server's inspector. It does not touch the server until a page asks for data. The error matches
// [ErrConfig].
func New(srv *tickwire.Server, cfg Config) (*Inspector, error) {
	gate, err := newGate(cfg)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	}
	return newInspector(srv, gate, cfg.Look), nil
}

func newInspector(srv *tickwire.Server, gate gate, look func(*ecs.Prototype) Look) *Inspector {
	return &Inspector{server: srv, gate: gate, files: pageFiles(), turn: make(chan struct{}, 1), watch: newWatch(srv, look)}
}

func pageFiles() http.Handler {
	page, _ := fs.Sub(assets, "assets") // the name is valid
	return http.FileServerFS(page)
}

// Guard puts another handler, such as that of the metrics, behind the inspector's checks of host and token.
func (in *Inspector) Guard(next http.Handler) http.Handler { return in.gate.guard(next) }

// ServeHTTP answers GET and HEAD. The page's own files hold nothing of the game, and need no token.
func (in *Inspector) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case !in.gate.admitPage(w, r):
	case r.URL.Path != "/frame":
		in.files.ServeHTTP(w, r)
	case in.gate.admitCaller(w, r):
		in.serveFrame(w, r)
	}
}

func (in *Inspector) serveFrame(w http.ResponseWriter, r *http.Request) {
	q, err := parseQuestion(r.URL.Query())
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	f, err := in.ask(r.Context(), q)
	if err != nil {
		unavailable(w, err)
		return
	}
	writeJSON(w, f)
}

func writeJSON[T *frame | roomList](w http.ResponseWriter, answer T) {
	body, err := json.Marshal(answer)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body) // it fails only if the page has gone
}

func (in *Inspector) ask(ctx context.Context, q question) (f *frame, err error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	select {
	case in.turn <- struct{}{}:
		defer func() { <-in.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	err = in.server.Do(ctx, func() { f = in.watch.answer(q) })
	return f, err
}

// Health returns a handler that answers 200 if the server runs a tick within 3 seconds, and
// 503 if it is stuck or closed. It tells nothing else, so it needs no guard.
func Health(srv *tickwire.Server) http.Handler {
	p := &probe{server: srv, turn: make(chan struct{}, 1)}
	return healthOf(p.awaitTick)
}

func healthOf(awaitTick func(context.Context) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		w.Header().Set("Cache-Control", "no-store")
		if err := awaitTick(ctx); err != nil {
			unavailable(w, err)
			return
		}
		fmt.Fprintln(w, "ok")
	})
}

// Ready returns a handler for a load balancer's check of readiness. It answers as [Health]
// does, but with 503 from the moment that the server starts to drain.
func Ready(srv *tickwire.Server) http.Handler {
	return unlessDraining(srv.Draining, Health(srv))
}

func unlessDraining(draining func() bool, health http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !draining() {
			health.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		http.Error(w, "the server is draining", http.StatusServiceUnavailable)
	})
}

// A probe lets those who wait for a tick share one call, so that strangers can't crowd out the game's own.
type probe struct {
	server   *tickwire.Server
	turn     chan struct{}
	answered atomic.Uint64
}

func (p *probe) awaitTick(ctx context.Context) error {
	before := p.answered.Load()
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.answered.Load() != before {
		return nil
	}
	return p.server.Do(ctx, func() { p.answered.Add(1) })
}

func unavailable(w http.ResponseWriter, err error) {
	reason := "the server is not ticking"
	if errors.Is(err, tickwire.ErrClosed) {
		reason = "the server has closed"
	}
	http.Error(w, reason, http.StatusServiceUnavailable)
}
