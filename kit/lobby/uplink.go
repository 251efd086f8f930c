package lobby

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// retryInterval spaces the repeats of a request.
	retryInterval = 250 * time.Millisecond
	// A lobby gets the short time to answer if it is not the last hope.
	shortDial, longDial = 2 * time.Second, 5 * time.Second
	// restInterval is the pause after every lobby has failed.
	restInterval = time.Second
)

func withPort(address string) string {
	if _, _, err := net.SplitHostPort(address); err == nil {
		return address
	}
	return net.JoinHostPort(strings.Trim(address, "[]"), strconv.Itoa(DefaultPort))
}

// resolve leaves out a lobby whose name can't be looked up, as long as one is left.
func resolve(ctx context.Context, lobbies []string) ([]netip.AddrPort, error) {
	var addrs []netip.AddrPort
	var failure error
	for _, lobby := range lobbies {
		lobby = strings.TrimSpace(lobby)
		if lobby == "" {
			return nil, fmt.Errorf("%w: a lobby's address is empty", ErrInvalid)
		}
		addr, err := socket.Resolve(ctx, withPort(lobby))
		if err == nil {
			addrs = append(addrs, addr)
		} else if _, lookup := errors.AsType[*net.DNSError](err); lookup {
			failure = fmt.Errorf("%w: %w", ErrNoLobby, err)
		} else {
			return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: %w", ErrInvalid, err))
		}
	}
	if len(addrs) == 0 {
		return nil, failure
	}
	return addrs, nil
}

// uplink keeps a connection to one of several lobbies, on a socket that it shares.
// Its owner offers it each packet, and calls tick before it reads any more.
type uplink struct {
	lobbies []netip.AddrPort
	pinned  netchan.PublicKey
	shared  sharedSocket
	receive func(now time.Time, m message)
	// needsRooms passes over a lobby that is too old to find seats in rooms.
	needsRooms bool
	// isPatient gives silent lobbies a second round. When a node dies, the others may be slow with all its clients.
	isPatient bool

	current  int
	client   *netchan.Client // nil between attempts
	nextDial time.Time
	failures int   // in a row
	err      error // the last of them

	connected bool
	answered  bool // on this connection
	heartbeat time.Duration
	public    netip.AddrPort
	heard     time.Time
	nextBeat  time.Time
	buffer    []byte
}

func newUplink(sock socket.Socket, lobbies []netip.AddrPort, pinned netchan.PublicKey) *uplink {
	return &uplink{lobbies: lobbies, pinned: pinned, shared: sharedSocket{Socket: sock}}
}

// sharedSocket receives only what it is handed, and can't be closed.
type sharedSocket struct {
	socket.Socket
	inbox []socket.Packet
}

func (s *sharedSocket) Receive(time.Time) ([]socket.Packet, bool, error) {
	packets := s.inbox
	s.inbox = s.inbox[:0]
	return packets, false, nil
}

func (*sharedSocket) Close() error { return nil }

// take reports whether packet is from a lobby.
func (u *uplink) take(packet socket.Packet) bool {
	at := slices.Index(u.lobbies, packet.Addr)
	if at >= 0 && u.client != nil && packet.Addr == u.lobbies[u.current] {
		u.shared.inbox = append(u.shared.inbox, packet)
	}
	return at >= 0
}

// exhausted returns an error once every lobby has failed since one last answered.
func (u *uplink) exhausted() error {
	if u.failures == 0 || u.failures < len(u.lobbies) {
		return nil
	}
	isSilent := errors.Is(u.err, netchan.ErrNoAnswer) || errors.Is(u.err, netchan.ErrTimeout)
	if u.isPatient && isSilent && u.failures < 2*len(u.lobbies) {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNoLobby, u.err)
}

// onLoopback reports whether every lobby is on this machine alone.
func (u *uplink) onLoopback() bool {
	return len(u.lobbies) > 0 && !slices.ContainsFunc(u.lobbies, func(lobby netip.AddrPort) bool {
		return !lobby.Addr().IsLoopback()
	})
}

// usable drops an address that the lobby names and that can't be another player's.
func (u *uplink) usable(addr netip.AddrPort) netip.AddrPort {
	ip := addr.Addr()
	if ip.IsGlobalUnicast() || ip.IsLoopback() && u.lobbies[u.current].Addr().IsLoopback() {
		return addr
	}
	return netip.AddrPort{}
}

func (u *uplink) tick(now time.Time) {
	if u.client == nil && len(u.lobbies) > 0 && !now.Before(u.nextDial) {
		u.dial(now)
	}
	if u.client == nil {
		return
	}
	var failure error
	err := u.client.Pump(now, func(event netchan.Event) {
		failure = cmp.Or(failure, u.handle(now, event))
	})
	// A node that died just after one heartbeat is left half-way between the next two.
	if u.connected && now.Sub(u.heard) > u.heartbeat*3/2 {
		failure = cmp.Or(failure, netchan.ErrTimeout)
	}
	err = cmp.Or(failure, err)
	if err != nil {
		u.fail(now, err)
	}
}

func (u *uplink) dial(now time.Time) {
	timeout := longDial
	if u.failures < len(u.lobbies)-1 {
		timeout = shortDial
	}
	var err error
	u.client, err = netchan.NewClient(&u.shared, u.lobbies[u.current], netchan.ClientConfig{
		// The lobby would have to number clients of the same name.
		Name: rand.Text(), Hello: hello(), ServerKey: u.pinned, ConnectTimeout: timeout, MaxFile: 1,
		AllowSealedV1: true,
	})
	if err != nil {
		u.fail(now, err)
	}
}

func (u *uplink) handle(now time.Time, event netchan.Event) error {
	switch event.Kind {
	case netchan.EventConnected:
		var w welcome
		if !decode(event.Data, &w) {
			return fmt.Errorf("%w: it is not a lobby", netchan.ErrProtocol)
		}
		if u.needsRooms && !knowsRooms(event.Data) {
			return fmt.Errorf("%w: this lobby is of an earlier release, which can't find seats in rooms", ErrVersion)
		}
		u.heartbeat = min(max(time.Duration(w.heartbeatMS)*time.Millisecond, minHeartbeat), maxHeartbeat)
		u.connected, u.public, u.heard, u.nextBeat = true, w.public, now, now
	case netchan.EventMessage:
		m := parse(event.Opcode, event.Data, fromLobby)
		if m == nil {
			return nil
		}
		u.heard, u.answered, u.failures = now, true, 0
		if answer, ok := m.(*listed); ok {
			u.public, u.nextBeat = answer.public, now.Add(u.heartbeat)
		}
		u.receive(now, m)
	case netchan.EventDisconnected:
		return versionError(event.Err)
	}
	return nil
}

// knowsRooms reports whether a lobby's welcome is followed by word that it can find seats in rooms.
func knowsRooms(greeting []byte) bool {
	var offered features
	return decode(greeting, &offered) && offered.rooms
}

// versionError makes a lobby's refusal of our version match [ErrVersion].
func versionError(err error) error {
	refusal, ok := errors.AsType[*netchan.DisconnectError](err)
	if ok && strings.HasPrefix(refusal.Reason, versionRefusal) {
		return fmt.Errorf("%w: this build speaks version %d: %w", ErrVersion, protocolVersion, err)
	}
	return err
}

func (u *uplink) fail(now time.Time, err error) {
	u.err = fmt.Errorf("%s: %w", u.lobbies[u.current], err)
	// Losing a lobby that worked doesn't count against it: it may only have restarted.
	if !u.answered {
		u.failures++
	}
	u.close()
	u.current = (u.current + 1) % len(u.lobbies)
	if u.exhausted() != nil {
		u.nextDial = now.Add(restInterval)
	}
}

func (u *uplink) close() {
	if u.client != nil {
		_ = u.client.Close() // it can only fail to close the shared socket
	}
	u.client, u.connected, u.answered, u.shared.inbox = nil, false, false, u.shared.inbox[:0]
}

// beatDue reports whether to send a heartbeat now. It comes due again until the lobby answers.
func (u *uplink) beatDue(now time.Time) bool {
	if !u.connected || now.Before(u.nextBeat) {
		return false
	}
	u.nextBeat = now.Add(min(retryInterval, u.heartbeat/4))
	return true
}

// send transmits at once. Without a connection it does nothing, and any failure is a loss.
func (u *uplink) send(now time.Time, m message) {
	if !u.connected {
		return
	}
	u.buffer = encode(u.buffer[:0], m)
	if u.client.SendUnreliable(m.opcode(), u.buffer) == nil {
		_, _ = u.client.Transmit(now)
	}
}
