package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

// distant is a database that takes a round trip for each statement, and keeps nothing.
type distant struct {
	driver.Connector
	driver.Conn
	roundTrip time.Duration
}

func (d distant) Connect(context.Context) (driver.Conn, error) { return d, nil }
func (d distant) Begin() (driver.Tx, error)                    { return d, nil }
func (distant) Commit() error                                  { return nil }
func (distant) Rollback() error                                { return nil }
func (distant) Close() error                                   { return nil }

func (d distant) ExecContext(ctx context.Context, _ string, _ []driver.NamedValue) (driver.Result, error) {
	select {
	case <-time.After(d.roundTrip):
		return driver.RowsAffected(1), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func TestACommitFailsOnlyIfItStalls(t *testing.T) {
	const patience = 10 * time.Second
	for roundTrip, want := range map[time.Duration]error{50 * time.Millisecond: nil, time.Hour: context.DeadlineExceeded} {
		synctest.Test(t, func(t *testing.T) {
			s, start := &Store{db: sql.OpenDB(distant{roundTrip: roundTrip})}, time.Now()
			defer func() { require.NoError(t, s.Close()) }()
			_, err := s.Commit(t.Context(), make([]Write, 1000), patience)
			require.ErrorIs(t, err, want)
			if err != nil {
				require.Equal(t, patience, time.Since(start))
			}
		})
	}
}
