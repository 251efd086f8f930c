package login_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"modernc.org/sqlite"

	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

var errInjected = errors.New("an injected fault")

// A faultyLink is one server's way to a SQLite database.
type faultyLink struct {
	db testdb.DB
	// down fails every statement. losesAnswers lets each transaction commit, and then reports that it failed.
	down, losesAnswers atomic.Bool
}

func (l *faultyLink) open(t testing.TB) *login.Store {
	db := sql.OpenDB(l)
	db.SetMaxOpenConns(1)
	s, err := store.Open(t.Context(), db, store.SQLite())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	return (*login.Store)(s)
}

func (l *faultyLink) Driver() driver.Driver { return &sqlite.Driver{} }

func (l *faultyLink) Connect(context.Context) (driver.Conn, error) {
	conn, err := l.Driver().Open(string(l.db) + "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=synchronous(OFF)&_pragma=journal_mode(WAL)")
	return faultyConn{conn, l}, err
}

type faultyConn struct {
	driver.Conn
	link *faultyLink
}

func (c faultyConn) Prepare(query string) (driver.Stmt, error) {
	if c.link.down.Load() {
		return nil, errInjected
	}
	return c.Conn.Prepare(query)
}

func (c faultyConn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.(driver.ConnBeginTx).BeginTx(ctx, options)
	return faultyTx{tx, c.link}, err
}

type faultyTx struct {
	driver.Tx
	link *faultyLink
}

func (tx faultyTx) Commit() error {
	err := tx.Tx.Commit()
	if err == nil && tx.link.losesAnswers.Load() {
		return errInjected
	}
	return err
}
