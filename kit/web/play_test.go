//go:build !js

package web_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/internal/testwalk"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/web"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestPlayersOfAllCarriersShareAWorld(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	srv := s.serve(at, tickwire.ServerConfig{})
	udp, err := tickwire.NewClient(tickwire.ClientConfig{Addr: srv.Addr().String()}, testwalk.Register)
	require.NoError(t, err)
	players := map[web.Carrier]*player{
		web.UDP:          s.add(udp),
		web.WebSocket:    s.dial(patient, at.wsURL, tickwire.ClientConfig{}),
		web.WebTransport: s.dial(patient, at.httpURL, tickwire.ClientConfig{}),
	}
	for carrier, p := range players {
		s.join(p)
		p.order(t, int(p.ID())+100)
		addr := srv.Session(p.ID()).Addr()
		assert.Equal(t, carrier, at.Carrier(addr))
		assert.Equal(t, "127.0.0.1", addr.Addr().String())
		if p.web != nil {
			assert.Equal(t, carrier, p.web.Carrier())
		}
	}
	for _, p := range players {
		for _, other := range players {
			s.until("each sees the others' orders", func() bool { return lastOrders(p.World())[int(other.ID())+100] })
		}
	}
	stats := at.Stats()
	assert.Equal(t, []int{1, 1}, []int{stats.WebSocket, stats.WebTransport})
}

func TestSessionOutlivesItsWebSocket(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{})
	srv, relay := s.serve(at, tickwire.ServerConfig{ResumeWindow: patience}), newTCPRelay(t, at)
	p := s.dial(web.Dialer{}, relay.wsURL, tickwire.ClientConfig{Link: link.Conditions{Lag: 50 * time.Millisecond, Loss: 5}})
	s.join(p)
	session, entity := srv.Session(p.ID()), p.Entity()
	for i, fault := range []func(*tcpLink){(*tcpLink).cut, (*tcpLink).stall, (*tcpLink).cut} {
		before := session.Addr()
		relay.each(fault)
		s.until("the session has moved", func() bool { return session.Addr() != before })
		s.obey(srv, p, i+1)
	}
	assert.Same(t, session, srv.Session(p.ID()))
	assert.Equal(t, entity, p.Entity())
}

func TestSessionMovesToWebSocketWhenUDPIsBlocked(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	srv, relay := s.serve(at, tickwire.ServerConfig{}), newUDPRelay(t, at, 1500)
	p := s.dial(patient, relay.httpURL, tickwire.ClientConfig{})
	s.join(p)
	session := srv.Session(p.ID())
	require.Equal(t, web.WebTransport, at.Carrier(session.Addr()))
	relay.longest.Store(0)
	s.obey(srv, p, 1)
	s.until("the session has moved", func() bool { return at.Carrier(session.Addr()) == web.WebSocket })
	assert.Equal(t, web.WebSocket, p.web.Carrier())
}

func TestClientFallsBackOnWebSocket(t *testing.T) {
	t.Parallel()
	s, at, plain := &stage{t: t}, newSite(t, allCarriers), newSite(t, web.Config{})
	s.serve(at, tickwire.ServerConfig{})
	s.serve(plain, tickwire.ServerConfig{})
	for name, p := range map[string]*player{
		"there is no WebTransport": s.dial(patient, plain.httpURL, tickwire.ClientConfig{}),
		"UDP is blocked":           s.dial(web.Dialer{FallBackAfter: 100 * time.Millisecond}, newUDPRelay(t, at, 0).httpURL, tickwire.ClientConfig{}),
		"the hash is another's":    s.dial(patient, misdescribe(t, at.Server, offer{describe(t, at).URL, []string{"00"}}), tickwire.ClientConfig{}),
		"there is no hash":         s.dial(patient, misdescribe(t, at.Server, offer{URL: describe(t, at).URL}), tickwire.ClientConfig{}),
	} {
		s.join(p)
		assert.Equal(t, web.WebSocket, p.web.Carrier(), name)
	}
}

func TestClientThatStopsTickingResumes(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{WebTransportAddr: "127.0.0.1:0", IdleTimeout: time.Second})
	srv := s.serve(at, tickwire.ServerConfig{ResumeWindow: patience})
	players := []*player{s.dial(patient, at.wsURL, tickwire.ClientConfig{}), s.dial(patient, at.httpURL, tickwire.ClientConfig{})}
	s.join(players...)
	for _, p := range players {
		p.frozen = true
	}
	for i, p := range players {
		session := srv.Session(p.ID())
		s.until("the session is away, with no carrier", func() bool { return session.Away() && at.Carrier(session.Addr()) == "" })
		p.frozen = false
		s.until("it has returned", func() bool { return !session.Away() })
		s.obey(srv, p, i+1)
	}
}

func TestTheGamesOwnCertificate(t *testing.T) {
	t.Parallel()
	routes := http.NewServeMux()
	https := httptest.NewUnstartedServer(routes)
	https.StartTLS()
	t.Cleanup(https.Close)
	gateway, err := web.Listen(web.Config{WebTransportAddr: "127.0.0.1:0", TLS: https.TLS})
	require.NoError(t, err)
	routes.Handle("/play", gateway)
	s, at := &stage{t: t}, site{gateway, https.URL + "/play", "wss" + strings.TrimPrefix(https.URL, "https") + "/play"}
	s.serve(at, tickwire.ServerConfig{})
	assert.Empty(t, describe(t, at).CertificateHashes)

	dialer := patient
	dialer.RootCAs = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: https.Certificate().Raw})
	for url, carrier := range map[string]web.Carrier{at.httpURL: web.WebTransport, at.wsURL: web.WebSocket} {
		p := s.dial(dialer, url, tickwire.ClientConfig{})
		s.join(p)
		assert.Equal(t, carrier, p.web.Carrier())
	}
}

// A tap keeps all that a socket receives.
type tap struct {
	socket.Socket
	received []byte
}

func (t *tap) Receive(now time.Time) ([]socket.Packet, bool, error) {
	packets, more, err := t.Socket.Receive(now)
	for _, packet := range packets {
		t.received = append(t.received, packet.Data...)
	}
	return packets, more, err
}

func TestSecretsTravelOnlyEncrypted(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{})
	wire := &tap{Socket: at.Server}
	tokens := make(chan []byte, 1)
	s.serve(at, tickwire.ServerConfig{Socket: wire, Net: netchan.ServerConfig{Password: "SECRET"}, Admit: func(_ context.Context, a *tickwire.Applicant) error {
		tokens <- a.Token
		return nil
	}})
	cfg := tickwire.ClientConfig{Token: []byte("SECRET token"), Net: netchan.ClientConfig{Password: "SECRET"}}
	s.join(s.dial(web.Dialer{}, at.wsURL+"?room=a&seat=SECRET", cfg))
	assert.Equal(t, cfg.Token, <-tokens)
	assert.Contains(t, string(wire.received), "connect 48")
	assert.NotContains(t, string(wire.received), "SECRET")

	// A classic client is turned away before the point at which it would send the password.
	cfg, err := web.Dialer{}.Configure(at.wsURL, cfg)
	require.NoError(t, err)
	cfg.Net.Classic = true
	classic, err := tickwire.NewClient(cfg, testwalk.Register)
	require.NoError(t, err)
	s.add(classic)
	s.until("it has been refused twice", func() bool { return at.Stats().Refused >= 2 })
	assert.Equal(t, netchan.StateChallenging, classic.Transport().State())
	assert.False(t, bytes.Contains(wire.received, []byte("steam\n")))
}

// proxyFor returns the URL of a reverse proxy that says that its client is at ip.
func proxyFor(t *testing.T, to site, ip string) string {
	target, err := url.Parse(to.httpURL)
	require.NoError(t, err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Header.Set("X-Forwarded-For", ip)
	}})
	t.Cleanup(proxy.Close)
	return "ws" + strings.TrimPrefix(proxy.URL, "http")
}

func TestBansAndLimitsSeeTheAddressBehindATrustedProxy(t *testing.T) {
	t.Parallel()
	s := &stage{t: t}
	trusting := newSite(t, web.Config{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}})
	wary := newSite(t, web.Config{})
	srv, warySrv := s.serve(trusting, tickwire.ServerConfig{Net: netchan.ServerConfig{MaxPerAddress: 1}}), s.serve(wary, tickwire.ServerConfig{})
	first, other := proxyFor(t, trusting, "192.0.2.7"), proxyFor(t, trusting, "192.0.2.8")
	dial := func(url string) *player { return s.dial(web.Dialer{}, url, tickwire.ClientConfig{}) }
	p, neighbour, disbelieved := dial(first), dial(other), dial(proxyFor(t, wary, "192.0.2.7"))
	s.join(p, neighbour, disbelieved)
	assert.Equal(t, "192.0.2.7", srv.Session(p.ID()).Addr().Addr().String())
	assert.Equal(t, "127.0.0.1", warySrv.Session(disbelieved.ID()).Addr().Addr().String())
	assert.ErrorContains(t, s.end(dial(first)), "Too many connections from your address")

	require.NoError(t, srv.Transport().Ban(netchan.Ban{Range: netip.MustParsePrefix("192.0.2.7/32")}))
	assert.ErrorIs(t, s.end(p), netchan.ErrBanned)
	assert.ErrorIs(t, s.end(dial(first)), netchan.ErrBanned)
	s.obey(srv, neighbour, 1)
}

func TestGoodbyesAreWrittenBeforeClosing(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	srv := s.serve(at, tickwire.ServerConfig{})
	var reasons []error
	srv.OnLeave(func(_ *tickwire.Session, reason error) { reasons = append(reasons, reason) })
	var leaving, staying []*player
	for _, url := range []string{at.wsURL, at.httpURL} {
		leaving, staying = append(leaving, s.dial(patient, url, tickwire.ClientConfig{})), append(staying, s.dial(patient, url, tickwire.ClientConfig{}))
	}
	s.join(append(leaving, staying...)...)
	for i, p := range leaving {
		require.NoError(t, p.Close())
		s.until("the server has heard", func() bool { return len(reasons) > i })
		assert.ErrorIs(t, reasons[i], netchan.ErrGoodbye)
	}
	s.until("their carriers have closed", func() bool { return at.Stats().WebSocket == 1 && at.Stats().WebTransport == 1 })
	require.NoError(t, srv.Close("good night"))
	for _, p := range staying {
		assert.ErrorContains(t, s.end(p), "good night")
	}
}

func TestARefusedCarrierIsNamedInTheError(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, web.Config{})
	require.NoError(t, at.Close())
	err := s.end(s.dial(web.Dialer{}, at.httpURL, tickwire.ClientConfig{Net: netchan.ClientConfig{ConnectTimeout: 3 * time.Second}}))
	require.ErrorIs(t, err, netchan.ErrNoAnswer)
	assert.ErrorContains(t, err, "the server has closed")
	assert.ErrorContains(t, err, strings.TrimPrefix(at.httpURL, "http"))
	assert.NotContains(t, err.Error(), ":27015", "the placeholder is no address of the server's")
}

func (s *stage) host(at site) *rooms.Host {
	host, err := rooms.New(rooms.Config{
		Server: tickwire.ServerConfig{Socket: at.Server, ResumeWindow: patience},
		Open: func(_ context.Context, _ *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
			return newWalkServer(cfg)
		},
	})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { require.NoError(s.t, host.Close("")) })
	s.ticks = append(s.ticks, func(now time.Time) { require.NoError(s.t, host.Tick(now)) })
	return host
}

// enter waits until a player is playing in a room, and returns its session.
func (s *stage) enter(host *rooms.Host, room string, p *player) (session *tickwire.Session) {
	s.t.Helper()
	s.until("the player is in "+room, func() bool {
		require.NoError(s.t, p.err)
		if r := host.Room(room); r != nil && r.Server() != nil && p.Connected() && p.World().Alive(p.Entity()) {
			session = r.Server().Session(p.ID())
		}
		return session != nil
	})
	return session
}

func TestRooms(t *testing.T) {
	t.Parallel()
	s, at := &stage{t: t}, newSite(t, allCarriers)
	host, relay := s.host(at), newTCPRelay(t, at)
	seats, err := host.Reserve(rooms.Reservation{Room: rooms.Spec{Name: "den", Private: true}, Create: true, Seats: 3, Hold: rooms.MaxHold})
	require.NoError(t, err)
	assert.ErrorIs(t, s.end(s.dial(patient, at.wsURL+"?room=den", tickwire.ClientConfig{})), rooms.ErrNoSeat)

	udp, err := tickwire.NewClient(tickwire.ClientConfig{Addr: tickwire.JoinAddr(host.Addr().String(), "den", seats[0])}, testwalk.Register)
	require.NoError(t, err)
	watcher := s.add(udp)
	s.enter(host, "den", watcher)
	for i, url := range []string{relay.wsURL, at.httpURL} {
		p := s.dial(patient, url+"?room=den&seat="+seats[1+i], tickwire.ClientConfig{})
		session, carrier := s.enter(host, "den", p), p.web.Carrier()
		relay.each((*tcpLink).cut)
		p.order(t, 1+i)
		s.until("the room's player on UDP sees the order", func() bool { return lastOrders(watcher.World())[1+i] })

		next := "hall-" + string(carrier)
		require.NoError(t, session.Redirect("/"+next, netchan.PublicKey{}, nil))
		assert.Equal(t, carrier, at.Carrier(s.enter(host, next, p).Addr()))
	}
}

func TestRedirectToAnotherHost(t *testing.T) {
	t.Parallel()
	s, here, there := &stage{t: t}, newSite(t, web.Config{}), newSite(t, web.Config{})
	srv, host := s.serve(here, tickwire.ServerConfig{}), s.host(there)
	errUnknown := errors.New("unknown host")
	locating := web.Dialer{ResolveURL: func(hostPort string) (string, error) {
		if hostPort != "127.0.0.1:9" {
			return "", errUnknown
		}
		return there.wsURL, nil
	}}
	redirect := func(p *player, addr string) *player {
		s.join(p)
		require.NoError(t, srv.Session(p.ID()).Redirect(addr, host.Key().Public(), nil))
		return p
	}
	assert.ErrorIs(t, s.end(redirect(s.dial(web.Dialer{}, here.wsURL, tickwire.ClientConfig{}), "127.0.0.1:9/cave")), web.ErrOtherHost)
	assert.ErrorIs(t, s.end(redirect(s.dial(locating, here.wsURL, tickwire.ClientConfig{}), "127.0.0.1:10/cave")), errUnknown)

	cfg, err := web.Dialer{}.Configure(here.wsURL, tickwire.ClientConfig{})
	require.NoError(t, err)
	bot, err := tickwire.NewClient(cfg, testwalk.Register)
	require.NoError(t, err)
	assert.ErrorIs(t, s.end(redirect(s.add(bot), "127.0.0.1:9/cave")), web.ErrOtherHost)

	p := redirect(s.dial(locating, here.wsURL, tickwire.ClientConfig{}), "127.0.0.1:9/cave")
	require.NoError(t, s.enter(host, "cave", p).Redirect("/lake", netchan.PublicKey{}, nil))
	s.enter(host, "lake", p) // "the same host" is now the second

	require.NoError(t, p.web.ConnectURL(here.wsURL, tickwire.Destination{}))
	s.join(p)
	s.obey(srv, p, 1)
}
