// Package sqlite keeps a game's accounts in one file, with no database server and no cgo.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/store"
)

// Each commit is synced to disk. A transaction takes the write lock as it
// begins, and waits up to 5 s for another process that has it.
const options = "_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"

// Connecting waits as long as a transaction does, and tries this often.
const (
	busyTimeout = 5 * time.Second
	busyRetry   = 10 * time.Millisecond
)

// Open opens the database in the named file and brings its schema up to date.
// If there is no such file it makes one, readable by its owner alone. A database
// that a later release has migrated is [login.ErrVersion].
func Open(ctx context.Context, path string) (*login.Store, error) {
	s, err := open(ctx, path)
	if err != nil {
		return nil, fmt.Errorf("sqlite: opening %q: %w", path, err)
	}
	return (*login.Store)(s), nil
}

func open(ctx context.Context, path string) (*store.Store, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := createPrivate(path); err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	// SQLite has one writer at a time, and a queue here is fairer than its own polling.
	db.SetMaxOpenConns(1)
	if err := connect(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return store.Open(ctx, db, store.SQLite())
}

// connect makes the first connection, which puts a new file in WAL mode. That turns a read lock into
// a write lock, for which SQLite never waits, whatever busy_timeout says, since two that did would deadlock.
func connect(ctx context.Context, db *sql.DB) error {
	deadline := time.Now().Add(busyTimeout)
	for {
		err := db.PingContext(ctx)
		if !isBusy(err) || time.Now().After(deadline) {
			return err
		}
		time.Sleep(busyRetry)
	}
}

func isBusy(err error) bool {
	const primaryCode = 0xff // an extended code has the reason in its higher bits
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&primaryCode == sqlite3.SQLITE_BUSY
}

// createPrivate never opens a file that exists: closing it would drop the locks that this process has on it.
func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return f.Close()
}
