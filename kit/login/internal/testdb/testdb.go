// Package testdb gives each test an empty database of its own.
package testdb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/postgres"
	"github.com/tickwire/tickwire/kit/login/sqlite"
)

// DB is the path or URL of a database.
type DB string

// SQLite names a file that does not exist yet.
func SQLite(t testing.TB) DB { return DB(filepath.Join(t.TempDir(), "accounts.db")) }

// Postgres makes a schema, or skips the test if there is no server.
func Postgres(t testing.TB) DB {
	server := DB(os.Getenv("TICKWIRE_TEST_POSTGRES"))
	if server == "" {
		t.Skip("TICKWIRE_TEST_POSTGRES is not set to the URL of a PostgreSQL server")
	}
	u, err := url.Parse(string(server))
	require.NoError(t, err)
	schema := "test_" + strings.ToLower(rand.Text())
	admin := server.SQL(t)
	_, err = admin.Exec("CREATE SCHEMA " + schema)
	require.NoError(t, err)
	t.Cleanup(func() {
		_, err := admin.Exec("DROP SCHEMA " + schema + " CASCADE")
		require.NoError(t, err)
	})
	query := u.Query()
	query.Set("search_path", schema)
	u.RawQuery = query.Encode()
	return DB(u.String())
}

// Each runs a test on both kinds of database.
func Each(t *testing.T, test func(*testing.T, DB)) {
	t.Run("sqlite", func(t *testing.T) { test(t, SQLite(t)) })
	t.Run("postgres", func(t *testing.T) { test(t, Postgres(t)) })
}

// IsPostgres tells the two kinds apart.
func (d DB) IsPostgres() bool { return strings.Contains(string(d), "://") }

// Open opens the database as a game would.
func (d DB) Open(ctx context.Context) (*login.Store, error) {
	if d.IsPostgres() {
		return postgres.Open(ctx, string(d))
	}
	return sqlite.Open(ctx, string(d))
}

// Store is Open for the length of a test.
func (d DB) Store(t testing.TB) *login.Store {
	s, err := d.Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return s
}

// SQL connects behind the store's back, for the length of a test.
func (d DB) SQL(t testing.TB) *sql.DB {
	driver, name := "sqlite", string(d)+"?_pragma=busy_timeout(5000)"
	if d.IsPostgres() {
		driver, name = "pgx", string(d)
	}
	db, err := sql.Open(driver, name)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

// Exec runs one statement.
func (d DB) Exec(t testing.TB, statement string) {
	_, err := d.SQL(t).Exec(statement)
	require.NoError(t, err)
}
