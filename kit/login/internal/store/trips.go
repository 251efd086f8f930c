package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// This file hands an account from one server to another, on a ticket.
//
// The character never leaves the account's row, and the hold there stays the only fence. A trip's row names the hold under
// which its tickets are good, so a login that takes the account voids them without knowing of them. Whoever changes both
// rows locks the account's first. Only the database's clock is read, and only to expire tickets.

// ErrBadTicket is a ticket that is unknown, used, expired or for another server.
var ErrBadTicket = errors.New("bad ticket")

// TripState is how far a trip has come.
type TripState string

// The states in a trip's row. The last three are final.
const (
	// Departed means that the character has been saved and has left the source. Both tickets are good.
	Departed TripState = "departed"
	// Taken means that the target has the account. Only the return ticket is good.
	Taken TripState = "taken"
	// Arrived means that the client plays at the target.
	Arrived TripState = "arrived"
	// Returned means that the return ticket has been used.
	Returned TripState = "returned"
	// Expired means that the source has stopped waiting.
	Expired TripState = "expired"
)

// Traveller is what a server learns from a ticket.
type Traveller struct {
	Key       string // of the account
	Name      string
	OutsideID string // empty for a password account
	Gate      string
}

// Trip is a character's departure.
type Trip struct {
	Traveller
	// Ticket and ReturnTicket are IDs. The tickets themselves are never stored.
	Ticket, ReturnTicket string
	// Source and Target are the addresses at which the two tickets are good. Source may be empty.
	Source, Target string
	Lifetime       time.Duration
}

// Ticket is one of a trip's two tickets, as it is shown to a server.
type Ticket struct {
	ID       string
	IsReturn bool
	// ShownAt is that server's address. If it is empty, a ticket for any address will do.
	ShownAt string
}

// where returns the condition that finds the ticket's trip, given its ID as $1.
func (t Ticket) where() string {
	if t.IsReturn {
		return `return_ticket = $1`
	}
	return `ticket = $1`
}

// applyToTrips does the part of a write that concerns trips. The account is locked, and w holds it.
func (s *Store) applyToTrips(ctx context.Context, tx *sql.Tx, w Write) error {
	if w.Arrived != "" {
		_, err := tx.ExecContext(ctx, `UPDATE login_trips SET state = $1 WHERE ticket = $2 AND state = $3`, string(Arrived), w.Arrived, string(Taken))
		if err != nil {
			return err
		}
	}
	t := w.Depart
	if t == nil {
		return nil
	}
	_, err := tx.ExecContext(ctx, `
		INSERT INTO login_trips (ticket, return_ticket, name_key, name, outside_id, source, target, gate, state, hold, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, `+s.dialect.Now+` + $11)`,
		t.Ticket, t.ReturnTicket, w.Key, t.Name, []byte(t.OutsideID), t.Source, t.Target, []byte(t.Gate), string(Departed), w.Token,
		t.Lifetime.Milliseconds())
	return err
}

// tripRow is a trip, with the present state of its account.
type tripRow struct {
	Traveller
	state          TripState
	hold           string
	source, target string
	isExpired      bool

	accountHold, accountServer, wantedBy string
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

func (s *Store) findTrip(ctx context.Context, db rowQuerier, t Ticket) (tripRow, error) {
	var r tripRow
	var outsideID, gate []byte
	err := db.QueryRowContext(ctx, `
		SELECT t.name_key, t.name, t.outside_id, t.gate, t.state, t.hold, t.source, t.target, t.expires_at <= `+s.dialect.Now+`,
			a.hold, a.server, a.wanted_by
		FROM login_trips t JOIN login_accounts a ON a.name_key = t.name_key WHERE `+t.where(), t.ID).
		Scan(&r.Key, &r.Name, &outsideID, &gate, &r.state, &r.hold, &r.source, &r.target, &r.isExpired, &r.accountHold, &r.accountServer, &r.wantedBy)
	if errors.Is(err, sql.ErrNoRows) {
		return r, ErrBadTicket
	}
	r.OutsideID, r.Gate = string(outsideID), string(gate)
	return r, err
}

// accepts returns why a ticket of this trip can't be used, or nil.
func (r tripRow) accepts(t Ticket) error {
	goodAt, unused := r.target, r.state == Departed
	if t.IsReturn {
		goodAt, unused = r.source, r.state == Departed || r.state == Taken
	}
	switch {
	case !unused || r.isExpired || t.ShownAt != "" && t.ShownAt != goodAt:
		return ErrBadTicket
	case r.accountHold != r.hold || r.wantedBy != "":
		return ErrLost
	}
	return nil
}

// CheckTicket returns whom a ticket is for, and leaves it unused. It fails with ErrBadTicket, or ErrLost if a login has voided it.
func (s *Store) CheckTicket(ctx context.Context, t Ticket) (Traveller, error) {
	r, err := s.findTrip(ctx, s.db, t)
	if err != nil {
		return Traveller{}, err
	}
	return r.Traveller, r.accepts(t)
}

// Redeem uses a ticket up, gives its account to h, and returns the character. It fails as CheckTicket does. h needs no Key.
//
// If the ticket is for coming back and the target holds the account, h becomes its contender, as after Want. Redeem then
// returns the traveller and ErrHeld until the target has let go, unless it is forced. It is safe to repeat with the same h.
func (s *Store) Redeem(ctx context.Context, t Ticket, h Hold, force bool) (who Traveller, character []byte, err error) {
	held := false
	err = s.transact(ctx, func(tx *sql.Tx) error {
		// This changes nothing, but locks the account, as SELECT FOR UPDATE would if SQLite had it.
		result, err := tx.ExecContext(ctx,
			`UPDATE login_accounts SET hold = hold WHERE name_key = (SELECT name_key FROM login_trips WHERE `+t.where()+`)`, t.ID)
		if err := changed(result, err, ErrBadTicket); err != nil {
			return err
		}
		r, err := s.findTrip(ctx, tx, t)
		if err != nil {
			return err
		}
		if err := r.spend(ctx, tx, t, h); err != nil {
			return err
		}
		who = r.Traveller
		held = r.state != Departed && r.accountServer != "" && r.accountHold != h.Token && !force
		if held {
			_, err = tx.ExecContext(ctx, `UPDATE login_accounts SET wanted_by = $1 WHERE name_key = $2`, h.Token, r.Key)
			return err
		}
		return tx.QueryRowContext(ctx, `
			UPDATE login_accounts SET hold = $1, server = $2, wanted_by = CASE WHEN wanted_by = $1 THEN '' ELSE wanted_by END
			WHERE name_key = $3 RETURNING character_save`, h.Token, h.Server, r.Key).Scan(&character)
	})
	if err == nil && held {
		err = ErrHeld
	}
	return who, character, err
}

// spend marks a ticket as used by h, unless h has done so before and has not been displaced since.
func (r tripRow) spend(ctx context.Context, tx *sql.Tx, t Ticket, h Hold) error {
	if r.hold == h.Token {
		if r.accountHold != h.Token && r.wantedBy != h.Token {
			return ErrLost
		}
		return nil
	}
	if err := r.accepts(t); err != nil {
		return err
	}
	next := Taken
	if t.IsReturn {
		next = Returned
	}
	// ExpireTrip does not lock the account, so the state may have changed since it was read.
	result, err := tx.ExecContext(ctx, `UPDATE login_trips SET state = $2, hold = $3 WHERE `+t.where()+` AND state = $4`,
		t.ID, string(next), h.Token, string(r.state))
	return changed(result, err, ErrBadTicket)
}

// TripState returns the state of the trip with this outward ticket. It fails with ErrLost if a
// login took the account before the trip's end, and with ErrBadTicket if the trip or its account is gone.
func (s *Store) TripState(ctx context.Context, ticket string) (TripState, error) {
	r, err := s.findTrip(ctx, s.db, Ticket{ID: ticket})
	if err == nil && (r.state == Departed || r.state == Taken) && r.accountHold != r.hold {
		err = ErrLost
	}
	return r.state, err
}

// ExpireTrip voids the tickets of a trip that has not ended.
func (s *Store) ExpireTrip(ctx context.Context, ticket string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE login_trips SET state = $1 WHERE ticket = $2 AND state IN ($3, $4)`,
		string(Expired), ticket, string(Departed), string(Taken))
	return err
}

// SweepTrips deletes the trips whose tickets expired longer ago than age.
func (s *Store) SweepTrips(ctx context.Context, age time.Duration) error {
	// The subquery reads the clock once, which lets PostgreSQL use the index.
	_, err := s.db.ExecContext(ctx, `DELETE FROM login_trips WHERE expires_at < (SELECT `+s.dialect.Now+` - $1)`, age.Milliseconds())
	return err
}
