package tickwire

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan"
)

// This file has the trip: a redirect from which the client comes back by itself if it fails.

// A Trip is a redirect with a way back, for [Session.StartTrip]. Package kit/travel builds on it to move a character too.
type Trip struct {
	// Addr, Key and Token are as for [Session.Redirect].
	Addr  string
	Key   netchan.PublicKey
	Token []byte
	// ReturnToken is the token that the client presents to this server if it comes back. It is at most [MaxToken]
	// bytes.
	ReturnToken []byte
	// ReturnSeat is the token of a seat that is kept for the client's return, if this server is a room. Default: the
	// client takes any free seat.
	ReturnSeat string
	// Timeout is how long the client goes on trying the two servers, from a millisecond to [MaxTripTimeout]. Default 1 minute.
	Timeout time.Duration
}

// MaxTripTimeout bounds [Trip.Timeout].
const MaxTripTimeout = time.Hour

const (
	// opTrip takes the place of opRedirect: u32 the timeout in milliseconds, u16 the length of
	// the return token, u8 that of the return seat, the token, the seat, and a redirect.
	opTrip netchan.Opcode = 92
	// opArrived is an empty control message to the server: the client has its entity, and has ended its trip.
	opArrived netchan.Opcode = 93

	tripHeadLen = 4 + 2 + 1

	defaultTripTimeout = time.Minute
	// tripSilence is how long a client on a trip waits for a server that says nothing.
	tripSilence = 3 * time.Second
	// tripRetryWait is the pause before each attempt, once both servers have failed.
	tripRetryWait = 500 * time.Millisecond
)

// Validate returns why a trip can't be started, or nil. The error matches [netchan.ErrInvalid].
func (t Trip) Validate() error {
	if t.timeout() < time.Millisecond || t.timeout() > MaxTripTimeout {
		return invalidf("the trip's Timeout is %v; want 1ms to %v", t.Timeout, MaxTripTimeout)
	}
	return errors.Join(checkRedirect(t.destination()), checkToken(t.ReturnToken), checkRoom(withSeat("", t.ReturnSeat)))
}

func (t Trip) timeout() time.Duration { return cmp.Or(t.Timeout, defaultTripTimeout) }

func (t Trip) destination() Destination { return Destination{Addr: t.Addr, Key: t.Key, Token: t.Token} }

func (t Trip) encode() []byte {
	message := binary.LittleEndian.AppendUint32(nil, uint32(t.timeout().Milliseconds()))
	message = binary.LittleEndian.AppendUint16(message, uint16(len(t.ReturnToken)))
	return slices.Concat(append(message, byte(len(t.ReturnSeat))), t.ReturnToken, []byte(t.ReturnSeat), encodeRedirect(t.destination()))
}

func parseTrip(message []byte) (t Trip, ok bool) {
	if len(message) < tripHeadLen {
		return t, false
	}
	t.Timeout = time.Duration(binary.LittleEndian.Uint32(message)) * time.Millisecond
	tokenLen, seatLen, rest := int(binary.LittleEndian.Uint16(message[4:])), int(message[6]), message[tripHeadLen:]
	if tokenLen+seatLen > len(rest) {
		return t, false
	}
	t.ReturnToken, t.ReturnSeat = slices.Clone(rest[:tokenLen]), string(rest[tokenLen:tokenLen+seatLen])
	to, ok := parseRedirect(rest[tokenLen+seatLen:])
	t.Addr, t.Key, t.Token = to.Addr, to.Key, to.Token
	return t, ok && t.Timeout > 0 && t.Validate() == nil
}

// StartTrip is [Session.Redirect] with a way back. The trip lasts until the client has an entity at either server. If
// the target refuses the client, drops it or goes silent before then, the client connects to this server again, with
// the return token. If this server is then full or down, the client tries the two in turn until the timeout.
//
// A drain of this server waits for the client, and admits it by its return token; see [Server.Expect]. Without a
// return token it goes by the return seat, and without either it neither waits for the client nor admits it.
//
// The errors are those of Redirect and [Trip.Validate]. After an error, the client has been sent neither token, and the
// session is unchanged.
func (s *Session) StartTrip(t Trip) error {
	if err := t.Validate(); err != nil {
		return err
	}
	if err := s.sendRedirect(opTrip, t.encode()); err != nil {
		return err
	}
	knownBy := t.ReturnToken
	if len(knownBy) == 0 {
		knownBy = []byte(t.ReturnSeat)
	}
	s.server.Expect(knownBy, t.timeout())
	return nil
}

// Token returns the token that the client connected with. Do not change it.
func (s *Session) Token() []byte { return s.token }

// Arrived reports whether the client came on a [Trip], and has since confirmed that it has its entity and will not
// return.
func (s *Session) Arrived() bool { return s.arrived }

// A clientTrip is a trip that is under way.
type clientTrip struct {
	Trip
	// home is the server that the client has left, with the token that it first showed there.
	home     Destination
	deadline time.Time
	// refused is set if the client itself would not go to the target.
	refused  bool
	failures int

	// These describe the present attempt. startedAt is zero until that has a transport.
	returning bool
	notBefore time.Time
	startedAt time.Time
	// attachedAt is the tick of the newest state when the server named the client's entity.
	isAttached bool
	attachedAt ecs.Tick
}

// receiveTrip takes an opTrip, and reports false if it is malformed or could be forged.
func (c *Client) receiveTrip(message []byte) bool {
	t, ok := parseTrip(message)
	if !ok || !c.net.Sealed() {
		return false
	}
	c.redirect.trip = &t
	return c.receiveRedirect(opRedirect, encodeRedirect(t.destination()))
}

// beginTrip starts the trip that came with the redirect which the client is about to follow, if any, in place of an earlier one.
func (c *Client) beginTrip(to Destination) {
	c.trip = nil
	// The game's own choice of this tick stands.
	if t := c.redirect.trip; t != nil && c.next == nil {
		c.trip = &clientTrip{Trip: *t, home: c.destination, deadline: c.now.Add(t.Timeout)}
		c.trip.Addr, c.trip.Key = to.Addr, to.Key // these have what an address of the form "/room" leaves out
		c.trip.home.Addr = withSeat(c.destination.Addr, "")
	}
}

// withSeat returns an address with another seat, or with none.
func withSeat(addr, seat string) string {
	server, room, _ := SplitAddr(addr)
	return JoinAddr(server, room, seat)
}

// waitsOnTrip reports whether it is too soon for a trip's next attempt.
func (c *Client) waitsOnTrip() bool { return c.trip != nil && c.now.Before(c.trip.notBefore) }

// watchTrip runs once a tick. It ends a trip that has succeeded, and an attempt whose server is silent.
func (c *Client) watchTrip() {
	t := c.trip
	if !c.live {
		return
	}
	if t.startedAt.IsZero() {
		// The transport has the trip's token, which is of no use to a later Reconnect.
		t.startedAt, c.destination.Token = c.now, nil
		if t.returning {
			c.destination.Token = t.home.Token
		}
	}
	if !t.isAttached {
		t.isAttached, t.attachedAt = !c.attached.IsZero(), c.replica.Tick()
	}
	switch cause := c.silenceOnTrip(); {
	case c.hasEntity():
		// A used seat would keep a later Reconnect from making the room again.
		c.trip, c.redirects, c.destination.Addr = nil, 0, withSeat(c.destination.Addr, "")
		_ = c.net.SendControl(opArrived, nil) // nothing else fills a client's control stream
	case cause != nil:
		c.net.Disconnect()
		c.disconnected(&netchan.DisconnectError{Cause: cause, Reason: fmt.Sprintf("%s was silent for %v", c.destination.Addr, tripSilence)})
	}
}

// hasEntity reports whether the attached entity has come. A light client can only tell that state has come since it was attached.
func (c *Client) hasEntity() bool {
	return !c.Entity().IsZero() || c.light && c.trip.isAttached && c.replica.Tick() > c.trip.attachedAt
}

// silenceOnTrip returns why the present attempt is to be given up, or nil. A server that has
// sent its challenge may be waiting for its Admit, so it has the usual time to give its verdict.
func (c *Client) silenceOnTrip() error {
	switch {
	case c.net.State() == netchan.StateChallenging && c.now.Sub(c.trip.startedAt) > tripSilence:
		return netchan.ErrNoAnswer
	case c.Connected() && c.now.Sub(c.net.Stats().LastHeard) > tripSilence:
		return netchan.ErrTimeout
	}
	return nil
}

// continueTrip turns to the other server after an attempt has failed, or ends the trip.
func (c *Client) continueTrip(reason error) {
	t := c.trip
	if t == nil || c.next != nil {
		return
	}
	t.refused = t.refused || errors.Is(reason, ErrRedirected)
	if t.returning && !isTemporary(reason) || !c.now.Before(t.deadline) {
		c.giveUpTrip()
		return
	}
	t.failures++
	if t.failures > 1 {
		t.notBefore = c.now.Add(tripRetryWait)
	}
	t.startedAt, t.isAttached = time.Time{}, false
	if t.returning && !t.refused {
		to := t.destination()
		to.Password, to.UserInfo = t.home.Password, maps.Clone(t.home.UserInfo)
		if c.askRedirectHooks(&to) == nil {
			t.returning = false
			c.setNextOfTrip(to)
			return
		}
		supersede(to.Socket, nil)
		t.refused = true
	}
	t.returning = true
	c.setNextOfTrip(c.wayBack(t))
}

// giveUpTrip ends a trip that has not succeeded, if there is one. A later Reconnect then leads home, with no token or seat of the trip's.
func (c *Client) giveUpTrip() {
	if c.trip != nil {
		c.trip, c.destination = nil, c.trip.home
	}
}

// setNextOfTrip sets the next destination, unless a hook has just chosen another.
func (c *Client) setNextOfTrip(to Destination) {
	if c.next != nil {
		supersede(to.Socket, c.next.Socket)
		return
	}
	c.setNext(to)
}

// wayBack returns the destination of an attempt to return. The hooks may have to give it a socket. They can't refuse it, since the client has been there.
func (c *Client) wayBack(t *clientTrip) Destination {
	back := t.home
	back.Addr, back.Token = withSeat(back.Addr, t.ReturnSeat), t.ReturnToken
	changed := back
	changed.UserInfo = maps.Clone(back.UserInfo)
	if c.askRedirectHooks(&changed) == nil {
		return changed
	}
	supersede(changed.Socket, nil)
	return back
}

// isTemporary reports whether a server that has turned the client away for this reason may take it later.
func isTemporary(reason error) bool {
	temporary := []error{netchan.ErrNoAnswer, netchan.ErrTimeout, netchan.ErrServerFull, netchan.ErrDraining, netchan.ErrShutdown}
	return slices.ContainsFunc(temporary, func(cause error) bool { return errors.Is(reason, cause) })
}
