//go:build !js

package web

import (
	"bufio"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
)

// ServeHTTP accepts a WebSocket, and answers a plain GET with the description by which a client finds WebTransport. It
// may be mounted at any path. For a WebSocket it returns when that has closed.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	originErr := s.cfg.checkOrigin(r, WebSocket)
	switch {
	case originErr != nil:
		s.refuse(w, http.StatusForbidden, originErr.Error())
	case s.closed.Load():
		s.refuse(w, http.StatusServiceUnavailable, "the server has closed")
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		s.refuse(w, http.StatusMethodNotAllowed, "only GET is allowed")
	case r.Header.Get("Upgrade") == "":
		s.describe(w, r)
	case !offersProtocol(r):
		s.refuse(w, http.StatusBadRequest, "ask for the WebSocket subprotocol "+protocol)
	default:
		s.serveWebSocket(w, r)
	}
}

func (s *Server) refuse(w http.ResponseWriter, status int, reason string) {
	s.refused.Add(1)
	http.Error(w, reason, status)
}

func offersProtocol(r *http.Request) bool {
	offered := strings.Split(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",")
	return slices.ContainsFunc(offered, func(name string) bool { return strings.TrimSpace(name) == protocol })
}

func (s *Server) describe(w http.ResponseWriter, r *http.Request) {
	d := description{Protocol: protocol}
	if s.webTransport != nil {
		d.WebTransport = s.webTransport.describe(r.Host)
	}
	if origin := r.Header.Get("Origin"); origin != "" {
		w.Header().Set("Access-Control-Allow-Origin", origin)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(d) // it fails only if the client has gone
}

func (s *Server) serveWebSocket(w http.ResponseWriter, r *http.Request) {
	ip, err := s.cfg.clientIP(r)
	if err != nil {
		s.refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	addr, err := s.addresses.take(time.Now(), ip)
	if errors.Is(err, errServerFull) {
		s.refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	if err != nil {
		s.refuse(w, http.StatusTooManyRequests, err.Error())
		return
	}
	defer func() { s.addresses.release(time.Now(), addr) }()

	hijack := &hijackRecorder{ResponseWriter: w}
	// The library's own check of the origin is skipped, since ours has been made.
	conn, err := websocket.Accept(hijack, r, &websocket.AcceptOptions{Subprotocols: []string{protocol}, InsecureSkipVerify: true})
	if err != nil {
		s.refused.Add(1) // Accept has answered
		return
	}
	defer func() { _ = conn.CloseNow() }() // it frees the library's buffers
	s.serve(addr, WebSocket, newWebSocketPipe(conn, hijack.conn), func(reason string) {
		_ = conn.Close(websocket.StatusPolicyViolation, reason) // it is aborted next in any case
	})
}

// A hijackRecorder keeps the connection that the WebSocket library takes from the HTTP server.
type hijackRecorder struct {
	http.ResponseWriter
	conn net.Conn
}

func (h *hijackRecorder) Hijack() (conn net.Conn, buffers *bufio.ReadWriter, err error) {
	h.conn, buffers, err = http.NewResponseController(h.ResponseWriter).Hijack()
	return h.conn, buffers, err
}

// WriteHeaderNow passes on the call by which the library has the Gin framework send the response before the connection is taken.
func (h *hijackRecorder) WriteHeaderNow() {
	if gin, ok := h.ResponseWriter.(interface{ WriteHeaderNow() }); ok {
		gin.WriteHeaderNow()
	}
}
