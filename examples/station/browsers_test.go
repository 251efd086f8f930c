package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

// freeTCPAddr returns an address that was free a moment ago.
func freeTCPAddr(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

func TestWebServesThePageAndTakesBotsByURL(t *testing.T) {
	t.Parallel()
	addr := freeTCPAddr(t)
	startServer(t, "-map", stationtest.SmallMap(t), "-web", addr, "-web-bots", "2", "-max-clients", "6")

	answer, err := http.Get("http://" + addr + "/")
	require.NoError(t, err)
	defer func() { require.NoError(t, answer.Body.Close()) }()
	page, err := io.ReadAll(answer.Body)
	require.NoError(t, err)
	assert.Contains(t, string(page), "<canvas")

	// The second run needs every seat, so the first has to have said its goodbyes.
	for _, scheme := range []string{"ws", "http"} {
		result := figures(t, "bots", "-connect", scheme+"://"+addr+"/play", "-bots", "6", "-duration", "2s")
		assert.EqualValues(t, 6, result["bots_connected"], scheme)
	}
}

// A joinWatcher is a log that calls a function when someone has joined.
type joinWatcher func()

func (joined joinWatcher) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "msg=joined") {
		joined()
	}
	return len(line), nil
}

func TestWebBotsDontHoldUpADrain(t *testing.T) {
	t.Parallel()
	ctx, signal := context.WithCancel(t.Context())
	defer signal()
	args := []string{"serve", "-listen", "127.0.0.1:0", "-map", stationtest.SmallMap(t), "-web", "127.0.0.1:0", "-web-bots", "1", "-drain", "1h"}
	ended := make(chan int, 1)
	go func() {
		ended <- run(ctx, args, environment{stderr: joinWatcher(signal), getenv: func(string) string { return "" }})
	}()
	select {
	case code := <-ended:
		assert.Zero(t, code)
	case <-time.After(stationtest.Timeout):
		t.Fatal("no bot joined, or the drain is waiting for one")
	}
}

func TestWebFlagsAreChecked(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"serve -web-bots 3":                            "-web-bots needs -web",
		"serve -web 127.0.0.1:0 -web-bots -1":          "want 0 to 200",
		"serve -web 127.0.0.1:0 -web-bots 3 -db a.db":  "run station bots",
		"serve -web 127.0.0.1":                         "missing port",
		"serve -loss 101":                              "0 to 100",
		"bots -connect ftp://127.0.0.1:1/play":         "-connect",
		"bots -connect ws://127.0.0.1:1/play -classic": "classic",
	} {
		out := runStation(t, strings.Fields(args)...)
		assert.Equal(t, 2, out.code, args)
		assert.Contains(t, out.stderr, want, args)
	}
}
