package inspect

import (
	"cmp"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const testToken = "a-token-for-the-tests"

// These requests are handed straight to the handler. None goes on a network.
func TestWhoMayLook(t *testing.T) {
	const stranger = "192.0.2.1:5000"
	open, locked := Config{}, Config{Token: testToken, Hosts: []string{"Game.Example"}}
	cases := []struct {
		name                      string
		cfg                       Config
		host, from, header, value string
		want                      int
	}{
		{name: "localhost", cfg: open, want: 200},
		{name: "IPv6", cfg: open, host: "[::1]:8080", from: "[::1]:5000", want: 200},
		{name: "no port", cfg: open, host: "127.0.0.1", want: 200},
		{name: "a rebound name", cfg: open, host: "other.example:8080", want: 421},
		{name: "a name that starts well", cfg: open, host: "localhost.other.example", want: 421},
		{name: "another machine", cfg: open, from: stranger, want: 403},
		{name: "through a proxy", cfg: open, header: "X-Forwarded-For", value: "192.0.2.1", want: 403},
		{name: "another site's page", cfg: open, header: "Sec-Fetch-Site", value: "cross-site", want: 403},
		{name: "no token, even here", cfg: locked, want: 401},
		{name: "a wrong token", cfg: locked, header: "Authorization", value: "Bearer " + testToken + "x", want: 401},
		{name: "the token", cfg: locked, host: "game.example.:80", from: stranger, header: "Authorization", value: "Bearer " + testToken, want: 200},
		{name: "the token on another name", cfg: locked, host: "other.example", header: "Authorization", value: "Bearer " + testToken, want: 421},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			withRig(t, c.cfg, func(t *testing.T, r *rig) {
				request := localRequest(t.Context(), "/frame")
				request.Host, request.RemoteAddr = cmp.Or(c.host, request.Host), cmp.Or(c.from, request.RemoteAddr)
				request.Header.Set(cmp.Or(c.header, "Accept"), c.value)
				assert.Equal(t, c.want, r.serve(r.inspector, request).Code)
				assert.Equal(t, c.want == 200, r.inspector.watch.hooked)
				assert.Equal(t, c.want, r.serve(r.inspector.Guard(Health(r.sim.Server())), request).Code)
			})
		})
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	for want, cfg := range map[string]Config{
		"at least 16":     {Token: "short"},
		"printable ASCII": {Token: testToken + "\n"},
		"needs a token":   {Hosts: []string{"game.example"}},
		"not a bare name": {Token: testToken, Hosts: []string{"https://game.example"}},
	} {
		_, err := New(nil, cfg)
		assert.ErrorIs(t, err, ErrConfig)
		assert.ErrorContains(t, err, want)
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		post := localRequest(t.Context(), "/frame")
		post.Method = http.MethodPost
		assert.Equal(t, http.StatusMethodNotAllowed, r.serve(r.inspector, post).Code)
		for _, query := range []string{"client=-1", "client=4294967296", "entity=axe", "entity=1v1v1", "version=1.5"} {
			assert.Equal(t, http.StatusBadRequest, r.serve(r.inspector, localRequest(t.Context(), "/frame?"+query)).Code, query)
		}
		const huge = "18446744073709551615"
		f := r.frame(fmt.Sprintf("spell=%s&version=%s&kinds=%[2]s&after=%[2]s&entity=4294967295v1&client=9", r.frame("").Spell, huge))
		assert.Nil(t, f.Entity)
		assert.Empty(t, f.Kinds)
	})
}

func TestStuckOrClosedServerIsUnavailable(t *testing.T) {
	withRig(t, Config{}, func(t *testing.T, r *rig) {
		expect := func(reason string) {
			for _, handler := range []http.Handler{r.inspector, Health(r.sim.Server())} {
				response := httptest.NewRecorder()
				handler.ServeHTTP(response, localRequest(t.Context(), "/frame"))
				assert.Equal(t, http.StatusServiceUnavailable, response.Code)
				assert.Contains(t, response.Body.String(), reason)
			}
		}
		expect("not ticking")
		require.NoError(t, r.sim.Server().Close("done"))
		expect("has closed")
	})
}

func TestPageNamesNoOtherHostAndWritesNoMarkup(t *testing.T) {
	files, err := fs.Glob(assets, "assets/*.[hjc]*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, name := range files {
		text, err := assets.ReadFile(name)
		require.NoError(t, err)
		assert.NotRegexp(t, `://|innerHTML|outerHTML|insertAdjacentHTML|document\.write`, string(text), name)
	}
}
