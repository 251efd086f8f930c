package rooms

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/tickwire/tickwire/netchan"
)

// This file finds a room and a seat for a client that has answered the challenge and given the host's password.

// The keys of the user info in which a client sends the room and the seat of its address.
const roomKey, seatKey = "_room", "_seat"

// An occupant is a client in a seat, from its request to the end of its connection.
type occupant struct {
	seat   *seat
	addr   netip.AddrPort
	name   string
	sealed bool
	since  time.Duration

	// request is kept until it is forwarded to the room, which gives the route.
	request *netchan.Request
	route   *netchan.Route
	// turnedAway is set if the client lost its seat while it waited for the room.
	turnedAway error
}

// A refusal is sent once the host's lock has been released.
type refusal struct {
	request *netchan.Request
	err     error
}

func (h *Host) seatClient(request *netchan.Request) {
	h.mu.Lock()
	err := h.findSeat(request)
	if err != nil {
		h.stats.Refused++
	}
	h.mu.Unlock()
	if err != nil {
		request.RejectWith(err)
	}
}

func (h *Host) findSeat(request *netchan.Request) error {
	r, err := h.roomFor(request)
	if err != nil {
		return err
	}
	s, err := r.seatFor(request)
	if err != nil && r.isDraining() {
		return netchan.ErrDraining
	} else if err != nil {
		return err
	}
	o := &occupant{seat: s, addr: request.Addr, name: request.Name, sealed: request.Sealed, since: h.clock, request: request}
	s.occupants = append(s.occupants, o)
	if r.state == running {
		r.forward(o)
	} else {
		r.waiting = append(r.waiting, o)
	}
	return nil
}

// roomFor returns the room that a client names, and makes it if the client may ask for that.
func (h *Host) roomFor(request *netchan.Request) (*Room, error) {
	name := cmp.Or(request.UserInfo[roomKey], h.cfg.DefaultRoom)
	r := h.byName[name]
	switch {
	case r != nil && (request.Sealed || r.seatOf(request.UserInfo[seatKey]) != nil || !r.isDraining()):
		return r, nil // if it drains, only its server can tell whether this is a client that it expects
	case r != nil || h.draining:
		return nil, netchan.ErrDraining
	case name == "":
		return nil, fmt.Errorf("%w: this is a host of rooms, so name one, as in host:port/room", ErrNoRoom)
	case checkName(name) != nil:
		return nil, fmt.Errorf("%w: none can be named %.64q", ErrNoRoom, name)
	case name == h.cfg.DefaultRoom:
		return h.add(Spec{Name: name, Seats: h.cfg.Seats})
	case h.cfg.NoClientRooms || request.UserInfo[seatKey] != "" || request.Hello == nil:
		// A client with a seat was sent to a room that has gone, and another program could not play in a new one.
		return nil, fmt.Errorf("%w: %q", ErrNoRoom, name)
	}
	source := h.sourceOf(request.Addr.Addr())
	if source.IsValid() && h.madeFor[source] >= h.cfg.RoomsPerAddress {
		return nil, fmt.Errorf("%w: your address has made %d", ErrTooManyRooms, h.cfg.RoomsPerAddress)
	}
	r, err := h.add(Spec{Name: name, Seats: h.cfg.Seats})
	if err == nil && source.IsValid() {
		r.madeFor = source
		h.madeFor[source]++
	}
	return r, err
}

// sourceOf returns the IPv4 address or IPv6 /64 that RoomsPerAddress applies to. It is not valid for an exempt address.
func (h *Host) sourceOf(ip netip.Addr) netip.Prefix {
	ip = ip.WithZone("")
	covers := func(exempt netip.Prefix) bool {
		return exempt.Contains(ip) || exempt.Contains(netip.AddrFrom16(ip.As16()))
	}
	if ip.IsLoopback() || slices.ContainsFunc(h.cfg.Server.Net.Exempt, covers) {
		return netip.Prefix{}
	}
	source, _ := ip.Prefix(min(ip.BitLen(), 64)) // the length is one that the family has
	return source
}

// seatFor returns the client's reserved seat, or a new one, or that of its own old connection. A client whose token is no good is like any other.
func (r *Room) seatFor(request *netchan.Request) (*seat, error) {
	reserved := r.seatOf(request.UserInfo[seatKey])
	if reserved != nil && len(reserved.occupants) == 0 {
		return reserved, nil
	}
	if !r.spec.Private && len(r.seats) < r.spec.Seats {
		r.seats = append(r.seats, &seat{})
		return r.seats[len(r.seats)-1], nil
	}
	for _, s := range r.seats {
		if len(s.occupants) == 1 && s.occupants[0].mayBe(request, r.spec.Private) {
			return s, nil
		}
	}
	if r.spec.Private {
		return nil, ErrNoSeat
	}
	return nil, netchan.ErrServerFull
}

// mayBe reports whether a request could be from this client after a crash. The room's transport decides whether it is.
// A classic client on another port is known only by its name, which is too little for a private room.
func (o *occupant) mayBe(request *netchan.Request, private bool) bool {
	sameClassic := !private && !o.sealed && !request.Sealed && o.addr.Addr() == request.Addr.Addr() && o.name == request.Name
	return o.route != nil && (o.addr == request.Addr || sameClassic)
}

// forward passes a client's request to the room's server.
func (r *Room) forward(o *occupant) {
	if r.host.draining {
		r.server.StartDrain() // the next sweep could be too late for this request
	}
	var replaces *netchan.Route
	if first := o.seat.occupants[0]; first != o {
		replaces = first.route
	}
	o.route = r.branch.Forward(o.request, replaces, func(joined bool) {
		r.host.mu.Lock()
		defer r.host.mu.Unlock()
		r.vacate(o, joined)
	})
	o.request = nil
}

// vacate takes a client out of its seat. A reservation that it claimed holds again, unless it had joined.
func (r *Room) vacate(o *occupant, joined bool) {
	s := o.seat
	s.occupants = slices.DeleteFunc(s.occupants, func(other *occupant) bool { return other == o })
	if joined && !s.kept {
		s.token = ""
	}
	if joined {
		s.kept, s.expected = false, nil
	}
	r.dropFreeSeats()
}

// sweepWaiting forwards the waiting clients once the room runs, and refuses them if it never will.
func (r *Room) sweepWaiting() {
	h := r.host
	r.waiting = slices.DeleteFunc(r.waiting, func(o *occupant) bool {
		switch {
		case !o.request.Pending():
			r.vacate(o, false)
		case o.turnedAway != nil || !r.listed():
			h.refusals = append(h.refusals, refusal{o.request, cmp.Or(o.turnedAway, r.whyGone())})
			h.stats.Refused++
			r.vacate(o, false)
		case r.state == running:
			r.forward(o)
		default:
			return false
		}
		return true
	})
}

// whyGone returns what a client is told of a room that closed before it ran. A panic's value stays on the host.
func (r *Room) whyGone() error {
	switch {
	case r.err == nil && r.host.draining:
		return netchan.ErrDraining
	case r.err == nil:
		return fmt.Errorf("%w: %q has closed", ErrNoRoom, r.name)
	case isPanic(r.err):
		return fmt.Errorf("%w: %q could not be opened", ErrNoRoom, r.name)
	}
	return fmt.Errorf("%w: %q could not be opened: %w", ErrNoRoom, r.name, r.err)
}
