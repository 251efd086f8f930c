package inspect_test

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/inspect"
	"github.com/tickwire/tickwire/netchan/socket"
)

// The route has no guard, so its callers must not use up the calls that a tick allows the game.
func TestManyHealthChecksShareOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const checks = 5000 // more calls than one tick runs
		var network socket.Network
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		srv, err := tickwire.NewServer(tickwire.ServerConfig{Socket: sock})
		require.NoError(t, err)
		health := inspect.Health(srv)
		check := func() int {
			answer := httptest.NewRecorder()
			health.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil))
			return answer.Code
		}

		var callers sync.WaitGroup
		var healthy atomic.Int32
		for range checks {
			callers.Go(func() {
				if check() == http.StatusOK {
					healthy.Add(1)
				}
			})
		}
		synctest.Wait()
		callers.Go(func() { assert.NoError(t, srv.Do(t.Context(), func() {}), "the game's own call") })
		synctest.Wait()
		require.NoError(t, srv.Tick(time.Now()))
		synctest.Wait()
		assert.EqualValues(t, checks, healthy.Load())

		assert.Equal(t, http.StatusServiceUnavailable, check(), "an earlier tick says nothing of now")
		require.NoError(t, srv.Close("the test is over"))
		callers.Wait()
	})
}
