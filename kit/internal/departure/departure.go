// Package departure checks what a game asks of a trip, and makes its tickets.
package departure

import (
	"cmp"
	"fmt"
	"time"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/kit/internal/ticket"
	"github.com/tickwire/tickwire/kit/travel"
)

const (
	minTicketLifetime     = time.Second
	defaultTicketLifetime = time.Minute
)

// Resolve fills in a config's defaults, or says what is wrong with it.
func Resolve(cfg travel.Config) (travel.Config, error) {
	cfg.TicketLifetime = cmp.Or(cfg.TicketLifetime, defaultTicketLifetime)
	if cfg.TicketLifetime < minTicketLifetime || cfg.TicketLifetime > tickwire.MaxTripTimeout {
		return cfg, fmt.Errorf("TicketLifetime is %v; want %v to %v", cfg.TicketLifetime, minTicketLifetime, tickwire.MaxTripTimeout)
	}
	return cfg, nil
}

// A Plan is a trip that has its tickets, and has yet to start.
type Plan struct {
	tickwire.Trip
	// TicketID and ReturnTicketID are what the trip is filed under.
	TicketID, ReturnTicketID string
}

// New plans a trip. The error matches [travel.ErrInvalid].
func New(to travel.Destination, lifetime time.Duration) (Plan, error) {
	if len(to.Gate) > travel.MaxGate {
		return Plan{}, fmt.Errorf("%w destination: its Gate is %d bytes; the limit is %d", travel.ErrInvalid, len(to.Gate), travel.MaxGate)
	}
	out, back := ticket.NewPair()
	trip := tickwire.Trip{Addr: to.Addr, Key: to.Key, Token: out, ReturnToken: back, ReturnSeat: to.ReturnSeat, Timeout: lifetime}
	if err := trip.Validate(); err != nil {
		return Plan{}, fmt.Errorf("%w destination: %w", travel.ErrInvalid, err)
	}
	return Plan{Trip: trip, TicketID: out.ID(), ReturnTicketID: back.ID()}, nil
}
