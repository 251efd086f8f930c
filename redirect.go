package tickwire

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"

	"github.com/tickwire/tickwire/netchan"
)

// ErrRedirected matches the disconnect reason, at both ends, of a session that was redirected.
var ErrRedirected = errors.New("redirected to another server")

// MaxRedirects is how many redirects in a row a client follows, when each comes within a second of being admitted. One
// more counts as a redirect loop, and ends the connection.
const MaxRedirects = 16

var errRedirectLoop = fmt.Errorf("that is more than %d redirects in a row", MaxRedirects)

// A redirect is two messages to the client. It follows when it has both, or when the connection ends with the first
// in hand. So earlier data arrives first, and a client with more of it than a goodbye can deliver still gets away.
const (
	// opRedirect is a control message: the server's key or zeros, u16 the length of the address, the address, and the token.
	opRedirect netchan.Opcode = 90
	// opRedirectDue is empty, and comes after the last reliable event.
	opRedirectDue netchan.Opcode = 91
)

// A pendingRedirect is what has come of a redirect.
type pendingRedirect struct {
	to    *Destination
	isDue bool
	trip  *Trip // set if there is a way back
}

const redirectHeadLen = len(netchan.PublicKey{}) + 2

func encodeRedirect(to Destination) []byte {
	message := binary.LittleEndian.AppendUint16(to.Key[:], uint16(len(to.Addr)))
	return append(append(message, to.Addr...), to.Token...)
}

func parseRedirect(message []byte) (to Destination, ok bool) {
	if len(message) < redirectHeadLen {
		return to, false
	}
	n := copy(to.Key[:], message)
	addrLen, rest := int(binary.LittleEndian.Uint16(message[n:])), message[redirectHeadLen:]
	if addrLen > len(rest) {
		return to, false
	}
	to.Addr, to.Token = string(rest[:addrLen]), bytes.Clone(rest[addrLen:])
	return to, checkRedirect(to) == nil
}

func checkRedirect(to Destination) error {
	if to.Addr == "" {
		return invalidf("a redirect needs an address")
	}
	return errors.Join(checkAddr(to.Addr), checkToken(to.Token))
}

// Redirect ends the session, and makes its client connect to the server at addr ("host:port") instead. The client pins
// the key unless it is zero, and the new server's [ServerConfig.Admit] receives the token. The client first receives
// the reliable events and files that were already queued, as after [Session.Kick]. The leave hooks run by the next
// tick, with [ErrRedirected]. An away client is redirected if it returns within the resume window.
//
// The address may name a room; see [SplitAddr]. With "/room" alone, the client keeps its current host.
//
// The error matches [netchan.ErrInvalid] for a bad address or token, or in classic mode, and [netchan.ErrNotConnected]
// if the session has ended. After an error, the session is unchanged.
func (s *Session) Redirect(addr string, key netchan.PublicKey, token []byte) error {
	to := Destination{Addr: addr, Key: key, Token: token}
	if err := checkRedirect(to); err != nil {
		return err
	}
	return s.sendRedirect(opRedirect, encodeRedirect(to))
}

// sendRedirect sends the message that tells the client where to go, and ends the session.
func (s *Session) sendRedirect(op netchan.Opcode, message []byte) error {
	if !s.conn.Sealed() {
		return invalidf("session %d has a classic connection, which can't be redirected", s.id)
	}
	s.server.sendResponses()
	if err := s.conn.SendControl(op, message); err != nil {
		return fmt.Errorf("tickwire: redirecting session %d: %w", s.id, err)
	}
	// The goodbye also tells the client to go, a round trip later. It is left to do so behind a file or a full backlog.
	if s.conn.FilesDelivered() {
		_ = s.conn.Send(opRedirectDue, nil)
	}
	s.conn.DisconnectWith(ErrRedirected)
	return nil
}

// OnRedirect adds a hook that runs when the server redirects the client. The hook may change the destination, which
// starts with the current password and user info, or return an error to refuse it. The old connection has ended either
// way. After a refusal, the disconnect reason matches both [ErrRedirected] and the hook's error. By default, the client
// follows every redirect.
func (c *Client) OnRedirect(hook func(to *Destination) error) {
	c.onRedirect = append(c.onRedirect, hook)
}

// receiveRedirect takes either message of a redirect. It reports false if that is malformed, or could be forged.
func (c *Client) receiveRedirect(op netchan.Opcode, message []byte) bool {
	to, ok := parseRedirect(message)
	switch {
	case !c.net.Sealed():
		return false
	case op == opRedirectDue:
		c.redirect.isDue = true
	case ok:
		c.redirect.to = &to
	default:
		return false
	}
	if c.redirect.isDue && c.redirect.to != nil {
		c.followRedirect(*c.redirect.to)
	}
	return true
}

// followRedirect ends the connection, and has the client go to another server unless that is refused.
func (c *Client) followRedirect(to Destination) {
	c.net.Disconnect()
	c.raiseEvents(math.MaxUint32)
	if to.server() == "" { // another room of this host
		to.Addr, to.Key = c.destination.server()+to.Addr, cmp.Or(to.Key, c.destination.Key)
	}
	c.beginTrip(to)
	reason := &netchan.DisconnectError{Cause: ErrRedirected, Reason: to.Addr}
	to.Password, to.UserInfo = c.destination.Password, maps.Clone(c.destination.UserInfo)
	if err := c.considerRedirect(&to); err != nil {
		supersede(to.Socket, nil)
		reason.Cause = fmt.Errorf("%w, and did not follow: %w", ErrRedirected, err)
		c.disconnected(reason)
		return
	}
	// The game's own choice of this tick stands.
	if c.next == nil {
		c.setNext(to)
	} else {
		supersede(to.Socket, c.next.Socket)
	}
	c.failures = 0
	c.announceEnd(reason)
}

var errHookPanicked = errors.New("an OnRedirect hook panicked")

// considerRedirect returns why a redirect is not to be followed, or nil.
func (c *Client) considerRedirect(to *Destination) error {
	c.redirects++
	if !c.wasBrief() {
		c.redirects = 1
	}
	if c.redirects > MaxRedirects {
		c.redirects = 0
		return errRedirectLoop
	}
	return c.askRedirectHooks(to)
}

// askRedirectHooks lets the hooks change a destination, and returns why it is refused, or nil.
func (c *Client) askRedirectHooks(to *Destination) error {
	for _, hook := range c.onRedirect {
		err := errHookPanicked
		c.protect("OnRedirect", func() { err = hook(to) })
		if err != nil {
			return err
		}
	}
	return c.checkDestination(*to)
}
