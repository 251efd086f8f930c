package sqlite_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/login/sqlite"
)

func TestServersThatStartTogetherAllOpenANewFile(t *testing.T) {
	for range 20 {
		path := filepath.Join(t.TempDir(), "accounts.db")
		var servers sync.WaitGroup
		for range 4 {
			servers.Go(func() {
				store, err := sqlite.Open(t.Context(), path)
				if assert.NoError(t, err) {
					assert.NoError(t, store.Close())
				}
			})
		}
		servers.Wait()
	}
}

// lockNewFile holds the write lock on a file that is not yet in WAL mode, as another process does while it changes that.
func lockNewFile(t *testing.T) (path string, lock *sql.Tx) {
	path = filepath.Join(t.TempDir(), "accounts.db")
	db, err := sql.Open("sqlite", path+"?_txlock=immediate")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	lock, err = db.Begin()
	require.NoError(t, err)
	return path, lock
}

func TestOpenWaitsForWhoeverIsSettingTheFileUp(t *testing.T) {
	path, lock := lockNewFile(t)
	time.AfterFunc(200*time.Millisecond, func() { assert.NoError(t, lock.Rollback()) })
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	require.NoError(t, store.Close())
}

func TestTheWaitEndsWithTheContext(t *testing.T) {
	path, lock := lockNewFile(t)
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := sqlite.Open(ctx, path)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.NoError(t, lock.Rollback())
}
