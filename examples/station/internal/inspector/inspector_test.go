package inspector

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/examples/station/internal/stationtest"
)

func TestWebRoutes(t *testing.T) {
	t.Parallel()
	const token = "a-token-for-the-tests"
	h := stationtest.Open(t, stationtest.HostConfig(stationtest.SmallMap(t)))
	var log bytes.Buffer
	stopInspector, err := Start(h.Server, Config{Addr: "127.0.0.1:0", Token: token}, slog.New(slog.NewTextHandler(&log, nil)))
	require.NoError(t, err)
	defer stopInspector()
	site := regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(log.String())
	require.NotEmpty(t, site, log.String())

	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error, 1)
	go func() { served <- h.Server.Run(ctx) }()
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
	require.NoError(t, h.Server.Drain(ctx))
	expect("/readyz", "", http.StatusServiceUnavailable, "draining")
	expect("/healthz", "", http.StatusOK, "ok")
	stop()
	require.NoError(t, <-served)
	expect("/healthz", "", http.StatusServiceUnavailable, "closed")
}
