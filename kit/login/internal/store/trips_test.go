package store_test

import (
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

var outward, homeward = store.Ticket{ID: "out"}, store.Ticket{ID: "back", IsReturn: true}

// depart makes an account under the hold "a", and starts a trip with it.
func depart(t *testing.T, s *store.Store) {
	require.NoError(t, s.Create(t.Context(), hold("a"), store.Account{PasswordHash: hash}, []byte("first")))
	trip := &store.Trip{Ticket: outward.ID, ReturnTicket: homeward.ID, Lifetime: time.Minute}
	lost, err := s.Commit(t.Context(), []store.Write{{Hold: hold("a"), Character: []byte("departed"), Depart: trip}}, time.Minute)
	require.NoError(t, err)
	require.Empty(t, lost)
}

func TestOneOfManyGetsTheCharacterOfATrip(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		stores := []*store.Store{open(t, db), open(t, db)}
		depart(t, stores[0])
		errs := make([]error, 20)
		var wg sync.WaitGroup
		for i := range errs {
			shown := []store.Ticket{outward, homeward}[i/2%2]
			wg.Go(func() { _, _, errs[i] = stores[i%2].Redeem(t.Context(), shown, hold(fmt.Sprint(i)), false) })
		}
		wg.Wait()
		counts := map[error]int{}
		for _, err := range errs {
			counts[err]++
		}
		assert.Equal(t, 1, counts[nil])
		assert.LessOrEqual(t, counts[store.ErrHeld], 1, "one may have come back after the target took it")
		assert.Equal(t, len(errs)-1, counts[store.ErrHeld]+counts[store.ErrBadTicket])
	})
}

func TestATripFencesOffTheServersThatItHasLeft(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		s := open(t, db)
		depart(t, s)
		isRefused := func(token string) bool {
			lost, err := s.Commit(t.Context(), []store.Write{{Hold: hold(token), Character: []byte("by " + token)}}, time.Minute)
			require.NoError(t, err)
			return lost[token]
		}
		redeem := func(shown store.Ticket, token string, force bool) string {
			_, character, err := s.Redeem(t.Context(), shown, hold(token), force)
			require.NoError(t, err)
			return string(character)
		}
		assert.Equal(t, "departed", redeem(outward, "b", false))
		assert.False(t, isRefused("b"))
		assert.True(t, isRefused("a"))

		_, _, err := s.Redeem(t.Context(), homeward, hold("c"), false)
		require.ErrorIs(t, err, store.ErrHeld)
		assert.False(t, isRefused("b"), "the target may still save")
		assert.Equal(t, "by b", redeem(homeward, "c", true))
		assert.Equal(t, "by b", redeem(homeward, "c", false), "an answer may have been lost")
		assert.True(t, isRefused("b"))

		_, err = s.Commit(t.Context(), []store.Write{{Hold: hold("c"), Remove: true}}, time.Minute)
		require.NoError(t, err)
		var trips int
		require.NoError(t, db.SQL(t).QueryRow(`SELECT COUNT(*) FROM login_trips`).Scan(&trips))
		assert.Zero(t, trips, "a deleted account leaves nothing behind")
	})
}

func TestAServerThatFreezesInATransactionLosesItsLocks(t *testing.T) {
	db := testdb.Postgres(t)
	t.Parallel()
	source, target := open(t, db), open(t, db)
	depart(t, source)
	err := source.Transact(t.Context(), func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE login_accounts SET character_save = 'late'`)
		require.NoError(t, err)
		_, character, err := target.Redeem(t.Context(), outward, hold("b"), false)
		require.NoError(t, err)
		assert.Equal(t, "departed", string(character))
		return nil
	})
	assert.Error(t, err)
}
