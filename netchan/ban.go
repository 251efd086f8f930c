package netchan

import (
	"fmt"
	"net/netip"
	"slices"
	"time"
)

// Ban keeps a range of addresses out.
type Ban struct {
	Range netip.Prefix
	Until time.Time // the zero time is for good
}

// ParseRange reads an address or a CIDR range, such as "192.0.2.7" or "2001:db8::/32". The error matches [ErrInvalid].
func ParseRange(text string) (netip.Prefix, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		return normalRange(netip.PrefixFrom(ip, ip.BitLen())), nil
	}
	prefix, err := netip.ParsePrefix(text)
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%w: %q is neither an IP address nor a CIDR range", ErrInvalid, text)
	}
	return normalRange(prefix), nil
}

// normalRange writes a range the way that sockets report addresses.
func normalRange(prefix netip.Prefix) netip.Prefix {
	if prefix.Addr().Is4In6() && prefix.Bits() >= 96 {
		prefix = netip.PrefixFrom(prefix.Addr().Unmap(), prefix.Bits()-96)
	}
	return prefix.Masked()
}

// Ban adds or replaces a ban, and disconnects the peers and requests that it covers, with [ErrBanned]. Bans are not
// stored: save [Server.Bans] to keep them. It fails with [ErrInvalid] if the ban has no range.
func (s *Server) Ban(ban Ban) error {
	if !ban.Range.IsValid() {
		return fmt.Errorf("%w: a ban needs a range", ErrInvalid)
	}
	s.bans.Add(normalRange(ban.Range), ban.Until)
	s.enforceBans()
	s.sendNow()
	return nil
}

// enforceBans turns out whoever a new ban covers. Another server that shares the socket may have added it.
func (s *Server) enforceBans() {
	added := s.bans.Added()
	if added == s.bansEnforced {
		return
	}
	s.bansEnforced = added
	for _, request := range s.admission.queue {
		if s.bans.Contains(s.now, request.Addr.Addr()) {
			request.Reject(reasonBanned)
		}
	}
	for _, peer := range s.Peers() {
		if s.bans.Contains(s.now, peer.addr.Addr()) {
			s.turnOut(peer)
		}
	}
}

// turnOut removes a banned peer, with the words that a client knows as a ban.
func (s *Server) turnOut(peer *Peer) {
	peer.muted = true
	s.dismiss(peer, &DisconnectError{Cause: ErrBanned})
}

// Unban lifts the ban on exactly this range, and reports whether there was one.
func (s *Server) Unban(banned netip.Prefix) bool { return s.bans.Remove(normalRange(banned)) }

// Bans returns the bans in force, ordered by range.
func (s *Server) Bans() []Ban {
	var bans []Ban
	for banned, until := range s.bans.Current(s.now) {
		bans = append(bans, Ban{Range: banned, Until: until})
	}
	slices.SortFunc(bans, func(a, b Ban) int { return a.Range.Compare(b.Range) })
	return bans
}
