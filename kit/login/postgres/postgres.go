// Package postgres keeps a game's accounts in PostgreSQL, where several servers can share them.
package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// maxConnections is how many connections one store opens.
const maxConnections = 8

// Open connects to a database such as "postgres://game@localhost/game", and
// brings the schema up to date. What the URL leaves out comes from PGPASSWORD
// and the other variables that psql reads. Add "?search_path=NAME" to keep the
// tables in a schema of their own. A database that a later release has migrated
// is [login.ErrVersion]. An error never quotes the connection string, which may hold a password.
func Open(ctx context.Context, url string) (*login.Store, error) {
	cfg, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, parseError(err)
	}
	// By default pgx prepares named statements, which a pooler such as PgBouncer loses between transactions.
	if cfg.DefaultQueryExecMode == pgx.QueryExecModeCacheStatement {
		cfg.DefaultQueryExecMode = pgx.QueryExecModeExec
	}
	db := stdlib.OpenDB(*cfg)
	db.SetMaxOpenConns(maxConnections)
	db.SetMaxIdleConns(maxConnections)
	s, err := store.Open(ctx, db, store.Postgres())
	if err != nil {
		return nil, openError(url, cfg, err)
	}
	return (*login.Store)(s), nil
}
