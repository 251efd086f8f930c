//go:build !js

package web_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/web"
)

// A tcpRelay stands between clients and a site, and can break their connections.
type tcpRelay struct {
	wsURL string
	mu    sync.Mutex
	links []*tcpLink
}

type tcpLink struct {
	client, server net.Conn
	stalled        atomic.Bool
}

func newTCPRelay(t *testing.T, to site) *tcpRelay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	target, err := url.Parse(to.httpURL)
	require.NoError(t, err)
	r := &tcpRelay{wsURL: fmt.Sprintf("ws://%s/play", listener.Addr())}
	t.Cleanup(func() {
		require.NoError(t, listener.Close())
		r.each((*tcpLink).cut)
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", target.Host)
			if err != nil {
				_ = client.Close()
				continue
			}
			l := &tcpLink{client: client, server: server}
			r.mu.Lock()
			r.links = append(r.links, l)
			r.mu.Unlock()
			go l.copy(client, server)
			go l.copy(server, client)
		}
	}()
	return r
}

func (r *tcpRelay) each(do func(*tcpLink)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range r.links {
		do(l)
	}
}

func (l *tcpLink) copy(to, from net.Conn) {
	buffer := make([]byte, 4096)
	for {
		n, err := from.Read(buffer)
		if l.stalled.Load() {
			return
		}
		if _, writeErr := to.Write(buffer[:n]); err != nil || writeErr != nil {
			l.cut()
			return
		}
	}
}

func (l *tcpLink) cut() { _, _ = l.client.Close(), l.server.Close() }

// stall leaves the connections open and passes nothing, as when a phone changes network.
func (l *tcpLink) stall() { l.stalled.Store(true) }

// A udpRelay stands between one WebTransport client and a site.
type udpRelay struct {
	httpURL string
	// longest is the longest datagram that passes.
	longest atomic.Int64
}

type offer struct {
	URL               string   `json:"url"`
	CertificateHashes []string `json:"certificateHashes"`
}

func describe(t *testing.T, at site) offer {
	response := httptest.NewRecorder()
	at.ServeHTTP(response, httptest.NewRequestWithContext(t.Context(), http.MethodGet, at.httpURL, nil))
	var d struct{ WebTransport offer }
	require.NoError(t, json.Unmarshal(response.Body.Bytes(), &d))
	return d.WebTransport
}

// misdescribe returns a URL that takes a site's WebSockets, and gives its own account of WebTransport.
func misdescribe(t *testing.T, gateway *web.Server, o offer) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			gateway.ServeHTTP(w, r)
			return
		}
		text, _ := json.Marshal(o)
		_, _ = fmt.Fprintf(w, `{"protocol": "tickwire.1", "webTransport": %s}`, text)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func newUDPRelay(t *testing.T, to site, longest int64) *udpRelay {
	conn, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.Close()) })
	o := describe(t, to)
	direct, err := url.Parse(o.URL)
	require.NoError(t, err)
	server := netip.MustParseAddrPort(direct.Host)
	o.URL = fmt.Sprintf("https://%s/", conn.LocalAddr())
	r := &udpRelay{httpURL: misdescribe(t, to.Server, o)}
	r.longest.Store(longest)
	go func() {
		buffer := make([]byte, 2048)
		var client netip.AddrPort
		for {
			n, from, err := conn.ReadFromUDPAddrPort(buffer)
			if err != nil {
				return
			}
			next := client
			if from != server {
				client, next = from, server
			}
			if int64(n) <= r.longest.Load() {
				_, _ = conn.WriteToUDPAddrPort(buffer[:n], next)
			}
		}
	}()
	return r
}
