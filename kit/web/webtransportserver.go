//go:build !js

package web

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	"github.com/quic-go/webtransport-go"
)

// maxHeaderBytes bounds the headers of a request for a session.
const maxHeaderBytes = 8 << 10

// A webTransportServer takes QUIC connections on a port of its own, and one session on each.
type webTransportServer struct {
	server       *Server
	udp          *net.UDPConn
	transport    *quic.Transport
	sessions     *webtransport.Server
	certificates *certificates // nil if the game has its own
	running      sync.WaitGroup
}

// A quicClient is what a request needs to know of its connection. It is in their context, under quicClientKey.
type quicClient struct {
	addr       netip.AddrPort
	conn       *quic.Conn
	hasSession atomic.Bool
	// holders counts the connection and its session. The address is released when both have ended.
	holders atomic.Int32
}

type quicClientKey struct{}

func listenWebTransport(s *Server) (*webTransportServer, error) {
	local, err := net.ResolveUDPAddr("udp", s.cfg.WebTransportAddr)
	if err != nil {
		return nil, err
	}
	udp, err := net.ListenUDP("udp", local)
	if err != nil {
		return nil, err
	}
	w := &webTransportServer{server: s, udp: udp}
	// Every client must first echo a token, so that a forged address can use up nobody's limits.
	w.transport = &quic.Transport{Conn: udp, VerifySourceAddress: func(net.Addr) bool { return true }, ConnContext: w.admit}
	w.sessions = &webtransport.Server{
		H3:          &http3.Server{Handler: http.HandlerFunc(w.serveSession), MaxHeaderBytes: maxHeaderBytes},
		CheckOrigin: func(*http.Request) bool { return true }, // serveSession has done that
	}
	listener, err := w.transport.Listen(http3.ConfigureTLSConfig(w.tlsConfig()), quicConfig())
	if err != nil {
		return nil, errors.Join(err, udp.Close())
	}
	w.running.Go(func() { w.accept(listener) })
	return w, nil
}

func (w *webTransportServer) tlsConfig() *tls.Config {
	if given := w.server.cfg.TLS; given != nil {
		return given
	}
	w.certificates = &certificates{}
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		current, _, err := w.certificates.at(time.Now())
		return current, err
	}}
}

// admit counts a connection against the limits, from before its TLS handshake until ctx ends with it.
func (w *webTransportServer) admit(ctx context.Context, info *quic.ClientInfo) (context.Context, error) {
	ip, _ := parseIP(info.RemoteAddr.String())
	addr, err := w.server.addresses.take(time.Now(), ip)
	if err != nil {
		w.server.refused.Add(1)
		return nil, err
	}
	client := &quicClient{addr: addr}
	client.holders.Store(1)
	context.AfterFunc(ctx, func() { w.release(client) })
	return context.WithValue(ctx, quicClientKey{}, client), nil
}

func (w *webTransportServer) release(client *quicClient) {
	if client.holders.Add(-1) == 0 {
		w.server.addresses.release(time.Now(), client.addr)
	}
}

func (w *webTransportServer) accept(listener *quic.Listener) {
	for {
		conn, err := listener.Accept(context.Background())
		if err != nil {
			return // the transport has been closed
		}
		client := conn.Context().Value(quicClientKey{}).(*quicClient)
		client.conn = conn
		w.running.Go(func() {
			impatience := time.AfterFunc(w.server.cfg.IdleTimeout, func() {
				if !client.hasSession.Load() {
					closeQUIC(conn)
				}
			})
			defer impatience.Stop()
			defer closeQUIC(conn)
			_ = w.sessions.ServeQUICConn(conn) // a peer's failures are not logged
		})
	}
}

func (w *webTransportServer) serveSession(response http.ResponseWriter, r *http.Request) {
	s, client := w.server, r.Context().Value(quicClientKey{}).(*quicClient)
	if err := s.cfg.checkOrigin(r, WebTransport); err != nil {
		s.refuse(response, http.StatusForbidden, err.Error())
		return
	}
	session, err := w.sessions.Upgrade(response, r)
	if err != nil {
		s.refuse(response, http.StatusBadRequest, "this port takes one WebTransport session on each connection")
		return
	}
	// This fails for a second session, and if the connection has ended and its address may be another's.
	if client.hasSession.Swap(true) || !client.holders.CompareAndSwap(1, 2) {
		closeQUIC(client.conn)
		return
	}
	defer w.release(client)
	s.serve(client.addr, WebTransport, &webTransportPipe{session: session, conn: client.conn}, func(reason string) {
		_ = session.CloseWithError(0, reason) // it is aborted next in any case
		time.Sleep(flushPause)
	})
}

// describe tells a client that reached the handler at host how to connect. It returns nil if no certificate can be made.
func (w *webTransportServer) describe(host string) *webTransportDescription {
	d := &webTransportDescription{URL: w.server.cfg.WebTransportURL}
	if d.URL == "" {
		local, name := w.udp.LocalAddr().(*net.UDPAddr), hostnameOf(host)
		if w.certificates != nil && local.IP.IsLoopback() && isLoopbackName(name) {
			name = local.IP.String() // a browser tries only one of localhost's two addresses
		}
		d.URL = "https://" + net.JoinHostPort(name, strconv.Itoa(local.Port)) + "/"
	}
	if w.certificates != nil {
		current, next, err := w.certificates.at(time.Now())
		if err != nil {
			return nil
		}
		d.CertificateHashes = []string{certificateHash(current.Certificate[0]), certificateHash(next.Certificate[0])}
	}
	return d
}

func (w *webTransportServer) close() error {
	err := errors.Join(w.sessions.Close(), w.transport.Close(), w.udp.Close())
	w.running.Wait()
	return err
}
