// Package httpserver runs an HTTP server beside the game, for the inspector and for the browser game.
package httpserver

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// timeout bounds a request and its answer. It doesn't apply to a WebSocket once that is open.
const timeout = 30 * time.Second

// Start serves in the background, until stop is called. If serving fails, that is logged, and the game carries on.
func Start(listener net.Listener, routes http.Handler, log *slog.Logger) (stop func()) {
	server := &http.Server{
		Handler: routes, ReadTimeout: timeout, WriteTimeout: timeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("HTTP has stopped; the game carries on", "addr", listener.Addr(), "error", err)
		}
	}()
	return func() {
		_ = server.Close() // the game is over, and nothing depends on it
		<-stopped
	}
}
