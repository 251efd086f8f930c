package login_test

import (
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/kit/login"
	"github.com/tickwire/tickwire/kit/login/internal/store"
	"github.com/tickwire/tickwire/kit/login/internal/testdb"
)

// secondPostgresSchema is what the second release made in PostgreSQL. Like a frozen sample, it is never changed.
const secondPostgresSchema = firstPostgresSchema + `;
	INSERT INTO login_migrations (version) VALUES (2);
	CREATE TABLE login_trips (
		ticket TEXT NOT NULL PRIMARY KEY, return_ticket TEXT NOT NULL UNIQUE, name_key TEXT NOT NULL, name TEXT NOT NULL,
		outside_id BYTEA, source TEXT NOT NULL, target TEXT NOT NULL, gate BYTEA, state TEXT NOT NULL, hold TEXT NOT NULL,
		expires_at BIGINT NOT NULL
	);
	CREATE INDEX login_trips_by_expiry ON login_trips (expires_at)`

// A sampleTrip is an account in accounts-v2-trips.db, and the trip that it has made.
type sampleTrip struct {
	store.Traveller
	passwordHash string
	state        store.TripState
	// isContested is set if a newer login is waiting for the account.
	isContested bool
}

// The sample has a trip in each state. The first is of an outside account, whose id and gate are not text.
var sampleTrips = []sampleTrip{
	{Traveller: store.Traveller{Key: "id:0123", Name: "Zoë Z", OutsideID: "odd:\x00\xff", Gate: "\x00\xfe"}, state: store.Departed},
	{Traveller: store.Traveller{Key: "bo", Name: "Bo", Gate: "north"}, passwordHash: "hash of Bo", state: store.Taken},
	{Traveller: store.Traveller{Key: "cy", Name: "Cy"}, passwordHash: "hash of Cy", state: store.Arrived},
	{Traveller: store.Traveller{Key: "di", Name: "Di"}, passwordHash: "hash of Di", state: store.Returned},
	{Traveller: store.Traveller{Key: "ed", Name: "Ed"}, passwordHash: "hash of Ed", state: store.Expired},
	{Traveller: store.Traveller{Key: "flo", Name: "Flo"}, passwordHash: "hash of Flo", state: store.Departed, isContested: true},
}

func (s sampleTrip) outward() store.Ticket {
	return store.Ticket{ID: "out " + s.Key, ShownAt: "west:2"}
}

func (s sampleTrip) back() store.Ticket {
	return store.Ticket{ID: "back " + s.Key, IsReturn: true, ShownAt: "east:1"}
}

func (s sampleTrip) holdAt(server string) store.Hold {
	return store.Hold{Key: s.Key, Token: s.Key + " at " + server, Server: server}
}

func (s sampleTrip) character() []byte { return []byte("\x00\xff" + s.Name) }

func openStore(t *testing.T, db testdb.DB) *store.Store {
	dialect := store.SQLite()
	if db.IsPostgres() {
		dialect = store.Postgres()
	}
	s, err := store.Open(t.Context(), db.SQL(t), dialect)
	require.NoError(t, err)
	return s
}

func writeTripsSample(t *testing.T, path string) {
	const lifetime = 200 * 365 * 24 * time.Hour
	ctx, db := t.Context(), testdb.SQLite(t)
	s := openStore(t, db)
	commit := func(w store.Write) {
		lost, err := s.Commit(ctx, []store.Write{w}, time.Minute)
		require.NoError(t, err)
		require.Empty(t, lost)
	}
	redeem := func(ticket store.Ticket, hold store.Hold) {
		_, _, err := s.Redeem(ctx, ticket, hold, false)
		require.NoError(t, err)
	}
	for _, trip := range sampleTrips {
		account := store.Account{Name: trip.Name, PasswordHash: trip.passwordHash}
		require.NoError(t, s.Create(ctx, trip.holdAt("east"), account, trip.character()))
		commit(store.Write{Hold: trip.holdAt("east"), Release: true, Depart: &store.Trip{
			Traveller: trip.Traveller, Ticket: trip.outward().ID, ReturnTicket: trip.back().ID,
			Source: trip.back().ShownAt, Target: trip.outward().ShownAt, Lifetime: lifetime,
		}})
		switch trip.state {
		case store.Departed:
		case store.Taken:
			redeem(trip.outward(), trip.holdAt("west"))
		case store.Arrived:
			redeem(trip.outward(), trip.holdAt("west"))
			commit(store.Write{Hold: trip.holdAt("west"), Arrived: trip.outward().ID})
		case store.Returned:
			redeem(trip.back(), trip.holdAt("east again"))
		case store.Expired:
			require.NoError(t, s.ExpireTrip(ctx, trip.outward().ID))
		}
		if trip.isContested {
			require.NoError(t, s.Want(ctx, trip.holdAt("south"), trip.passwordHash))
		}
	}
	require.NoError(t, s.Close())
	file, err := os.ReadFile(string(db))
	require.NoError(t, err)
	require.NoError(t, frozen.Write(path, file))
}

// copyRows copies some columns of a table from one database to another.
func copyRows(t *testing.T, from, to testdb.DB, table, columns, placeholders string) {
	rows, err := from.SQL(t).Query(`SELECT ` + columns + ` FROM ` + table)
	require.NoError(t, err)
	target := to.SQL(t)
	for rows.Next() {
		values := make([]any, strings.Count(columns, ",")+1)
		pointers := make([]any, len(values))
		for i := range values {
			pointers[i] = &values[i]
		}
		require.NoError(t, rows.Scan(pointers...))
		_, err := target.Exec(`INSERT INTO `+table+` (`+columns+`) VALUES (`+placeholders+`)`, values...)
		require.NoError(t, err)
	}
	require.NoError(t, rows.Err())
}

// If this fails, so would users' databases. Add a migration, and do not change the sample.
func TestADatabaseOfFormatTwoIsReadWhole(t *testing.T) {
	const name = "accounts-v2-trips.db"
	if frozen.Wanted("testdata/" + name) {
		writeTripsSample(t, "testdata/"+name)
	}
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		sample := copyOfSample(t, name)
		if db.IsPostgres() {
			db.Exec(t, secondPostgresSchema)
			copyRows(t, sample, db, "login_accounts", accountColumns, "$1, $2, $3, $4, $5, $6, $7")
			copyRows(t, sample, db, "login_trips", "ticket, return_ticket, name_key, name, outside_id, source, target, gate, state, hold, expires_at",
				"$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11")
		} else {
			db = sample
		}
		s := openStore(t, db)
		for server, want := range map[string]map[string]bool{
			"east": {}, "west": {"bo at west": true, "cy at west": true}, "east again": {"di at east again": true},
		} {
			holds, err := s.Uncontested(t.Context(), server)
			require.NoError(t, err)
			assert.Equal(t, want, holds, server)
		}
		for _, trip := range sampleTrips {
			checkSampleTrip(t, s, trip)
		}
	})
}

func checkSampleTrip(t *testing.T, s *store.Store, trip sampleTrip) {
	ctx := t.Context()
	account, err := s.Lookup(ctx, trip.Key)
	require.NoError(t, err)
	assert.Equal(t, store.Account{Name: trip.Name, PasswordHash: trip.passwordHash}, account)
	state, err := s.TripState(ctx, trip.outward().ID)
	require.NoError(t, err)
	assert.Equal(t, trip.state, state)

	for ticket, isUnused := range map[store.Ticket]bool{
		trip.outward(): state == store.Departed, trip.back(): state == store.Departed || state == store.Taken,
	} {
		who, err := s.CheckTicket(ctx, ticket)
		assert.Equal(t, trip.Traveller, who)
		switch {
		case !isUnused:
			assert.ErrorIs(t, err, store.ErrBadTicket, ticket.ID)
		case trip.isContested:
			assert.ErrorIs(t, err, store.ErrLost, ticket.ID)
		default:
			assert.NoError(t, err, ticket.ID)
		}
	}

	if !trip.isContested {
		require.NoError(t, s.Want(ctx, trip.holdAt("south"), trip.passwordHash))
	}
	character, err := s.Take(ctx, trip.holdAt("south"), true)
	require.NoError(t, err)
	assert.Equal(t, trip.character(), character)
}

func TestTheFrozenBansOfOutsideAccountsStillApply(t *testing.T) {
	bans, err := login.LoadBans("testdata/bans-release2.txt")
	require.NoError(t, err)
	for _, test := range []struct {
		account, addr string
		isBanned      bool
	}{
		{"id:steam:1", "203.0.113.7", false},
		{"id:steam:1", "203.0.113.8", true},
		{"id:steam:2", "203.0.113.7", true},
		{"id:steam:76561198000000000", "192.0.2.1", true},
		{"id:steam:7656119800000000", "192.0.2.1", false},
		{"id:mail:Zoë@example.com", "198.51.100.9", true},
		{"id:mail:zoë@example.com", "198.51.100.9", false},
		{"id:mail:Zoë@example.com", "192.0.2.1", false},
		{"id:odd:#%*", "192.0.2.1", true},
		{"id:odd:#%x", "192.0.2.1", false},
	} {
		assert.Equal(t, test.isBanned, bans.Banned(test.account, netip.MustParseAddr(test.addr)), test)
	}
}
