package nat

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/pion/stun/v4"

	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	retryInterval = 250 * time.Millisecond
	setupTimeout  = 4 * time.Second
	// lifetime is what a permission lasts (RFC 8656, section 9), and what is asked for the allocation.
	lifetime      = 5 * time.Minute
	renewInterval = time.Minute
	// maxChallenges is how often in a row the server may ask to be given another nonce.
	maxChallenges = 3

	// A channel costs 4 bytes a packet, where an indication costs 36. One peer needs only one.
	channel       = 0x4000
	channelHeader = 4
	protocolUDP   = 17
	familyIPv6    = 2
)

// Why an [Allocation] failed.
var (
	ErrRelaySilent  = errors.New("nat: no answer from the relay")
	ErrRelayRefused = errors.New("nat: refused by the relay")
)

// An Allocation is an address on a TURN server (RFC 8656, over UDP) through which one peer can be reached. It renews
// itself for as long as Tick is called. The peer needs no TURN: it sends to [Allocation.Addr] as it would to any
// address.
//
// It belongs to the public address from which it was made. If a router changes that, the peer falls silent, and only a
// new Allocation can reach it. Package kit/lobby makes one automatically.
type Allocation struct {
	out         Sender
	credentials Credentials
	peer        netip.Addr

	realm      stun.Realm
	nonce      stun.Nonce
	integrity  stun.MessageIntegrity
	challenges int

	relayed   netip.AddrPort
	permitted bool
	target    netip.AddrPort // the peer's port that the channel is for
	bound     bool
	err       error

	request  *stun.Message // one is outstanding at a time
	resend   time.Time
	deadline time.Time // for its answer
	// When each lease is next renewed.
	refreshAt, permitAt, bindAt time.Time

	buffer []byte
	packet [1]socket.Packet
}

// NewAllocation returns an allocation that the first Tick asks for. It admits
// packets from any port of peer, since a router may pick a new one for the relay.
func NewAllocation(out Sender, credentials Credentials, peer netip.Addr) *Allocation {
	return &Allocation{out: out, credentials: credentials, peer: peer}
}

// Addr returns the relayed address, or the zero address until the peer may send to it.
func (a *Allocation) Addr() netip.AddrPort {
	if !a.permitted {
		return netip.AddrPort{}
	}
	return a.relayed
}

// Bound reports whether a TURN channel is bound to the peer. With a channel, each packet in either direction has 4
// bytes of overhead. Without one it has 36, or 48 over IPv6. After the first Send to the peer, Tick requests the
// channel.
func (a *Allocation) Bound() bool { return a.bound }

// Err returns nil, or why the allocation has failed for good: [ErrRelaySilent] or [ErrRelayRefused].
func (a *Allocation) Err() error { return a.err }

// Tick sends the request that is due, if any.
func (a *Allocation) Tick(now time.Time) {
	if a.err != nil {
		return
	}
	if a.request == nil {
		a.request = a.due(now)
		if a.request == nil {
			return
		}
		a.resend, a.deadline = now, now.Add(setupTimeout)
		if a.permitted {
			a.deadline = now.Add(lifetime - renewInterval) // packets flow until the lease ends
		}
	}
	switch {
	case now.After(a.deadline):
		a.err = fmt.Errorf("%w at %s", ErrRelaySilent, a.credentials.Server)
	case !now.Before(a.resend):
		a.resend = now.Add(retryInterval)
		_ = a.send(now, a.request.Raw) // it is repeated
	}
}

func (a *Allocation) due(now time.Time) *stun.Message {
	switch {
	case !a.relayed.IsValid():
		attributes := []stun.Setter{number(stun.AttrRequestedTransport, protocolUDP<<24), lease(lifetime)}
		if a.peer.Is6() {
			attributes = append(attributes, number(stun.AttrRequestedAddressFamily, familyIPv6<<24))
		}
		return a.build(stun.MethodAllocate, attributes...)
	case !now.Before(a.permitAt):
		// The port means nothing in a permission, but some servers refuse 0.
		return a.build(stun.MethodCreatePermission, peerAddress(netip.AddrPortFrom(a.peer, 1)))
	case !now.Before(a.refreshAt):
		return a.build(stun.MethodRefresh, lease(lifetime))
	case a.target.IsValid() && !now.Before(a.bindAt):
		return a.build(stun.MethodChannelBind, number(stun.AttrChannelNumber, channel<<16), peerAddress(a.target))
	}
	return nil
}

func (a *Allocation) build(method stun.Method, attributes ...stun.Setter) *stun.Message {
	all := append([]stun.Setter{stun.TransactionID, stun.NewType(method, stun.ClassRequest)}, attributes...)
	if a.integrity != nil {
		all = append(all, stun.NewUsername(a.credentials.Username), a.realm, a.nonce, a.integrity)
	}
	message, err := stun.Build(all...)
	if err != nil {
		a.err = fmt.Errorf("%w: %w", ErrRelayRefused, err) // a name or nonce beyond the protocol's limits
		return nil
	}
	return message
}

// Handle takes a packet from the TURN server. If it carries one of the peer's,
// Handle returns that, which may share the outer packet's bytes.
func (a *Allocation) Handle(now time.Time, packet socket.Packet) (inner socket.Packet, ok bool) {
	data := packet.Data
	if packet.Addr != a.credentials.Server || len(data) < channelHeader {
		return inner, false
	}
	if binary.BigEndian.Uint16(data) == channel {
		end := channelHeader + int(binary.BigEndian.Uint16(data[2:]))
		if end > len(data) || !a.target.IsValid() {
			return inner, false
		}
		return socket.Packet{Addr: a.target, Data: data[channelHeader:end:end]}, true
	}
	var message stun.Message
	if stun.Decode(data, &message) != nil {
		return inner, false
	}
	if message.Type == stun.NewType(stun.MethodData, stun.ClassIndication) {
		payload, err := message.Get(stun.AttrData)
		from := address(&message, stun.AttrXORPeerAddress)
		return socket.Packet{Addr: from, Data: payload}, err == nil && from.Addr() == a.peer
	}
	if a.request != nil && message.TransactionID == a.request.TransactionID {
		switch message.Type.Class {
		case stun.ClassSuccessResponse:
			a.granted(now, &message)
		case stun.ClassErrorResponse:
			a.refused(&message)
		}
	}
	return inner, false
}

func (a *Allocation) granted(now time.Time, response *stun.Message) {
	if a.integrity != nil && a.integrity.Check(response) != nil {
		return
	}
	method := a.request.Type.Method
	a.request, a.challenges = nil, 0
	renew := renewInterval
	if value, err := response.Get(stun.AttrLifetime); err == nil && len(value) == 4 {
		granted := time.Duration(binary.BigEndian.Uint32(value)) * time.Second
		renew = min(renew, max(granted/2, retryInterval))
	}
	switch method {
	case stun.MethodAllocate:
		a.relayed, a.refreshAt = address(response, stun.AttrXORRelayedAddress), now.Add(renew)
		if !a.relayed.IsValid() {
			a.err = fmt.Errorf("%w: it gave no address", ErrRelayRefused)
		}
	case stun.MethodRefresh:
		a.refreshAt = now.Add(renew)
	case stun.MethodCreatePermission:
		a.permitted, a.permitAt = true, now.Add(renew)
	case stun.MethodChannelBind:
		a.bound, a.bindAt = true, now.Add(renew)
	}
}

func (a *Allocation) refused(response *stun.Message) {
	method := a.request.Type.Method
	a.request = nil
	var code stun.ErrorCodeAttribute
	_ = code.GetFrom(response) // without one, the code is reported as 0
	challenged := code.Code == stun.CodeUnauthorized || code.Code == stun.CodeStaleNonce
	if challenged && a.challenges < maxChallenges && a.nonce.GetFrom(response) == nil {
		_ = a.realm.GetFrom(response) // a new nonce may come without one
		a.integrity = stun.NewLongTermIntegrity(a.credentials.Username, a.realm.String(), a.credentials.Password)
		a.challenges++
		return
	}
	a.err = fmt.Errorf("%w: %s: %d %s", ErrRelayRefused, method, code.Code, explain(code))
}

// explain has words of its own for the usual codes, since not every server sends any.
func explain(code stun.ErrorCodeAttribute) string {
	switch code.Code {
	case stun.CodeUnauthorized:
		return "wrong or expired credentials"
	case stun.CodeForbidden:
		return "it does not relay to that address"
	case stun.CodeAllocQuotaReached, stun.CodeInsufficientCapacity:
		return "its quota is used up"
	}
	return fmt.Sprintf("%.80q", code.Reason)
}

// Send passes packets to the peer through the relay. The first port that is
// sent to gets the channel, and from then on a packet allocates nothing.
func (a *Allocation) Send(now time.Time, packets []socket.Packet) error {
	if a.err != nil {
		return a.err
	}
	var first error
	for _, packet := range packets {
		err := a.relay(now, packet)
		if first == nil {
			first = err
		}
	}
	return first
}

func (a *Allocation) relay(now time.Time, packet socket.Packet) error {
	if !a.target.IsValid() && packet.Addr.Addr() == a.peer {
		a.target = packet.Addr
	}
	if a.bound && packet.Addr == a.target {
		a.buffer = binary.BigEndian.AppendUint16(a.buffer[:0], channel)
		a.buffer = binary.BigEndian.AppendUint16(a.buffer, uint16(len(packet.Data)))
		a.buffer = append(a.buffer, packet.Data...)
		return a.send(now, a.buffer)
	}
	message, err := stun.Build(stun.TransactionID, stun.NewType(stun.MethodSend, stun.ClassIndication),
		peerAddress(packet.Addr), stun.RawAttribute{Type: stun.AttrData, Value: packet.Data})
	if err != nil {
		return fmt.Errorf("nat: relay to %s: %w", packet.Addr, err)
	}
	return a.send(now, message.Raw)
}

// Release gives the address back. If that packet is lost, the server frees it when its lease ends.
func (a *Allocation) Release(now time.Time) {
	if a.integrity == nil && !a.relayed.IsValid() {
		return
	}
	if message := a.build(stun.MethodRefresh, lease(0)); message != nil {
		_ = a.send(now, message.Raw)
	}
}

func (a *Allocation) send(now time.Time, data []byte) error {
	a.packet[0] = socket.Packet{Addr: a.credentials.Server, Data: data}
	return a.out.Send(now, a.packet[:])
}
