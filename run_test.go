package tickwire_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

// These tests call Run, each loop on a goroutine of its own, in a bubble whose clock is simulated.

// A runner is a server or a client.
type runner interface {
	Run(ctx context.Context) error
	Do(ctx context.Context, f func()) error
}

// A running loop ends with its test, or by stop.
type running struct {
	t      *testing.T
	loop   runner
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func startLoop(t *testing.T, loop runner) *running {
	ctx, cancel := context.WithCancel(context.Background())
	r := &running{t: t, loop: loop, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.err = loop.Run(ctx)
	}()
	t.Cleanup(func() { _ = r.stop() })
	return r
}

func (r *running) wait() error {
	<-r.done
	return r.err
}

func (r *running) stop() error {
	r.cancel()
	return r.wait()
}

func (r *running) do(f func()) {
	r.t.Helper()
	require.NoError(r.t, r.loop.Do(r.t.Context(), f))
}

// await asks on each of the loop's ticks whether a condition holds, for up to 1,000 ticks.
func (r *running) await(condition func() bool) {
	r.t.Helper()
	holds := false
	for n := 0; !holds; n++ {
		require.Less(r.t, n, 1000)
		r.do(func() { holds = condition() })
		time.Sleep(time.Millisecond)
	}
}

func clientInProcess(t *testing.T, network *socket.Network, srv *tickwire.Server, cfg tickwire.ClientConfig) *tickwire.Client {
	t.Helper()
	var err error
	cfg.Addr = srv.Addr().String()
	if cfg.OpenSocket == nil {
		cfg.Socket, err = network.Listen(netip.AddrPort{})
		require.NoError(t, err)
	}
	c, err := tickwire.NewClient(cfg, testgame.Register)
	require.NoError(t, err)
	return c
}

func hasState(c *tickwire.Client) func() bool { return func() bool { return c.Replica().Tick() != 0 } }

func TestServersRunDeliversWhatWasSentBeforeItEnds(t *testing.T) {
	for _, byClose := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var network socket.Network
			srv := inProcess(t, &network, tickwire.ServerConfig{})
			c := clientInProcess(t, &network, srv, tickwire.ClientConfig{Link: badLink})
			notices := record[testgame.Notice](c.Bus())
			server, client := startLoop(t, srv), startLoop(t, c)
			client.await(hasState(c))

			server.do(func() {
				for range 10 {
					assert.NoError(t, events.Send(srv.Bus(), events.Everyone(), testgame.Notice{Text: strings.Repeat("x", 300)}))
				}
				if byClose {
					assert.NoError(t, srv.Close("closing time"))
				}
			})
			require.NoError(t, server.stop())
			assert.ErrorIs(t, client.wait(), netchan.ErrShutdown)
			assert.Len(t, *notices, 10)
		})
	}
}

func TestClientsRunDeliversWhatWasSentBeforeItEnds(t *testing.T) {
	for _, byClose := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			var network socket.Network
			srv := inProcess(t, &network, tickwire.ServerConfig{})
			c := clientInProcess(t, &network, srv, tickwire.ClientConfig{Link: link.Conditions{Lag: 50 * time.Millisecond, Loss: 50}})
			says := record[testgame.Say](srv.Bus())
			server, client := startLoop(t, srv), startLoop(t, c)
			client.await(hasState(c))

			client.do(func() {
				for range 10 {
					assert.NoError(t, events.SendToServer(c.Bus(), testgame.Say{}))
				}
				if byClose {
					assert.NoError(t, c.Close())
				}
			})
			require.NoError(t, client.stop())
			server.await(func() bool { return srv.Stats().Leaves == 1 })
			assert.Len(t, *says, 10)
		})
	}
}

func TestRunEndsInBoundedTimeWhenTheOtherEndHasGone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		srv := inProcess(t, &network, tickwire.ServerConfig{})
		c := clientInProcess(t, &network, srv, tickwire.ClientConfig{})
		server, client := startLoop(t, srv), startLoop(t, c)
		client.await(hasState(c))
		client.do(func() {
			deaf, err := new(socket.Network).Listen(netip.AddrPort{})
			assert.NoError(t, errors.Join(err, c.Transport().ReplaceSocket(deaf).Close(), events.SendToServer(c.Bus(), testgame.Say{})))
		})
		server.do(func() { assert.NoError(t, events.Send(srv.Bus(), events.Everyone(), testgame.Notice{})) })

		start := time.Now()
		client.cancel()
		require.NoError(t, errors.Join(server.stop(), client.wait()))
		assert.Less(t, time.Since(start), 6*time.Second)
	})
}

func TestDrainBesideRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		srv := inProcess(t, &network, tickwire.ServerConfig{})
		c := clientInProcess(t, &network, srv, tickwire.ClientConfig{})
		server, client := startLoop(t, srv), startLoop(t, c)
		client.await(hasState(c))

		brief, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		require.ErrorIs(t, srv.Drain(brief), context.DeadlineExceeded)
		assert.True(t, srv.Draining())
		assert.ErrorIs(t, clientInProcess(t, &network, srv, tickwire.ClientConfig{}).Run(t.Context()), netchan.ErrDraining)
		client.do(func() { assert.True(t, c.Connected()) })

		time.AfterFunc(time.Minute, client.cancel)
		start := time.Now()
		require.NoError(t, srv.Drain(t.Context()))
		assert.InDelta(t, time.Minute, time.Since(start), float64(100*time.Millisecond))
		assert.NoError(t, srv.Drain(brief), "it is over, whatever the context")
		assert.NoError(t, server.stop())
	})
}

func TestRunFollowsARedirectOnItsOwnSocketWhileTheNameIsLookedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		token, shown := bytes.Repeat([]byte("t"), tickwire.MaxToken), make(chan []byte, 1)
		first := inProcess(t, &network, tickwire.ServerConfig{})
		second := inProcess(t, &network, tickwire.ServerConfig{Admit: func(_ context.Context, a *tickwire.Applicant) error {
			shown <- a.Token
			return nil
		}})
		key := second.Transport().Key().Public()
		first.OnJoin(func(s *tickwire.Session) { assert.NoError(t, s.Redirect("second.invalid:1", key, token)) })
		c := clientInProcess(t, &network, first, tickwire.ClientConfig{})
		asked, answer := make(chan string), make(chan struct{})
		c.SetResolver(func(_ context.Context, addr string) (netip.AddrPort, error) {
			asked <- addr
			<-answer
			return second.Addr(), nil
		})
		startLoop(t, first)
		startLoop(t, second)
		client := startLoop(t, c)

		assert.Equal(t, "second.invalid:1", <-asked)

		var before ecs.Tick
		client.do(func() { before = c.World().Tick() })
		time.Sleep(3 * time.Second)
		client.do(func() { assert.InDelta(t, 90, float64(c.World().Tick()-before), 2, "it ticks meanwhile") })
		close(answer)
		assert.Equal(t, token, <-shown)
		client.await(hasState(c))
	})
}

func TestFailedLookupEndsRunWhichMayBeCalledAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var network socket.Network
		srv := inProcess(t, &network, tickwire.ServerConfig{})
		c := clientInProcess(t, &network, srv, tickwire.ClientConfig{})
		startLoop(t, srv)
		c.SetResolver(func(ctx context.Context, _ string) (netip.AddrPort, error) {
			<-ctx.Done()
			return netip.AddrPort{}, &net.DNSError{Err: "no answer", IsTimeout: true}
		})
		require.NoError(t, c.Connect(tickwire.Destination{Addr: "slow.invalid"}))
		err := c.Run(t.Context())
		assert.ErrorIs(t, err, netchan.ErrNoAnswer)
		assert.ErrorAs(t, err, new(*net.DNSError))
		assert.ErrorContains(t, c.Reconnect(), "Destination.Socket", "its socket went with the connection")

		c.SetResolver(socket.Resolve)
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		require.NoError(t, c.Connect(tickwire.Destination{Addr: srv.Addr().String(), Socket: sock}))
		startLoop(t, c).await(hasState(c))
	})
}

// A phone opens sockets only while it has a network, and counts those that are open.
type phone struct {
	network *socket.Network
	offline bool
	opened  []*phoneSocket
}

// A phoneSocket can lose its route, and then fails only to send.
type phoneSocket struct {
	socket.Socket
	stranded, closed bool
}

var errNoRoute = errors.New("no route")

func (p *phone) open(netip.AddrPort) (socket.Socket, error) {
	if p.offline {
		return nil, errNoRoute
	}
	sock, err := p.network.Listen(netip.AddrPort{})
	p.opened = append(p.opened, &phoneSocket{Socket: sock})
	return p.opened[len(p.opened)-1], err
}

func (s *phoneSocket) Send(now time.Time, packets []socket.Packet) error {
	if s.stranded {
		return errNoRoute
	}
	return s.Socket.Send(now, packets)
}

func (s *phoneSocket) Close() error {
	s.closed = true
	return s.Socket.Close()
}

func TestRunOutlivesItsSocket(t *testing.T) {
	for name, harm := range map[string]func(*phoneSocket){
		"broken":   func(s *phoneSocket) { _ = s.Socket.Close() },
		"stranded": func(s *phoneSocket) { s.stranded = true },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				p := &phone{network: new(socket.Network)}
				srv := inProcess(t, p.network, tickwire.ServerConfig{ResumeWindow: time.Minute})
				c := clientInProcess(t, p.network, srv, tickwire.ClientConfig{OpenSocket: p.open})
				server, client := startLoop(t, srv), startLoop(t, c)
				client.await(hasState(c))

				client.do(func() { harm(p.opened[0]); p.offline = true })
				time.Sleep(45 * time.Second)
				client.do(func() { assert.True(t, c.Away()); p.offline = false })
				time.Sleep(time.Second)
				client.do(func() { assert.False(t, c.Away()) })
				server.do(func() { assert.EqualValues(t, 1, srv.Stats().Resumes) })

				client.do(func() { harm(p.opened[1]); p.offline = true })
				assert.ErrorIs(t, client.wait(), netchan.ErrTimeout)
				require.Len(t, p.opened, 2)
				assert.True(t, p.opened[0].closed && p.opened[1].closed)
			})
		})
	}
}

func TestGivenSocketThatBreaksIsTheGamesToReplace(t *testing.T) {
	var network socket.Network
	srv := inProcess(t, &network, tickwire.ServerConfig{})
	sock, err := network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	c, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String(), Socket: sock}, testgame.Register)
	require.NoError(t, errors.Join(err, sock.Close()))
	require.ErrorIs(t, c.Tick(time.Unix(1, 0)), net.ErrClosed)

	sock, err = network.Listen(netip.AddrPort{})
	require.NoError(t, err)
	c.Transport().ReplaceSocket(sock)
	for tick := range 30 {
		now := time.Unix(2, 0).Add(time.Duration(tick) * time.Second / 30)
		require.NoError(t, errors.Join(c.Tick(now), srv.Tick(now)))
	}
	assert.True(t, c.Connected())
}
