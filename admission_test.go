package tickwire_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
)

// gate is a server whose Admit waits for the test, in a bubble of simulated time.
type gate struct {
	t       *testing.T
	network socket.Network
	srv     *tickwire.Server
	clients []*tickwire.Client
	errs    map[*tickwire.Client]error

	verdicts  chan error
	tokens    chan []byte
	joined    int
	abandoned []error
}

func withGate(t *testing.T, net netchan.ServerConfig, test func(g *gate)) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{t: t, verdicts: make(chan error), tokens: make(chan []byte, 8), errs: map[*tickwire.Client]error{}}
		var err error
		g.srv, err = tickwire.NewServer(tickwire.ServerConfig{
			Socket: g.listen(), Net: net, AllowConsoleClients: true, Logger: slog.New(slog.DiscardHandler),
			Replication: replication.SourceConfig{Workers: 1},
			Admit: func(_ context.Context, a *tickwire.Applicant) error {
				*tickwire.Data[string](a) = "seat"
				g.tokens <- a.Token
				return <-g.verdicts
			},
		}, testgame.Register)
		require.NoError(t, err)
		g.srv.OnJoin(func(*tickwire.Session) { g.joined++ })
		g.srv.OnJoinFailed(func(a *tickwire.Applicant, reason error) {
			g.abandoned = append(g.abandoned, fmt.Errorf("%s: %w", *tickwire.Data[string](a), reason))
		})
		test(g)
		require.NoError(t, g.srv.Close(""))
	})
}

func (g *gate) listen() socket.Socket {
	sock, err := g.network.Listen(netip.AddrPort{})
	require.NoError(g.t, err)
	return sock
}

// apply runs until Admit has been called for a new client.
func (g *gate) apply(cfg tickwire.ClientConfig) *tickwire.Client {
	c := g.dial(cfg, testgame.Register)
	g.run(3 * time.Second)
	require.Len(g.t, g.tokens, 1)
	require.Equal(g.t, string(cfg.Token), string(<-g.tokens))
	return c
}

func (g *gate) dial(cfg tickwire.ClientConfig, register ...func(*replication.Registry)) *tickwire.Client {
	cfg.Socket, cfg.Addr = g.listen(), g.srv.Addr().String()
	c, err := tickwire.NewClient(cfg, register...)
	require.NoError(g.t, err)
	g.clients = append(g.clients, c)
	return c
}

func (g *gate) decide(verdict error) {
	g.verdicts <- verdict
	synctest.Wait()
}

func (g *gate) run(d time.Duration) {
	const tick = time.Second / 30
	for range d / tick {
		time.Sleep(tick)
		if err := g.srv.Tick(time.Now()); !errors.Is(err, tickwire.ErrClosed) {
			require.NoError(g.t, err)
		}
		for _, c := range g.clients {
			g.errs[c] = c.Tick(time.Now())
		}
		synctest.Wait()
	}
}

func TestAnAdmittedApplicantJoinsOrIsAbandonedOnce(t *testing.T) {
	closeServer := func(g *gate) { require.NoError(g.t, g.srv.Close("")) }
	admitUnheard := func(g *gate) {
		g.clients = nil
		g.decide(nil)
		g.run(time.Second)
	}
	cases := map[string]struct {
		then func(g *gate)
		want error // nil if nobody is abandoned
		join int
	}{
		"joins":                  {then: func(g *gate) { g.decide(nil) }, join: 1},
		"is refused":             {then: func(g *gate) { g.decide(errors.New("no")) }},
		"is refused after Close": {then: func(g *gate) { closeServer(g); g.decide(errors.New("no")) }},
		"late verdict":           {then: func(g *gate) { g.run(10 * time.Second); g.decide(nil) }, want: netchan.ErrTimeout},
		"never heard":            {then: admitUnheard, want: netchan.ErrTimeout},
		"drained by the server":  {then: func(g *gate) { g.srv.StartDrain(); g.decide(nil) }, want: netchan.ErrDraining},
		"drained":                {then: func(g *gate) { g.srv.Transport().StartDrain(); g.decide(nil) }, want: netchan.ErrDraining},
		"closed before verdict":  {then: func(g *gate) { closeServer(g); g.decide(nil) }, want: netchan.ErrShutdown},
		"closed before tick":     {then: func(g *gate) { g.decide(nil); closeServer(g) }, want: netchan.ErrShutdown},
		"closed after accept":    {then: func(g *gate) { admitUnheard(g); closeServer(g) }, want: netchan.ErrShutdown},
		"kicked unheard":         {then: func(g *gate) { admitUnheard(g); g.srv.Transport().Peers()[0].Disconnect("") }, want: netchan.ErrClosed},
		"banned": {want: netchan.ErrBanned, then: func(g *gate) {
			require.NoError(g.t, g.srv.Transport().Ban(netchan.Ban{Range: netip.MustParsePrefix("0.0.0.0/0")}))
			g.decide(nil)
		}},
		"filled meanwhile": {want: netchan.ErrServerFull, join: 1, then: func(g *gate) {
			g.apply(tickwire.ClientConfig{})
			g.decide(nil)
			g.decide(nil)
		}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			withGate(t, netchan.ServerConfig{MaxPeers: 1, Timeout: 5 * time.Second, ResumeWindow: time.Minute}, func(g *gate) {
				g.apply(tickwire.ClientConfig{})
				c.then(g)
				g.run(6 * time.Second)
				closeServer(g)
				require.Equal(g.t, c.join, g.joined)
				if c.want == nil {
					require.Empty(g.t, g.abandoned)
					return
				}
				require.Len(g.t, g.abandoned, 1)
				require.ErrorIs(g.t, g.abandoned[0], c.want)
				require.ErrorContains(g.t, g.abandoned[0], "seat: ")
			})
		})
	}
}

func TestAConsoleClientIsAbandonedWhenItLeaves(t *testing.T) {
	withGate(t, netchan.ServerConfig{}, func(g *gate) {
		c, err := netchan.NewClient(g.listen(), g.srv.Addr(), netchan.ClientConfig{Classic: true})
		require.NoError(g.t, err)
		for step := range 10 {
			require.NoError(g.t, errors.Join(c.Pump(time.Now(), func(netchan.Event) {}), c.Flush(time.Now())))
			g.run(100 * time.Millisecond)
			if step == 3 {
				g.decide(nil)
			}
		}
		require.Equal(g.t, netchan.StateActive, c.State())
		require.Empty(g.t, g.abandoned)
		require.NoError(g.t, c.Close())
		g.run(time.Second)
		require.Len(g.t, g.abandoned, 1)
		require.ErrorIs(g.t, g.abandoned[0], netchan.ErrGoodbye)
	})
}

func TestAdmitsErrorReachesTheClientAsItself(t *testing.T) {
	errUnpaid := errors.New("the subscription has lapsed")
	withGate(t, netchan.ServerConfig{}, func(g *gate) {
		refusalFor := func(verdict error) error {
			c := g.apply(tickwire.ClientConfig{})
			g.decide(fmt.Errorf("account 7: %w", verdict))
			g.run(time.Second)
			require.ErrorIs(g.t, g.errs[c], netchan.ErrRejected)
			require.ErrorContains(g.t, g.errs[c], "account 7: "+verdict.Error())
			return g.errs[c]
		}
		for _, verdict := range []error{errUnpaid, netchan.ErrServerFull, netchan.ErrBanned} {
			require.ErrorIs(g.t, refusalFor(verdict), verdict)
		}
		// A loop that saw one of these would take it that the client had been stopped on purpose.
		for _, verdict := range []error{tickwire.ErrClosed, context.Canceled} {
			require.NotErrorIs(g.t, refusalFor(verdict), verdict)
		}
	})
}

func TestAnotherBuildIsErrVersion(t *testing.T) {
	withGate(t, netchan.ServerConfig{}, func(g *gate) {
		sealed, classic := g.dial(tickwire.ClientConfig{}), g.dial(tickwire.ClientConfig{Net: netchan.ClientConfig{Classic: true}})
		g.run(time.Second)
		for _, c := range []*tickwire.Client{sealed, classic} {
			require.ErrorIs(g.t, g.errs[c], netchan.ErrVersion)
			require.ErrorIs(g.t, g.errs[c], netchan.ErrRejected)
			require.ErrorContains(g.t, g.errs[c], "schema hash")
		}
	})
}

func TestTheLongestTokenReachesAdmit(t *testing.T) {
	token := make([]byte, tickwire.MaxToken)
	_, err := rand.NewChaCha8([32]byte{}).Read(token)
	require.NoError(t, err)
	withGate(t, netchan.ServerConfig{}, func(g *gate) {
		classic := netchan.ClientConfig{Classic: true}
		g.apply(tickwire.ClientConfig{Token: token, Link: link.Conditions{Lag: 100 * time.Millisecond, Loss: 5}})
		g.apply(tickwire.ClientConfig{Token: token[:tickwire.MaxClassicToken], Net: classic})
		g.decide(nil)
		g.decide(nil)
		g.run(2 * time.Second)
		require.Equal(g.t, 2, g.joined)

		_, err := tickwire.NewClient(tickwire.ClientConfig{Socket: g.listen(), Token: token[:tickwire.MaxClassicToken+1], Net: classic})
		require.ErrorContains(g.t, err, "classic mode")
	})
}
