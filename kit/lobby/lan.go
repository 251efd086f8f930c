package lobby

import (
	"bytes"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/nat"
	"github.com/tickwire/tickwire/netchan/socket"
)

// On a LAN, connectionless packets go straight to the game's socket:
//
//	ask (broadcast) > < offer, prove > < proof
//
// Nobody has challenged the sender, so no answer is larger than its question.
//
// A host of any version answers a packet of another with a notice: the header and its
// own version, and nothing more. A notice is never answered.
const (
	lanHeader = "\xff\xff\xff\xfftwlan"
	// askPadding makes an ask as large as the largest offer.
	askPadding = 3*(MaxText+2) + 80

	// browsePorts from the default one up are asked when no lobby has named the port.
	browsePorts = 5
	// lanRate bounds a host's answers each second, since a proof costs it a key exchange.
	lanRate = 500
	// subnetAge is how long a host relies on its list of interfaces.
	subnetAge = 10 * time.Second
)

func onLAN(op netchan.Opcode) message {
	switch op {
	case opAsk:
		return new(ask)
	case opOffer:
		return new(offer)
	case opProve:
		return new(prove)
	case opProof:
		return new(proof)
	}
	return nil
}

func isLAN(packet socket.Packet) bool { return bytes.HasPrefix(packet.Data, []byte(lanHeader)) }

func sendLAN(now time.Time, out nat.Sender, to netip.AddrPort, m message) {
	_ = out.Send(now, []socket.Packet{{Addr: to, Data: frame(lanHeader, m)}}) // a loss, which the asker makes up for
}

// ask is for the host with this user name, or if that is empty, for all.
type ask struct{ user string }

func (*ask) opcode() netchan.Opcode { return opAsk }
func (m *ask) fields(c *codec) {
	c.text(&m.user)
	c.array(make([]byte, askPadding))
}

type offer struct{ listing }

func (*offer) opcode() netchan.Opcode { return opOffer }

// prove names the address at which the joiner sees the host. The proof is tied
// to it, so a neighbour can't put itself in between by passing both on.
type prove struct {
	host    netip.AddrPort
	message [proofSize]byte
}

func (*prove) opcode() netchan.Opcode { return opProve }
func (m *prove) fields(c *codec) {
	c.address(&m.host)
	c.array(m.message[:])
}

type proof struct{ message [proofSize]byte }

func (*proof) opcode() netchan.Opcode { return opProof }
func (m *proof) fields(c *codec)      { c.array(m.message[:]) }

func lanPurpose(host netip.AddrPort) string { return "lan " + host.String() }

// lanResponder is a host's side.
type lanResponder struct {
	sock    socket.Socket
	limit   *rate.Limiter
	subnets []netip.Prefix
	stale   time.Time
}

func (r *lanResponder) answer(now time.Time, packet socket.Packet, game listing, key netchan.Key) {
	if !now.Before(r.stale) {
		r.subnets, _ = nat.Subnets() // without them, a socket that is bound to one address still works
		r.stale = now.Add(subnetAge)
	}
	if !r.neighbour(packet.Addr.Addr()) || !r.limit.AllowN(now, 1) {
		return
	}
	notice := append([]byte(lanHeader), protocolVersion)
	if _, other := otherVersion(lanHeader, packet.Data); other && len(packet.Data) > len(notice) {
		_ = r.sock.Send(now, []socket.Packet{{Addr: packet.Addr, Data: notice}}) // a loss, which the asker makes up for
		return
	}
	switch m := unframe(lanHeader, packet.Data, onLAN).(type) {
	case *ask:
		if allows(m.user, game.User) {
			sendLAN(now, r.sock, packet.Addr, &offer{game})
		}
	case *prove:
		if !r.own(m.host) {
			return
		}
		if answer, err := key.Prove(nil, m.message[:], lanPurpose(m.host)); err == nil {
			sendLAN(now, r.sock, packet.Addr, &proof{[proofSize]byte(answer)})
		}
	}
}

func (r *lanResponder) neighbour(ip netip.Addr) bool {
	return ip.IsPrivate() || ip.IsLoopback() || ip.IsLinkLocalUnicast() ||
		slices.ContainsFunc(r.subnets, func(subnet netip.Prefix) bool { return subnet.Contains(ip) })
}

func (r *lanResponder) own(addr netip.AddrPort) bool {
	local, ip := r.sock.LocalAddr(), addr.Addr()
	if !local.Addr().IsUnspecified() || local.Port() != addr.Port() {
		return local == addr
	}
	return ip.IsLoopback() || slices.ContainsFunc(r.subnets, func(subnet netip.Prefix) bool { return subnet.Addr() == ip })
}

// broadcasts returns where to ask for a game at a port, or if that is 0, at the usual ones.
func broadcasts(sock socket.Socket, port uint16) []netip.AddrPort {
	local := sock.LocalAddr().Addr()
	subnets, _ := nat.Subnets() // then there is no LAN to ask
	first, count := port, uint16(1)
	if port == 0 {
		first, count = socket.DefaultPort, browsePorts
	}
	var targets []netip.AddrPort
	for _, subnet := range subnets {
		ip, ok := nat.Broadcast(subnet)
		if !ok || !local.IsUnspecified() && local != subnet.Addr() {
			continue
		}
		for i := range count {
			targets = append(targets, netip.AddrPortFrom(ip, first+i))
		}
	}
	return targets
}

// maxClaimants bounds the addresses that claim one key, and are challenged for it.
const maxClaimants = 16

// lanSearch is a joiner's side: it looks for the holder of one game's key.
type lanSearch struct {
	sock       socket.Socket
	game       Game
	targets    []netip.AddrPort
	nextAsk    time.Time
	challenges map[netip.AddrPort]*netchan.KeyChallenge
	found      netip.AddrPort
}

func (s *lanSearch) tick(now time.Time) {
	if now.Before(s.nextAsk) {
		return
	}
	s.nextAsk = now.Add(retryInterval)
	for _, target := range s.targets {
		sendLAN(now, s.sock, target, &ask{s.game.User})
	}
}

func (s *lanSearch) handle(now time.Time, packet socket.Packet) {
	challenge := s.challenges[packet.Addr]
	switch m := unframe(lanHeader, packet.Data, onLAN).(type) {
	case *offer:
		if m.Key != s.game.Key || len(s.targets) == 0 {
			return
		}
		if challenge == nil && len(s.challenges) < maxClaimants {
			challenge, _ = netchan.NewKeyChallenge(nil, m.Key, lanPurpose(packet.Addr)) // nil for what is no key
			s.challenges[packet.Addr] = challenge
		}
		if challenge != nil {
			sendLAN(now, s.sock, packet.Addr, &prove{packet.Addr, [proofSize]byte(challenge.Message())})
		}
	case *proof:
		if challenge != nil && !s.found.IsValid() && challenge.Verify(m.message[:]) {
			s.found = packet.Addr
		}
	}
}
