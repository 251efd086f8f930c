package login_test

import (
	"database/sql"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// firstPostgresSchema is what the first release made in PostgreSQL. Like a frozen sample, it is never changed.
const firstPostgresSchema = `
	CREATE TABLE login_migrations (version INTEGER NOT NULL PRIMARY KEY);
	INSERT INTO login_migrations (version) VALUES (1);
	CREATE TABLE login_accounts (
		name_key TEXT NOT NULL PRIMARY KEY, name TEXT NOT NULL, password_hash TEXT NOT NULL, character_save BYTEA NOT NULL,
		hold TEXT NOT NULL, server TEXT NOT NULL, wanted_by TEXT NOT NULL
	);
	CREATE INDEX login_accounts_by_server ON login_accounts (server)`

func copyOfSample(t *testing.T, name string) testdb.DB {
	sample, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	db := testdb.SQLite(t)
	require.NoError(t, os.WriteFile(string(db), sample, 0o600))
	return db
}

type accountRow struct {
	key, name, hash, hold, server, wantedBy string
	character                               []byte
}

const accountColumns = `name_key, name, password_hash, hold, server, wanted_by, character_save`

func accountRows(t *testing.T, db *sql.DB) (all []accountRow) {
	rows, err := db.Query(`SELECT ` + accountColumns + ` FROM login_accounts ORDER BY name_key`)
	require.NoError(t, err)
	for rows.Next() {
		var r accountRow
		require.NoError(t, rows.Scan(&r.key, &r.name, &r.hash, &r.hold, &r.server, &r.wantedBy, &r.character))
		all = append(all, r)
	}
	require.NoError(t, rows.Err())
	return all
}

func TestADatabaseOfFormatOneIsMigratedWhole(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		sample := copyOfSample(t, "accounts-v1.db")
		before := accountRows(t, sample.SQL(t))
		require.NotEmpty(t, before)
		if db.IsPostgres() {
			db.Exec(t, firstPostgresSchema)
			for _, r := range before {
				_, err := db.SQL(t).Exec(`INSERT INTO login_accounts (`+accountColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)`,
					r.key, r.name, r.hash, r.hold, r.server, r.wantedBy, r.character)
				require.NoError(t, err)
			}
		} else {
			db = sample
		}

		db.Store(t)
		assert.Equal(t, before, accountRows(t, db.SQL(t)))
		r, source, target := twoZones(t, db, nil)
		zoe := source.enter("Zoë")
		r.minted = 2
		trip := zoe.travel(target.destination(""))
		r.until("the outcome", trip.isKnown)
		require.NoError(t, trip.err)
		assert.Equal(t, []int{1, 2, 3}, zoe.items())
	})
}

// The sample was written by the first build with format 2, in the middle of a trip, and is never rewritten.
func TestTheFrozenDatabaseWithATripStillOpens(t *testing.T) {
	ticket, err := os.ReadFile("testdata/accounts-v2.ticket")
	require.NoError(t, err)
	db := copyOfSample(t, "accounts-v2.db")
	db.Exec(t, `UPDATE login_trips SET expires_at = 1 << 60`)
	r, _, target := twoZones(t, db, func(_ *zone, cfg *login.Config) { cfg.Addr = "" })
	ada := target.dial("Ada", tickwire.ClientConfig{Token: ticket})
	r.until("the arrival", ada.plays)
	assert.Equal(t, []int{1, 2}, ada.items())
	assert.Equal(t, []string{"north"}, target.gates)
}
