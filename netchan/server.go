package netchan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tickwire/tickwire/netchan/internal/channel"
	"github.com/tickwire/tickwire/netchan/internal/guard"
	"github.com/tickwire/tickwire/netchan/internal/oob"
	"github.com/tickwire/tickwire/netchan/internal/seal"
	"github.com/tickwire/tickwire/netchan/socket"
)

// Server accepts clients on a socket. Call Pump and then Flush on every tick.
// It never blocks, reads no clock and starts no goroutine. One goroutine at a
// time may use it; see [Batch] for sending in parallel.
type Server struct {
	config   ServerConfig
	socket   socket.Socket
	now      time.Time // of the latest Pump or Flush
	out      Batch
	events   eventQueue
	pumping  bool
	closed   bool
	draining bool

	peers     []*Peer
	byAddr    map[netip.AddrPort]*Peer
	byID      map[uint32]*Peer // sealed peers, and lingering ones, by connection id
	names     map[string]bool  // in lower case
	perSource map[netip.Prefix]int
	stalled   []*Peer           // those with a compressed transfer that waits, in the order in which they came
	silent    []*Peer           // the classic peers that the last pump found silent for reconnectSilence
	absent    map[*Peer]absence // those to which nothing is sent
	senders   []*Peer           // scratch space
	lingering lingerers
	lastID    int
	admission admission

	routes    *routingTable // nil unless it is a trunk
	branch    *Branch       // nil unless it stands behind one
	displaced []*Peer       // those whose address another branch has given to a new client

	challenges     *guard.Challenges
	connectionless *guard.Limiter
	handshakes     *guard.Limiter
	inflations     *guard.Limiter
	resets         *guard.Limiter
	resetKey       seal.ResetKey
	keyWasGiven    bool
	bans           *guard.Bans
	bansEnforced   uint64 // how many had been added when the peers were last checked
	lockout        guard.Lockout
	rcon           rconChallenges
	splitter       oob.Splitter

	drops        Drops
	sendFailures atomic.Uint64
}

// NewServer serves on sock, and owns it unless it returns an error. The error for a bad setting matches [ErrInvalid].
func NewServer(sock socket.Socket, config ServerConfig) (*Server, error) {
	keyWasGiven := config.Key != Key{}
	config, err := config.withDefaults()
	if err != nil {
		return nil, fmt.Errorf("server config: %w", err)
	}
	var secret [40]byte
	if _, err := io.ReadFull(config.Rand, secret[:]); err != nil {
		return nil, fmt.Errorf("generate the server's secrets: %w", err)
	}
	resetKey, err := config.Key.pair.ResetKey()
	if err != nil {
		return nil, fmt.Errorf("derive the server's secrets: %w", err)
	}
	salt := binary.LittleEndian.Uint64(secret[32:])
	s := &Server{
		config:         config,
		socket:         sock,
		byAddr:         make(map[netip.AddrPort]*Peer),
		byID:           make(map[uint32]*Peer),
		names:          make(map[string]bool),
		perSource:      make(map[netip.Prefix]int),
		absent:         make(map[*Peer]absence),
		lingering:      lingerers{perSource: make(map[netip.Prefix]int)},
		admission:      newAdmission(),
		challenges:     guard.NewChallenges(secret[:32]),
		connectionless: guard.NewLimiter(config.ConnectionlessLimit.PerAddress, config.ConnectionlessLimit.Total, salt),
		handshakes:     guard.NewLimiter(config.HandshakeLimit.PerAddress, config.HandshakeLimit.Total, salt),
		inflations:     guard.NewLimiter(inflationsPerAddress, inflationsInAll, salt),
		resets:         guard.NewLimiter(config.ConnectionlessLimit.PerAddress, config.ConnectionlessLimit.Total, salt),
		bans:           new(guard.Bans),
		resetKey:       resetKey,
		keyWasGiven:    keyWasGiven,
	}
	s.out = *s.NewBatch()
	return s, nil
}

// LocalAddr returns the address of the server's socket.
func (s *Server) LocalAddr() netip.AddrPort { return s.socket.LocalAddr() }

// Key returns the server's key. Clients pin its public half.
func (s *Server) Key() Key { return s.config.Key }

// MaxPeers returns the number of slots.
func (s *Server) MaxPeers() int { return s.config.MaxPeers }

// Peers returns a new slice of the peers, in the order in which they were accepted.
func (s *Server) Peers() []*Peer {
	peers := slices.Clone(s.peers)
	slices.SortFunc(peers, func(a, b *Peer) int { return cmp.Compare(a.id, b.id) })
	return peers
}

// Drops returns what the server has ignored so far.
func (s *Server) Drops() Drops {
	drops := s.drops
	drops.counts[DropSendFailed] = s.sendFailures.Load()
	return drops
}

// NewBatch returns a batch for one worker to keep.
func (s *Server) NewBatch() *Batch {
	return &Batch{socket: s.socket, failures: &s.sendFailures, server: s}
}

// Pump reads the datagrams that have arrived, answers handshakes and queries,
// applies the timeouts and calls handle for each event. The handler may call
// any method but Pump. The error is the socket's, and means that it is unusable.
func (s *Server) Pump(now time.Time, handle func(Event)) error {
	if s.pumping {
		panic("netchan: Pump called from its own handler")
	}
	s.now, s.pumping = now, true
	defer func() { s.pumping = false }()
	s.admission.exchanges = 0
	s.enforceBans()
	if s.routes != nil {
		s.takeAnswers()
	}
	s.inflateStalled()
	s.dispatch(handle)
	for read := 0; read < maxPumpDatagrams; {
		packets, more, err := s.socket.Receive(now)
		if err != nil {
			return err
		}
		senders := s.prefetchSenders(packets)
		for n, packet := range packets {
			if s.closed {
				break
			}
			if n+1 < len(senders) && senders[n+1] != nil {
				senders[n+1].footprints.In.Hint()
			}
			s.receive(packet.Addr, packet.Data)
			s.dispatch(handle)
		}
		if !more {
			break
		}
		read += max(len(packets), batchPackets)
	}
	if s.branch != nil {
		s.takeForwarded()
	}
	s.expireRequests()
	s.expirePeers()
	s.advanceGoodbyes()
	s.dispatch(handle)
	return s.out.Flush()
}

func (s *Server) dispatch(handle func(Event)) {
	for event, ok := s.events.pop(); ok; event, ok = s.events.pop() {
		if !event.Kind.fromChannel() || !event.Peer.muted {
			handle(event)
		}
	}
}

// Flush sends to every peer that has something queued or is owed an
// acknowledgement or a keep-alive, unless its rate forbids that. Peers that a
// Batch has just served are left alone. It fails only if the socket is closed.
func (s *Server) Flush(now time.Time) error {
	s.now = now
	for _, peer := range s.peers {
		if peer.skipsFlush {
			peer.skipsFlush = false
		} else {
			peer.flush(now, &s.out)
		}
	}
	return s.out.Flush()
}

// sendNow sends what a call outside Pump has produced. Pump sends once, at its end.
func (s *Server) sendNow() {
	if !s.pumping {
		s.out.send()
	}
}

// SendConnectionless sends payload behind the connectionless marker, at once, from the game's socket. It fails with
// [ErrTooLarge] above [MaxConnectionless].
func (s *Server) SendConnectionless(to netip.AddrPort, payload []byte) error {
	return s.out.sendConnectionless(s.now, to, payload)
}

func (s *Server) receive(from netip.AddrPort, datagram []byte) {
	if len(datagram) > channel.MaxDatagram || oob.IsPart(datagram) {
		s.drops.add(DropMalformed)
		return
	}
	if payload, ok := oob.Payload(datagram); ok {
		s.receiveConnectionless(from, payload)
		return
	}
	peer := s.senderOf(from, datagram)
	if peer == nil {
		if s.routes == nil || !s.routePacket(from, datagram) {
			s.drops.add(DropStranger)
			s.sendReset(from, datagram)
		}
		return
	}
	firstEvent := s.events.end()
	if s.absent[peer] == present {
		s.receivePacket(peer, from, datagram)
	} else {
		s.receiveFromAbsent(peer, from, datagram)
	}
	if peer.lingers() {
		s.events.truncate(firstEvent)
	}
}

// senderOf returns the peer that a channel packet claims to be from, or nil. A classic peer is known by its address, and a sealed one by its id.
func (s *Server) senderOf(from netip.AddrPort, datagram []byte) *Peer {
	id, _ := channel.ConnectionID(datagram) // no peer has id 0
	sealed := s.byID[id]
	if sealed != nil && sealed.addr == from {
		return sealed // this usual case is spared a second lookup
	}
	if peer := s.byAddr[from]; peer != nil && !peer.Sealed() {
		return peer
	}
	return sealed
}

func (s *Server) expirePeers() {
	clear(s.silent)
	s.silent = s.silent[:0]
	// Backwards, because removing a peer moves the last one into its place.
	for _, peer := range slices.Backward(s.peers) {
		switch {
		case s.now.Sub(peer.channel.LastHeard) > s.silenceLimit(peer):
			s.kick(peer, ErrTimeout, "")
		case !peer.joined && s.now.Sub(peer.accepted) > s.config.JoinTimeout:
			s.dismiss(peer, &DisconnectError{Cause: ErrJoinTimeout})
		case peer.channel.Exhausted():
			s.kick(peer, ErrExhausted, "")
		case s.leaving(peer):
			s.absent[peer] = away
			s.events.push(Event{Kind: EventAway, Peer: peer})
		case s.mayHaveCrashed(peer):
			s.silent = append(s.silent, peer)
		}
	}
}

func (s *Server) remove(peer *Peer, cause error, reason string) {
	s.removeWith(peer, &DisconnectError{Cause: cause, Reason: reason})
}

// removeWith frees a peer's slot, name and address, and reports err.
func (s *Server) removeWith(peer *Peer, err *DisconnectError) {
	if peer.lingers() {
		s.forget(peer)
		return
	}
	peer.err = err
	last := len(s.peers) - 1
	s.peers[peer.index] = s.peers[last]
	s.peers[peer.index].index = peer.index
	s.peers[last] = nil
	s.peers = s.peers[:last]
	if s.byAddr[peer.addr] == peer {
		delete(s.byAddr, peer.addr)
	}
	if peer.Sealed() {
		delete(s.byID, peer.channel.Keys.ID)
	}
	s.releaseName(peer.name)
	release(s.perSource, peer.source)
	delete(s.absent, peer)
	if route := peer.route; route != nil {
		route.end()
		if !route.lingers {
			route.release()
		}
	}
	s.events.push(Event{Kind: EventDisconnected, Peer: peer, Err: peer.err})
}

// release takes one off the count of a source.
func release(counts map[netip.Prefix]int, source netip.Prefix) {
	counts[source]--
	if counts[source] == 0 {
		delete(counts, source)
	}
}
