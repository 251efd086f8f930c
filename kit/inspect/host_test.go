package inspect_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/netchan/socket"
)

func TestAHostsInspectorAndHealth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const token = "0123456789abcdef"
		sock, err := new(socket.Network).Listen(netip.AddrPort{})
		require.NoError(t, err)
		host, err := rooms.New(rooms.Config{
			Server: tickwire.ServerConfig{Socket: sock},
			Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
				srv, err := tickwire.NewServer(cfg)
				for i := 0; i < room.Info().Seats && err == nil; i++ {
					srv.World().Spawn()
				}
				return srv, err
			},
		})
		require.NoError(t, err)
		inspector, err := inspect.NewHostInspector(host, inspect.Config{Token: token})
		require.NoError(t, err)
		expect := func(handler http.Handler, path, token string, status int, text string) {
			t.Helper()
			request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost"+path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+token)
			handler.ServeHTTP(response, request)
			assert.Equal(t, status, response.Code, path)
			assert.Contains(t, response.Body.String()+response.Header().Get("Location"), text, path)
		}
		create := func(name string, seats int) {
			_, err := host.Create(rooms.Spec{Name: name, Seats: seats, Keep: true, Tags: map[string]string{"map": "pit"}})
			require.NoError(t, err)
		}
		health, ready := inspect.HostHealth(host), inspect.HostReady(host)
		create("red", 3)
		create("blue", 5)
		expect(health, "/", "", 503, "not ticking")
		expect(inspector, "/room/red/frame", token, 404, "not open")
		ended := make(chan error)
		go func() { ended <- host.Run(t.Context()) }()
		time.Sleep(time.Second)

		expect(ready, "/", "", 200, "ok")
		expect(inspector, "/", "", 200, "rooms.js")
		expect(inspector, "/rooms.js", "", 200, "showRooms")
		expect(inspector, "/rooms", token, 200, `"name":"blue","tags":{"map":"pit"},"notes":["kept"],"seats":5`)
		expect(inspector, "/room/red", "", 302, "./red/")
		for _, name := range []string{"red", "missing"} {
			expect(inspector, "/room/"+name+"/", "", 200, "main.js")
			expect(inspector, "/room/"+name+"/frame", "wrong", 401, "token")
		}
		expect(inspector, "/rooms", "wrong", 401, "token")
		expect(inspector.Guard(health), "/", "wrong", 401, "token")
		expect(inspector, "/room/red/frame", token, 200, `"entities":3`)
		expect(inspector, "/room/blue/frame", token, 200, `"entities":5`)

		host.Room("red").Close("over")
		create("red", 7)
		time.Sleep(time.Second)
		expect(inspector, "/room/red/frame", token, 200, `"entities":7`)

		host.StartDrain()
		expect(ready, "/", "", 503, "draining")
		expect(health, "/", "", 200, "ok")
		host.Shutdown("")
		require.NoError(t, <-ended)
		expect(health, "/", "", 503, "closed")
	})
}
