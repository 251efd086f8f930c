package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

const hash = "hash"

func hold(token string) store.Hold {
	return store.Hold{Key: "ada", Token: token, Server: "server " + token}
}

func open(t *testing.T, db testdb.DB) *store.Store { return (*store.Store)(db.Store(t)) }

// withAda runs a test on a store in which the hold "a" has the one account.
func withAda(t *testing.T, test func(*testing.T, *store.Store)) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := open(t, db)
		require.NoError(t, s.Create(t.Context(), hold("a"), store.Account{Name: "Ada", PasswordHash: hash}, []byte("first")))
		test(t, s)
	})
}

func commit(t *testing.T, s *store.Store, writes ...store.Write) map[string]bool {
	lost, err := s.Commit(t.Context(), writes, time.Minute)
	require.NoError(t, err)
	return lost
}

func take(t *testing.T, s *store.Store, token string, force bool) string {
	require.NoError(t, s.Want(t.Context(), hold(token), hash))
	character, err := s.Take(t.Context(), hold(token), force)
	require.NoError(t, err)
	return string(character)
}

func TestCreateAndLookup(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		require.ErrorIs(t, s.Create(t.Context(), hold("b"), store.Account{Name: "ADA"}, []byte("x")), store.ErrNameTaken)
		account, err := s.Lookup(t.Context(), "ada")
		require.NoError(t, err)
		assert.Equal(t, store.Account{Name: "Ada", PasswordHash: hash}, account)
		_, err = s.Lookup(t.Context(), "' OR ''='")
		assert.ErrorIs(t, err, store.ErrUnknown)
	})
}

func TestHandover(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		tokens, err := s.Uncontested(ctx, "server a")
		require.NoError(t, err)
		assert.Equal(t, map[string]bool{"a": true}, tokens)

		require.NoError(t, s.Want(ctx, hold("b"), hash))
		_, err = s.Take(ctx, hold("b"), false)
		require.ErrorIs(t, err, store.ErrHeld)
		tokens, err = s.Uncontested(ctx, "server a")
		require.NoError(t, err)
		assert.Empty(t, tokens)

		last := store.Write{Hold: hold("a"), Character: []byte("\x00\xfflast"), Release: true}
		assert.Empty(t, commit(t, s, last))
		assert.Empty(t, commit(t, s, last), "a commit can be repeated")
		character, err := s.Take(ctx, hold("b"), false)
		require.NoError(t, err)
		assert.Equal(t, last.Character, character)
	})
}

func TestOnlyTheLatestContenderTakes(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		require.NoError(t, s.Want(t.Context(), hold("b"), hash))
		require.NoError(t, s.Want(t.Context(), hold("c"), hash))
		_, err := s.Take(t.Context(), hold("b"), true)
		require.ErrorIs(t, err, store.ErrLost)
		_, err = s.Take(t.Context(), hold("c"), true)
		require.NoError(t, err)
	})
}

func TestAStaleHoldChangesNothing(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		assert.Equal(t, "first", take(t, s, "b", true))
		commit(t, s, store.Write{Hold: hold("b"), Character: []byte("newer")})
		for _, w := range []store.Write{{Character: []byte("stale")}, {Release: true}, {Remove: true}} {
			w.Hold = hold("a")
			assert.Equal(t, map[string]bool{"a": true}, commit(t, s, w))
		}
		require.ErrorIs(t, s.SetPassword(t.Context(), hold("a"), "stale"), store.ErrLost)
		require.NoError(t, s.Want(t.Context(), hold("c"), hash))
		_, err := s.Take(t.Context(), hold("c"), false)
		require.ErrorIs(t, err, store.ErrHeld)
		assert.Equal(t, "newer", take(t, s, "c", true))
	})
}

func TestReleaseAloneKeepsTheCharacter(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		commit(t, s, store.Write{Hold: hold("a"), Release: true})
		assert.Equal(t, "first", take(t, s, "b", false))
	})
}

func TestAChangedPasswordOutdatesALogin(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		require.NoError(t, s.SetPassword(t.Context(), hold("a"), "new"))
		assert.ErrorIs(t, s.Want(t.Context(), hold("b"), hash), store.ErrLost)
		assert.NoError(t, s.Want(t.Context(), hold("b"), "new"))
	})
}

func TestAChangedPasswordOutdatesALoginThatIsWaiting(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		require.NoError(t, s.Want(t.Context(), hold("b"), hash))
		require.NoError(t, s.SetPassword(t.Context(), hold("a"), "new"))
		_, err := s.Take(t.Context(), hold("b"), true)
		assert.ErrorIs(t, err, store.ErrLost)
	})
}

func TestRemoveFreesTheName(t *testing.T) {
	withAda(t, func(t *testing.T, s *store.Store) {
		assert.Empty(t, commit(t, s, store.Write{Hold: hold("a"), Remove: true}))
		require.NoError(t, s.Create(t.Context(), hold("b"), store.Account{PasswordHash: hash}, []byte("second")))
		assert.NotEmpty(t, commit(t, s, store.Write{Hold: hold("a"), Character: []byte("ghost")}))
		assert.Equal(t, "second", take(t, s, "c", true))
	})
}

func TestACommitIsAllOrNothing(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s, bob := open(t, db), store.Hold{Key: "bob", Token: "b", Server: "b"}
		require.NoError(t, s.Create(t.Context(), hold("a"), store.Account{PasswordHash: hash}, []byte("first")))
		require.NoError(t, s.Create(t.Context(), bob, store.Account{}, []byte("other")))
		db.Exec(t, `CREATE UNIQUE INDEX fails_the_second_write ON login_accounts (character_save)`)
		_, err := s.Commit(t.Context(), []store.Write{{Hold: hold("a"), Character: []byte("same")}, {Hold: bob, Character: []byte("same")}}, time.Minute)
		require.Error(t, err)
		assert.Equal(t, "first", take(t, s, "c", true))
	})
}

func TestOneOfManyCreatesAName(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		stores := []*store.Store{open(t, db), open(t, db)}
		errs := make([]error, 20)
		var wg sync.WaitGroup
		for i := range errs {
			wg.Go(func() { errs[i] = stores[i%2].Create(t.Context(), hold(fmt.Sprint(i)), store.Account{}, []byte("x")) })
		}
		wg.Wait()
		winners := 0
		for _, err := range errs {
			if err == nil {
				winners++
			} else {
				require.ErrorIs(t, err, store.ErrNameTaken)
			}
		}
		assert.Equal(t, 1, winners)
	})
}

func TestMigrations(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		const addColumn = `ALTER TABLE login_accounts ADD COLUMN email TEXT`
		s := open(t, db)
		require.NoError(t, s.Create(t.Context(), hold("a"), store.Account{PasswordHash: hash}, []byte("first")))
		require.ErrorContains(t, s.MigrateWith(t.Context(), addColumn, `NONSENSE`), "migrating to version")
		open(t, db)

		require.NoError(t, s.MigrateWith(t.Context(), addColumn), "the failed migration left nothing behind")
		require.NoError(t, s.MigrateWith(t.Context(), addColumn), "a migration runs once")
		assert.Equal(t, "first", take(t, s, "b", true))
		_, err := db.Open(t.Context())
		assert.ErrorIs(t, err, login.ErrVersion)
	})
}

func TestServersThatStartTogetherMigrateOnce(t *testing.T) {
	db := testdb.Postgres(t)
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			if s, err := db.Open(t.Context()); assert.NoError(t, err) {
				assert.NoError(t, s.Close())
			}
		})
	}
	wg.Wait()
}

func TestSQLiteFiles(t *testing.T) {
	dir := t.TempDir()
	odd := filepath.Join(dir, "zoë's 100% #1.db")
	open(t, testdb.DB(odd))
	info, err := os.Stat(odd)
	require.NoError(t, err)
	assert.NotZero(t, info.Size())
	if runtime.GOOS != "windows" {
		assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	}

	notes := filepath.Join(dir, "notes.txt")
	require.NoError(t, os.WriteFile(notes, []byte("these are somebody's notes, and must stay"), 0o600))
	_, err = testdb.DB(notes).Open(t.Context())
	require.ErrorContains(t, err, "not a database")
	kept, err := os.ReadFile(notes)
	require.NoError(t, err)
	assert.Equal(t, "these are somebody's notes, and must stay", string(kept))

	_, err = testdb.DB(filepath.Join(dir, "missing", "a.db")).Open(t.Context())
	assert.ErrorIs(t, err, os.ErrNotExist)
}
