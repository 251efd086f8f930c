// Package store keeps accounts in a SQL database that several servers may share.
//
// An account is written only under its current hold: a random token that a
// login puts in the row. To get it, a login first names itself as the one that
// wants the account, which displaces any earlier contender. The holder's server
// notices, saves and lets go, and only the latest contender can then take it.
// Each step is one conditional statement, so no clocks need agree.
// A trip hands the hold from one server to another; see trips.go.
//
// Every method is safe for concurrent use.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"
)

// The outcomes that are not failures of the database.
var (
	ErrUnknown   = errors.New("no such account")
	ErrNameTaken = errors.New("the name is taken")
	ErrHeld      = errors.New("the account is still held")
	ErrLost      = errors.New("a newer login has the account")
)

// Store is an open database of accounts.
type Store struct {
	db      *sql.DB
	dialect Dialect
}

// Account is what a login needs to know before it may have the character.
type Account struct {
	Name         string // as its owner first typed it
	PasswordHash string
}

// Hold is one login's claim on an account.
type Hold struct {
	Key    string // the name, folded
	Token  string // unique to the login
	Server string // unique to one run of a server
}

// Write is a change to a held account.
type Write struct {
	Hold
	Character []byte // nil leaves it as it is
	Release   bool
	Remove    bool
	// Arrived is the ID of the ticket that brought the character here, whose trip is now over.
	Arrived string
	// Depart is a trip that starts from this save.
	Depart *Trip
}

// Open brings the schema up to date. It takes over db, and closes it on failure.
func Open(ctx context.Context, db *sql.DB, d Dialect) (*Store, error) {
	s := &Store{db, d}
	if err := s.transact(ctx, func(tx *sql.Tx) error { return migrate(ctx, tx, d, migrations(d)) }); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Lookup finds an account, or fails with ErrUnknown.
func (s *Store) Lookup(ctx context.Context, key string) (Account, error) {
	var a Account
	err := s.db.QueryRowContext(ctx, `SELECT name, password_hash FROM login_accounts WHERE name_key = $1`, key).
		Scan(&a.Name, &a.PasswordHash)
	if errors.Is(err, sql.ErrNoRows) {
		return a, ErrUnknown
	}
	return a, err
}

// Create adds an account that is already held, or fails with ErrNameTaken.
func (s *Store) Create(ctx context.Context, h Hold, a Account, character []byte) error {
	result, err := s.db.ExecContext(ctx, `
		INSERT INTO login_accounts (name_key, name, password_hash, character_save, hold, server, wanted_by)
		VALUES ($1, $2, $3, $4, $5, $6, '') ON CONFLICT (name_key) DO NOTHING`,
		h.Key, a.Name, a.PasswordHash, character, h.Token, h.Server)
	return changed(result, err, ErrNameTaken)
}

// Want makes h the account's one contender. It fails with ErrLost if the
// password that the login was checked against is no longer the account's.
func (s *Store) Want(ctx context.Context, h Hold, passwordHash string) error {
	result, err := s.db.ExecContext(ctx,
		`UPDATE login_accounts SET wanted_by = $1 WHERE name_key = $2 AND password_hash = $3`, h.Token, h.Key, passwordHash)
	return changed(result, err, ErrLost)
}

// Take gives the account to its contender and returns the character. It fails
// with ErrLost if h is not the contender and, unless forced, with ErrHeld
// until the holder has let go.
func (s *Store) Take(ctx context.Context, h Hold, force bool) ([]byte, error) {
	var character []byte
	err := s.db.QueryRowContext(ctx, `
		UPDATE login_accounts SET hold = $1, server = $2, wanted_by = ''
		WHERE name_key = $3 AND wanted_by = $1 AND (server = '' OR $4) RETURNING character_save`,
		h.Token, h.Server, h.Key, force).Scan(&character)
	if !errors.Is(err, sql.ErrNoRows) {
		return character, err
	}
	var contending int
	err = s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM login_accounts WHERE name_key = $1 AND wanted_by = $2`, h.Key, h.Token).
		Scan(&contending)
	switch {
	case err != nil:
		return nil, err
	case contending == 0:
		return nil, ErrLost
	default:
		return nil, ErrHeld
	}
}

// Uncontested returns the tokens of a server's holds that no other login wants.
func (s *Store) Uncontested(ctx context.Context, server string) (map[string]bool, error) {
	rows, err := s.db.QueryContext(ctx, `SELECT hold FROM login_accounts WHERE server = $1 AND wanted_by = ''`, server)
	if err != nil {
		return nil, err
	}
	tokens := map[string]bool{}
	for rows.Next() {
		var token string
		if err := rows.Scan(&token); err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		tokens[token] = true
	}
	return tokens, rows.Err()
}

// SetPassword changes a held account's password, or fails with ErrLost. It
// turns away the contender, which gave the old one.
func (s *Store) SetPassword(ctx context.Context, h Hold, passwordHash string) error {
	result, err := s.db.ExecContext(ctx,
		`UPDATE login_accounts SET password_hash = $1, wanted_by = '' WHERE name_key = $2 AND hold = $3`, passwordHash, h.Key, h.Token)
	return changed(result, err, ErrLost)
}

// Commit makes the writes in one transaction. It leaves out those whose hold is
// no longer the account's, and returns their tokens.
//
// Each write, and the commit, may take as long as patience. With one deadline for
// all, a long queue on a distant database would fail, and be retried whole, for ever.
//
// A release leaves its token in the row, so it is safe to repeat a commit
// whose answer never came.
func (s *Store) Commit(ctx context.Context, writes []Write, patience time.Duration) (lost map[string]bool, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(context.DeadlineExceeded) })
	defer stalled.Stop()
	lost = map[string]bool{}
	err = s.transact(ctx, func(tx *sql.Tx) error {
		for _, w := range writes {
			if err := s.apply(ctx, tx, w); errors.Is(err, ErrLost) {
				lost[w.Token] = true
			} else if err != nil {
				return fmt.Errorf("writing %q: %w", w.Key, err)
			}
			stalled.Reset(patience)
		}
		return nil
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return lost, nil
}

func (s *Store) apply(ctx context.Context, tx *sql.Tx, w Write) error {
	if w.Remove {
		result, err := tx.ExecContext(ctx, `DELETE FROM login_accounts WHERE name_key = $1 AND hold = $2`, w.Key, w.Token)
		if err := changed(result, err, ErrLost); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM login_trips WHERE name_key = $1`, w.Key)
		return err
	}
	result, err := tx.ExecContext(ctx, `
		UPDATE login_accounts
		SET character_save = CASE WHEN $1 THEN $2 ELSE character_save END, server = CASE WHEN $3 THEN '' ELSE server END
		WHERE name_key = $4 AND hold = $5`,
		w.Character != nil, w.Character, w.Release, w.Key, w.Token)
	if err := changed(result, err, ErrLost); err != nil {
		return err
	}
	return s.applyToTrips(ctx, tx, w)
}

func (s *Store) transact(ctx context.Context, f func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if s.dialect.Begin != "" {
		_, err = tx.ExecContext(ctx, s.dialect.Begin)
	}
	if err == nil {
		err = f(tx)
	}
	if err != nil {
		_ = tx.Rollback() // if this fails the connection is gone, and the transaction with it
		return err
	}
	return tx.Commit()
}

// changed turns a statement that matched no row into an error.
func changed(result sql.Result, err, none error) error {
	if err != nil {
		return err
	}
	rows, err := result.RowsAffected()
	if err == nil && rows == 0 {
		return none
	}
	return err
}
