package postgres

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMalformedStringDoesNotShowItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"host=127.0.0.1 password = hunter2 port=x":                 "invalid port",
		"host=127.0.0.1 password = 'hunter2":                       "unterminated quoted string",
		"host=127.0.0.1 password=my hunter2 port=1":                `missing "="`,
		"host=127.0.0.1 password=my =hunter2 sslmode=no":           "cannot parse",
		"host=127.0.0.1 PASSWORD=hunter2 sslmode=no":               "sslmode is invalid",
		"host=127.0.0.1 connect_timeout= password=hunter2":         "invalid connect_timeout",
		"host=127.0.0.1 target_session_attrs= password=hunter2":    "unknown target_session_attrs",
		"host=127.0.0.1 require_auth= password=hunter2":            "invalid require_auth",
		"host=127.0.0.1 default_query_exec_mode= password=hunter2": "invalid default_query_exec_mode",
		"host=127.0.0.1 sslrootcert= password=hunter2":             "unable to read CA file",
		"postgres://game:hunter2@127.0.0.1:port/game":              "invalid port",
		"postgres://game:hunter2%zz@127.0.0.1:1/game":              "failed to parse as URL",
		"postgres://game:hunter2/x@127.0.0.1:1/game":               "invalid port",
		"postgres://127.0.0.1:1/game?password=my&hunter2":          `missing key/value separator "="`,
		"postgres://127.0.0.1:1/game?password=my&hunter2%zz=x":     "failed to parse as URL",
		"postgress://game:hunter2@127.0.0.1:1/game":                "invalid keyword/value",
	} {
		_, err := Open(t.Context(), url)
		require.ErrorContains(t, err, want, url)
		assert.NotContains(t, err.Error(), "hunter2", url)
		var cause *pgconn.ParseConfigError
		assert.ErrorAs(t, err, &cause, url)
	}
}

// failToConnect returns Open's error for a server that can't be found, without looking for one.
func failToConnect(t *testing.T, url string) error {
	cfg, err := pgx.ParseConfig(url)
	require.NoError(t, err, url)
	cfg.LookupFunc = func(_ context.Context, host string) ([]string, error) { return nil, errors.New("no such host " + host) }
	cfg.DialFunc = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("refused") }
	_, err = pgx.ConnectConfig(t.Context(), cfg)
	require.Error(t, err)
	return openError(url, cfg, err)
}

func TestAMisreadStringDoesNotShowItsPassword(t *testing.T) {
	for _, url := range []string{
		"host=127.0.0.1 user= password=hunter2", "host=127.0.0.1 dbname= password=hunter2", "host= password=hunter2",
		"postgres://game:my@hunter2@127.0.0.1/game", "postgres://game:1/hunter2@127.0.0.1/game",
		"jdbc:postgresql://game:hunter2@127.0.0.1/game?ssl=true",
	} {
		err := failToConnect(t, url)
		assert.NotContains(t, err.Error(), "hunter2", url)
		assert.ErrorContains(t, err, "run into another setting", url)
	}
}

func TestAWellFormedStringGetsTheWholeCause(t *testing.T) {
	for _, url := range []string{"postgres://ana%40home:hunter2@db.example/game", "host=db.example dbname=game password = hunter2"} {
		err := failToConnect(t, url)
		assert.ErrorContains(t, err, `opening "game" on db.example`)
		assert.ErrorContains(t, err, "no such host")
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
