package netchan

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"github.com/tickwire/tickwire/internal/seam"
	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/guard"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
)

// What the engine assumes of a client whose userinfo does not say.
const (
	engineRate       = 30000
	engineUpdateRate = 10
	minFragment      = 256
)

// maxNameTries is how many numbers are tried for a taken name before the user id is.
const maxNameTries = 32

// Request is a client that has answered the challenge, has given the server's password and waits to be admitted. It may
// be kept across pumps, until [ServerConfig.AdmitTimeout] rejects it. Any goroutine may read its fields; its methods
// belong to the pump's goroutine.
type Request struct {
	Addr netip.AddrPort
	// Name is the player's name: printable, but not yet unique.
	Name string
	// UserInfo holds the client's settings, without the password.
	UserInfo map[string]string
	// Sealed reports whether the connection will be encrypted, as the request was.
	Sealed bool
	// Hello is [ClientConfig.Hello]. It is nil from a client that gave none, and from any other program.
	Hello []byte
	// Ticket is what another program put after its connect line, such as a Steam ticket. It is not verified.
	Ticket []byte

	server    *Server
	responder *seal.Responder
	digest    [sha256.Size]byte
	arrived   time.Time
	modern    bool   // sealed, and not in the first release's form
	userInfo  string // as it came, for a branch's server to check again
	err       *DisconnectError

	// forwarded is set on a trunk's request that has gone to a branch, and route on the branch's copy of it.
	forwarded, route *Route
}

// Pending reports whether the request can still be answered.
func (r *Request) Pending() bool { return r.server.admission.pending[r.Addr] == r }

func (r *Request) settle() {
	delete(r.server.admission.pending, r.Addr)
	release(r.server.perSource, guard.Source(r.Addr.Addr()))
}

// Err returns the [*DisconnectError] with which the client was turned away, or nil if it was not.
func (r *Request) Err() error {
	if r.err == nil {
		return nil
	}
	return r.err
}

// Reject turns the client away with a reason. It does nothing unless the request is pending.
func (r *Request) Reject(reason string) { r.reject(reason, "") }

// RejectWith is [Request.Reject] with the text of cause as the reason. A sealed client's error matches cause and what it
// wraps; see [DisconnectError.Is]. A classic client's matches only this package's refusals, such as [ErrServerFull].
func (r *Request) RejectWith(cause error) {
	cause = cmp.Or(cause, ErrRejected)
	r.reject(cause.Error(), causesOf(cause))
}

func (r *Request) reject(reason string, named causes) {
	if !r.Pending() {
		return
	}
	r.settle()
	if r.forwarded == nil || r.forwarded.withdraw() {
		r.refuse(cleanReason(reason), named)
		r.server.sendNow()
	}
}

func (r *Request) refuse(reason string, named causes) {
	s := r.server
	r.err = refusalError(reason, named)
	if r.modern {
		reason = named.explain(reason)
	} else {
		reason = refusalText(reason, named)
	}
	var reply []byte
	var err error
	if r.Sealed {
		reply, _, err = r.sealReply(append([]byte{verdictReject}, reason...))
	}
	if r.route != nil {
		r.route.refused(reply)
	}
	switch {
	case !r.Sealed:
		s.refuse(r.Addr, reason)
	case err == nil: // without randomness there can be no reply, and the client gives up by itself
		s.out.add(s.now, r.Addr, reply)
	}
}

func (r *Request) sealReply(payload []byte) ([]byte, seal.Session, error) {
	reply, session, err := r.responder.Finish(oob.Datagram(magicOf(r.modern)), payload)
	r.responder = nil
	r.remember(reply)
	return reply, session, err
}

// remember keeps the reply to a sealed connect for its retries.
func (r *Request) remember(reply []byte) {
	replies := r.server.admission.replies
	if _, remembered := replies[r.digest]; remembered {
		replies[r.digest] = reply
	}
}

// Accept admits the client and sends it welcome, unless it is a classic client that gave no hello. Messages may be
// queued for the peer at once. It fails with [ErrSettled], also after [Branch.Forward]; with [ErrTooLarge] above
// [MaxWelcome]; or with [ErrServerFull], after refusing the client, if the last slot was taken while the request
// waited.
func (r *Request) Accept(welcome []byte) (*Peer, error) {
	s := r.server
	if !r.Pending() || r.forwarded != nil {
		return nil, ErrSettled
	}
	if len(welcome) > MaxWelcome {
		return nil, fmt.Errorf("welcome of %d bytes is %w: the limit is %d", len(welcome), ErrTooLarge, MaxWelcome)
	}
	if s.fullFor(r) {
		r.Reject(reasonFull)
		return nil, ErrServerFull
	}
	r.settle()
	s.lastID++
	reply, keys, err := r.acceptReply(s.lastID, welcome)
	if err != nil {
		if r.route != nil {
			r.route.refused(nil)
		}
		return nil, fmt.Errorf("seal the connection: %w", err)
	}
	s.removePredecessor(r)
	peer := s.addPeer(r, keys)
	peer.accept = reply
	if r.route != nil {
		r.route.accepted(peer)
	}
	s.out.add(s.now, r.Addr, reply)
	s.sendNow()
	return peer, nil
}

func (r *Request) acceptReply(userID int, welcome []byte) ([]byte, *channel.Keys, error) {
	if !r.Sealed {
		text := fmt.Sprintf("B %d \"%s\" 0 %d\x00", userID, r.Addr, engineBuild)
		if r.Hello == nil {
			welcome = nil // other programs get exactly what the engine sends
		}
		return append(oob.Datagram(text), welcome...), nil, nil
	}
	s := r.server
	id, err := s.newConnectionID(r)
	if err != nil {
		return nil, nil, err
	}
	g := grant{uint32(userID), id, s.config.resumeLimit(), s.keyWasGiven, s.resetKey.Token(id)}
	reply, session, err := r.sealReply(append(g.append([]byte{verdictAccept}, r.modern), welcome...))
	return reply, &channel.Keys{Send: session.Send, Receive: session.Receive, ID: id, V1: !r.modern}, err
}

// newConnectionID returns a random id that is free, and that tells the connection's form.
func (s *Server) newConnectionID(r *Request) (uint32, error) {
	var random [4]byte
	if _, err := io.ReadFull(s.config.Rand, random[:]); err != nil {
		return 0, err
	}
	const serials = 1 << 24
	mark, first := uint32(modernIDMark), binary.LittleEndian.Uint32(random[:])
	if !r.modern {
		mark++
	}
	for tried := range uint32(serials) {
		id := mark*serials + (first+tried)%serials
		free := s.byID[id] == nil
		if free && r.route != nil {
			free = r.route.claimID(id)
		}
		if free {
			return id, nil
		}
	}
	return 0, ErrServerFull
}

func (s *Server) addPeer(r *Request, keys *channel.Keys) *Peer {
	setting := func(key string, fallback int) int {
		if value, err := strconv.Atoi(r.UserInfo[key]); err == nil {
			return value
		}
		return fallback
	}
	peer := &Peer{
		Conn:   Conn{addr: r.Addr, maxBacklog: s.config.MaxBacklog},
		server: s, index: len(s.peers), id: s.lastID, name: s.claimName(r.Name), info: maps.Clone(r.UserInfo),
		source: guard.Source(r.Addr.Addr()), accepted: s.now, connect: r.digest, requestedName: r.Name,
	}
	peer.info["name"] = peer.name
	peer.channel = channel.New(channel.Config{
		Server: true, Keys: keys, MaxJump: maxSequenceJump, MaxFile: s.config.MaxFile,
		FragmentSize: min(max(setting("cl_dlmax", channel.MaxFragment), minFragment), channel.MaxFragment),
		MayInflate:   func() bool { return s.exempt(peer.addr.Addr()) || s.inflations.Allow(s.now, peer.addr.Addr()) },
	}, engineRate)
	peer.channel.LastHeard = s.now
	peer.peerSeam = seam.New(peerInside{peer})
	peer.listFootprints()
	peer.SetRate(setting("rate", engineRate))
	peer.SetUpdateRate(setting("cl_updaterate", engineUpdateRate))

	s.peers = append(s.peers, peer)
	s.byAddr[r.Addr] = peer
	s.perSource[peer.source]++
	if keys != nil {
		s.byID[keys.ID] = peer
	}
	return peer
}

func cleanName(name string) string {
	name = strings.TrimSpace(oob.Truncate(oob.Printable(strings.TrimSpace(name)), MaxName))
	if strings.EqualFold(name, "console") {
		name = ""
	}
	return cmp.Or(name, "unnamed")
}

// claimName puts "(1)", "(2)" and so on before a name that is taken, ignoring case.
func (s *Server) claimName(wanted string) string {
	name := wanted
	for n := 1; s.names[strings.ToLower(name)]; n++ {
		if n == maxNameTries {
			n = max(n, s.lastID) // thousands of bots with one name must not each count from 1
		}
		name = oob.Truncate("("+strconv.Itoa(n)+")"+wanted, MaxName)
	}
	s.names[strings.ToLower(name)] = true
	return name
}

func (s *Server) releaseName(name string) { delete(s.names, strings.ToLower(name)) }
