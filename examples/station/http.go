package main

import (
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// httpTimeout bounds a request and its answer. It doesn't apply to a WebSocket once that is open.
const httpTimeout = 30 * time.Second

// serveHTTP serves in the background, until stop is called.
func serveHTTP(listener net.Listener, routes http.Handler, log *slog.Logger) (stop func()) {
	site := &http.Server{
		Handler: routes, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout,
		ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := site.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("HTTP has stopped; the game carries on", "addr", listener.Addr(), "error", err)
		}
	}()
	return func() {
		_ = site.Close() // the game is over, and nothing depends on it
		<-stopped
	}
}
