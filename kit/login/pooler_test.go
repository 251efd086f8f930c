//go:build unix

package login_test

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// pooled puts PgBouncer in front of a database. All clients share two connections, which change hands after each transaction.
func pooled(t *testing.T, db testdb.DB) testdb.DB {
	program, err := exec.LookPath("pgbouncer")
	if err != nil {
		t.Skip("pgbouncer is not installed")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	addr := listener.Addr().(*net.TCPAddr)
	require.NoError(t, listener.Close())
	u, err := url.Parse(string(db))
	require.NoError(t, err)
	secret, _ := u.User.Password()

	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, `[databases]
game = host=%s port=%s dbname=%s user=%s password=%s connect_query='SET search_path = %s'
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
`, u.Hostname(), u.Port(), strings.TrimPrefix(u.Path, "/"), u.User.Username(), secret, u.Query().Get("search_path"), addr.Port), 0o600))
	args := []string{config}
	if os.Getuid() == 0 {
		args = append(args, "-u", "nobody") // it does not run as root
	}
	cmd := exec.CommandContext(t.Context(), program, args...)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	require.Eventually(t, func() bool {
		conn, err := net.Dial("tcp", addr.String())
		return err == nil && conn.Close() == nil
	}, 10*time.Second, 10*time.Millisecond)
	return testdb.DB(fmt.Sprintf("postgres://game@%s/game?sslmode=disable", addr))
}

func TestTravelThroughAConnectionPooler(t *testing.T) {
	r, source, target := twoZones(t, pooled(t, testdb.Postgres(t)), nil)
	all := []*wanderer{source.enter("Ada"), target.enter("Bob"), source.enter("Cy")}
	for range 5 {
		var trips []*outcome
		for _, w := range all {
			w.pickUp()
			trips = append(trips, w.travel(r.zones[1-w.zone().index].destination("")))
		}
		for _, trip := range trips {
			r.until("the outcome", trip.isKnown)
			require.NoError(t, trip.err)
		}
	}
	for _, w := range all {
		assert.Len(t, w.items(), 10)
		assert.Zero(t, w.passwords)
	}
}
