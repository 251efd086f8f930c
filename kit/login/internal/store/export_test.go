package store

import (
	"context"
	"database/sql"
)

// MigrateWith migrates as a later build would that had one more version.
func (s *Store) MigrateWith(ctx context.Context, next ...string) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		return migrate(ctx, tx, Dialect{}, append(migrations(Dialect{}), next))
	})
}

// Transact runs f in a transaction like any of the store's own.
func (s *Store) Transact(ctx context.Context, f func(*sql.Tx) error) error { return s.transact(ctx, f) }
