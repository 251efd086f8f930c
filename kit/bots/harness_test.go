package bots_test

import (
	"context"
	"log/slog"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/kit/bots"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// An arena is a server on a network in memory. It runs in a synctest bubble, where waiting
// takes no real time, and where a goroutine that outlives the test fails it.
type arena struct {
	t       *testing.T
	network *socket.Network
	server  *tickwire.Server
	still   bool
}

type jump struct{ Pressed bool }

func register(r *replication.Registry) {
	replication.RegisterInput(r, replication.Input[jump]{
		Name: "jump", Shape: "bool",
		Write: func(j *jump, w *wire.Writer) { w.Bool(j.Pressed) },
		Read:  func(j *jump, r *wire.Reader) { j.Pressed = r.Bool() },
	})
}

// inArena runs a test against a server on which every player has an entity, and one thing spins in view of all.
func inArena(t *testing.T, test func(t *testing.T, a *arena)) {
	synctest.Test(t, func(t *testing.T) {
		test(t, newArena(t, &socket.Network{}, tickwire.ServerConfig{}))
	})
}

func newArena(t *testing.T, network *socket.Network, cfg tickwire.ServerConfig) *arena {
	a := &arena{t: t, network: network}
	sock, err := a.network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	cfg.Socket, cfg.Logger = sock, slog.New(slog.DiscardHandler)
	a.server, err = tickwire.NewServer(cfg, register)
	require.NoError(t, err)

	w := a.server.World()
	transforms, spinner := ecs.StoreOf[ecs.Transform](w), w.Spawn()
	transforms.Set(spinner, ecs.Transform{})
	require.NoError(t, w.AddSystem(ecs.System{Name: "spin", Run: func(*ecs.World) {
		if !a.still {
			transforms.Mut(spinner).Angle += 0.1
		}
	}}))
	a.server.OnJoin(func(s *tickwire.Session) {
		player := w.Spawn()
		transforms.Set(player, ecs.Transform{})
		s.Attach(player)
	})
	a.server.OnLeave(func(s *tickwire.Session, _ error) { w.Delete(s.Entity()) })

	served := make(chan error)
	go func() { served <- a.server.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-served) })
	return a
}

// join is what a lobby would do: it yields a socket, an address and a key.
func (a *arena) join(_ context.Context, _ *bots.Bot, cfg *tickwire.ClientConfig) (err error) {
	cfg.Addr, cfg.Net.ServerKey = a.server.Addr().String(), a.server.Transport().Key().Public()
	cfg.Socket, err = a.network.Listen(netip.AddrPort{})
	return err
}

func (a *arena) run(cfg bots.Config) (*bots.Report, error) {
	if cfg.Join == nil {
		cfg.Join = a.join
	}
	return bots.Run(a.t.Context(), cfg, register)
}

func (a *arena) mustRun(cfg bots.Config) *bots.Report {
	report, err := a.run(cfg)
	require.NoError(a.t, err)
	return report
}

func (a *arena) do(f func()) { assert.NoError(a.t, a.server.Do(a.t.Context(), f)) }

// freezeAt stops the server's ticks for a time, as a stopped process would. One that outlasts the run is as good as killed.
func (a *arena) freezeAt(at, length time.Duration) {
	time.AfterFunc(at, func() {
		_ = a.server.Do(a.t.Context(), func() { // it fails if the test ends first
			select {
			case <-time.After(length):
			case <-a.t.Context().Done():
			}
		})
	})
}

func (a *arena) compare(_ context.Context, swarm []*bots.Bot) []error {
	verdicts := make([]error, len(swarm))
	a.do(func() {
		a.still = true
		for i, b := range swarm {
			verdicts[i] = a.server.Session(b.Client().ID()).Compare(b.Client())
		}
	})
	return verdicts
}
