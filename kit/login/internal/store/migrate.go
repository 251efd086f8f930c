package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// ErrVersion is a database that a later build has migrated.
var ErrVersion = errors.New("the database's schema is newer than this build")

// Dialect is what differs between databases.
type Dialect struct {
	// Bytes is the type of a column of bytes.
	Bytes string
	// Lock is a statement that keeps other migrators out until the transaction
	// ends. It is empty if beginning a transaction does that.
	Lock string
	// Now is an expression for the database's own time, in milliseconds.
	Now string
	// Begin is a statement with which each transaction starts, or empty.
	Begin string
}

// SQLite returns that database's dialect.
func SQLite() Dialect {
	return Dialect{Bytes: "BLOB", Now: `CAST(unixepoch('subsec') * 1000 AS INTEGER)`}
}

// Postgres returns that database's dialect. Nothing in it outlasts a transaction, so it works through a connection pooler.
func Postgres() Dialect {
	return Dialect{
		Bytes: "BYTEA",
		// The number is arbitrary, but every build must use the same one.
		Lock: `SELECT pg_advisory_xact_lock(7461636202701501)`,
		Now:  `CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)`,
		// A server that freezes in a transaction would otherwise keep its players' rows locked against all the others.
		Begin: `SET LOCAL idle_in_transaction_session_timeout = '10s'`,
	}
}

// migrations lists the statements that lead to each version, from 1.
// Databases in use have run them, so add to the end and never edit one.
func migrations(d Dialect) [][]string {
	return [][]string{{
		`CREATE TABLE login_accounts (
			name_key       TEXT NOT NULL PRIMARY KEY,
			name           TEXT NOT NULL,
			password_hash  TEXT NOT NULL,
			character_save ` + d.Bytes + ` NOT NULL,
			hold           TEXT NOT NULL,
			server         TEXT NOT NULL,
			wanted_by      TEXT NOT NULL
		)`,
		`CREATE INDEX login_accounts_by_server ON login_accounts (server)`,
	}, {
		`CREATE TABLE login_trips (
			ticket        TEXT NOT NULL PRIMARY KEY,
			return_ticket TEXT NOT NULL UNIQUE,
			name_key      TEXT NOT NULL,
			name          TEXT NOT NULL,
			outside_id    ` + d.Bytes + `,
			source        TEXT NOT NULL,
			target        TEXT NOT NULL,
			gate          ` + d.Bytes + `,
			state         TEXT NOT NULL,
			hold          TEXT NOT NULL,
			expires_at    BIGINT NOT NULL
		)`,
		`CREATE INDEX login_trips_by_expiry ON login_trips (expires_at)`,
	}}
}

func migrate(ctx context.Context, tx *sql.Tx, d Dialect, steps [][]string) error {
	if d.Lock != "" {
		if _, err := tx.ExecContext(ctx, d.Lock); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS login_migrations (version INTEGER NOT NULL PRIMARY KEY)`); err != nil {
		return err
	}
	var current int
	if err := tx.QueryRowContext(ctx, `SELECT COALESCE(MAX(version), 0) FROM login_migrations`).Scan(&current); err != nil {
		return err
	}
	if current < 0 || current > len(steps) {
		return fmt.Errorf("%w: it has version %d, and this build knows up to %d", ErrVersion, current, len(steps))
	}
	for version := current + 1; version <= len(steps); version++ {
		for _, statement := range steps[version-1] {
			if _, err := tx.ExecContext(ctx, statement); err != nil {
				return fmt.Errorf("migrating to version %d: %w", version, err)
			}
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO login_migrations (version) VALUES ($1)`, version); err != nil {
			return err
		}
	}
	return nil
}
