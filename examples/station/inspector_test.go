package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
)

func TestWebRoutes(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-tests"
	h, err := (&hostFlags{mapFile: smallMap(t)}).open(tickwire.ServerConfig{Addr: "127.0.0.1:0"}, 1)
	require.NoError(t, err)
	var log bytes.Buffer
	env := environment{stderr: &log, getenv: func(name string) string { return map[string]string{tokenVariable: token}[name] }}
	stopInspector, err := (&inspectorFlags{addr: "127.0.0.1:0"}).start(h.server, env)
	require.NoError(t, err)
	defer stopInspector()
	site := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(log.String())
	require.NotEmpty(t, site, log.String())

	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- h.server.Run(ctx) }()
	expect := func(path, token string, status int, text string) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, site+path, nil)
		require.NoError(t, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		defer func() { assert.NoError(t, response.Body.Close()) }()
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		assert.Equal(t, status, response.StatusCode, path)
		assert.Contains(t, string(body), text)
	}
	expect("/", "", http.StatusOK, "Tickwire inspector")
	expect("/healthz", "", http.StatusOK, "ok")
	expect("/frame", "", http.StatusUnauthorized, "token")
	expect("/metrics", "", http.StatusUnauthorized, "token")
	expect("/frame", token, http.StatusOK, `"name":"Airlock","color":"#`)
	expect("/metrics", token, http.StatusOK, "tickwire_entities 9") // five of the map, and four chunks of tiles
	expect("/readyz", "", http.StatusOK, "ok")
	require.NoError(t, h.server.Drain(ctx))
	expect("/readyz", "", http.StatusServiceUnavailable, "draining")
	expect("/healthz", "", http.StatusOK, "ok")
	stop()
	require.NoError(t, <-served)
	expect("/healthz", "", http.StatusServiceUnavailable, "closed")
}

// Each of these is refused before anything listens for HTTP, or sends.
func TestMistakesInWebAndPlayFlags(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		tokenVariable:  {"serve", "-listen", "127.0.0.1:0", "-map", smallMap(t), "-http", ":0"},
		"missing port": {"-map", smallMap(t), "-http", "8080"},
		"0 to 100":     {"play", "-loss", "101"},
	} {
		out := runStation(t, args...)
		assert.Equal(t, 2, out.code, args)
		assert.Contains(t, out.stderr, want)
	}
}
