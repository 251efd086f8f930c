package lobby

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
)

const (
	// DefaultPort is a lobby's port where an address names none. It is that of a GoldSrc master server.
	DefaultPort = 27010

	defaultHeartbeat = 5 * time.Second
	minHeartbeat     = 500 * time.Millisecond
	// Some routers forget an idle mapping after 20 s.
	maxHeartbeat = 15 * time.Second
	// missedHeartbeats end a listing.
	missedHeartbeats = 3

	defaultMaxGames      = 100_000
	defaultMaxClients    = 65_536
	defaultMaxPerAddress = 256

	// What one client may ask: a second, and at once. A host answers for all its players, and may ask ten times as much.
	requestRate  = 50
	requestBurst = 100
	hostFactor   = 10
	// Anyone can have a host asked about a reach. Its answers may take only half of
	// what it may send, or they would crowd out its heartbeats.
	vouchFactor = hostFactor / 2
	// scanBudget bounds the games that one tick looks at for lists. Further requests are repeated by their senders.
	scanBudget = 64 * maxScan

	sweepInterval = 250 * time.Millisecond
	// pollInterval is the tick of a lobby, and of a call that waits for one. Each tick visits every client.
	pollInterval = 10 * time.Millisecond
)

// ServerConfig configures a [Server]. The zero value works.
type ServerConfig struct {
	// Addr is the UDP address to listen on. Default: 127.0.0.1 at [DefaultPort].
	Addr string
	// Socket is used in place of Addr. The server takes ownership of it.
	Socket socket.Socket
	// Key is what clients may pin. Give every node the same. Default: a new one.
	Key netchan.Key
	// Heartbeat is how often hosts and players report, from 0.5 to 15 s. A game
	// is unlisted after three missed ones. Default 5 s.
	Heartbeat time.Duration

	// Relay is the public address of a TURN server, which must relay from that
	// same IP address, and RelaySecret is what it shares with the lobby. Default: no relay.
	Relay       netip.AddrPort
	RelaySecret string
	// Cluster shares the games with other nodes. Default: they are in this node's memory alone.
	Cluster Cluster

	// MaxGames bounds the list, which all nodes share. Default 100,000.
	MaxGames int
	// MaxClients bounds this node's hosts, players and browsers. Default 65,536.
	MaxClients int
	// MaxPerAddress bounds those from one IPv4 address or IPv6 /64, except loopback. Default 256.
	MaxPerAddress int
	// SeatsPerAddress is how many seats one address, except loopback, may reserve through this node at once, and in
	// every 30 s. Creating a room counts as 8 more seats. Default 64.
	SeatsPerAddress int
	// RoomSecret must be known to a host that offers rooms; see [HostConfig.RoomSecret].
	// Default: any host may offer rooms of any game, and is sent players.
	RoomSecret string

	// Logger reports nodes that speak another protocol version. Default [slog.Default].
	Logger *slog.Logger
}

// ServerStats describes a lobby node.
type ServerStats struct {
	// Games are those of all nodes, and Clients those of this one.
	Games, Clients int
	// Dropped counts packets and messages that were malformed, forged or over a limit.
	Dropped uint64
}

// A Server is a lobby, or one node of one. It belongs to the goroutine that runs or ticks it.
type Server struct {
	config    ServerConfig
	node      string
	net       *netchan.Server
	batch     *netchan.Batch
	games     *directory
	clients   map[*netchan.Peer]*client
	seats     map[seat]*client
	strangers strangers
	warned    bool // of a node with another version

	roomHosts roomHosts
	questions map[requestID]*client // those that wait for a host's answer
	quota     seatQuota

	started   time.Time
	now       time.Time
	nextSweep time.Time
	scanned   int       // in this tick
	toFlush   []*client // those with messages to transmit
	dropped   uint64
	buffer    []byte
}

// NewServer starts to listen. A field that is out of range is [ErrInvalid].
func NewServer(cfg ServerConfig) (*Server, error) {
	cfg.Heartbeat = cmp.Or(cfg.Heartbeat, defaultHeartbeat)
	switch {
	case cfg.Heartbeat < minHeartbeat || cfg.Heartbeat > maxHeartbeat:
		return nil, fmt.Errorf("%w: the heartbeat is %v; want %v to %v", ErrInvalid, cfg.Heartbeat, minHeartbeat, maxHeartbeat)
	case cfg.Relay.IsValid() && (cfg.RelaySecret == "" || cfg.Relay.Addr().IsUnspecified()):
		return nil, fmt.Errorf("%w: a relay needs a secret, and an address that players can reach", ErrInvalid)
	case min(cfg.MaxGames, cfg.MaxClients, cfg.MaxPerAddress, cfg.SeatsPerAddress) < 0:
		return nil, fmt.Errorf("%w: a limit is negative", ErrInvalid)
	}
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	cfg.Relay = netip.AddrPortFrom(cfg.Relay.Addr().Unmap(), cfg.Relay.Port())
	sock := cfg.Socket
	if sock == nil {
		var err error
		sock, err = socket.Listen(withPort(cmp.Or(cfg.Addr, "127.0.0.1")))
		if err != nil {
			return nil, err
		}
	}
	transport, err := netchan.NewServer(sock, netchan.ServerConfig{
		Key: cfg.Key, RequireSealed: true,
		// Hosts and players of every release share a lobby.
		AllowSealedV1: true,
		MaxPeers:      cmp.Or(cfg.MaxClients, defaultMaxClients),
		MaxPerAddress: cmp.Or(cfg.MaxPerAddress, defaultMaxPerAddress),
		// When a node dies, all its clients come at once.
		HandshakeLimit: netchan.RateLimit{PerAddress: 50, Total: 4000},
		Timeout:        max(missedHeartbeats*cfg.Heartbeat, 10*time.Second),
		// Clients have no use for reliable messages or files.
		MaxFile: 1,
	})
	if err != nil {
		return nil, errors.Join(err, sock.Close())
	}
	s := &Server{
		config: cfg, node: "alone", net: transport, batch: transport.NewBatch(),
		games:   newDirectory(cmp.Or(cfg.MaxGames, defaultMaxGames)),
		clients: map[*netchan.Peer]*client{}, seats: map[seat]*client{}, strangers: strangers{},
		roomHosts: newRoomHosts(), questions: map[requestID]*client{},
		quota: newSeatQuota(cmp.Or(cfg.SeatsPerAddress, defaultSeatsPerAddress)),
	}
	if cfg.Cluster != nil {
		s.node = cfg.Cluster.Node()
	}
	return s, nil
}

// Addr returns the address that the server listens on. Any goroutine may call it.
func (s *Server) Addr() netip.AddrPort { return s.net.LocalAddr() }

// Key returns the lobby's key. Clients pin its public half. Any goroutine may call it.
func (s *Server) Key() netchan.Key { return s.net.Key() }

// Stats returns the node's figures.
func (s *Server) Stats() ServerStats {
	stats := ServerStats{Games: len(s.games.sorted), Clients: len(s.clients), Dropped: s.dropped}
	for _, count := range s.net.Drops().All() {
		stats.Dropped += count
	}
	return stats
}

// Run ticks until ctx ends or the socket fails, and then closes the server.
func (s *Server) Run(ctx context.Context) error {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return s.Close()
		case <-ticker.C:
			if err := s.Tick(time.Now()); err != nil {
				return errors.Join(err, s.Close())
			}
		}
	}
}

// Close sends the clients on to their next lobby, and closes the socket. It leaves the cluster open.
func (s *Server) Close() error {
	if err := s.net.Close("The lobby is closing."); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Tick answers what has arrived, for a program with its own loop. It never blocks. The error is the socket's.
func (s *Server) Tick(now time.Time) error {
	s.now, s.started, s.scanned = now, cmp.Or(s.started, now), 0
	if s.config.Cluster != nil {
		s.readCluster()
	}
	if !now.Before(s.nextSweep) {
		s.games.expire(now)
		s.strangers.expire(now)
		s.roomHosts.expire(now, s.games, max(missedHeartbeats*s.config.Heartbeat, minHostGrace))
		s.quota.expire(now)
		s.nextSweep = now.Add(sweepInterval)
	}
	if err := s.net.Pump(now, s.handle); err != nil {
		return err
	}
	// The transport's own Flush would send every client ten keep-alives a second.
	for _, c := range s.toFlush {
		c.toFlush = false
		s.batch.Transmit(now, c.peer)
	}
	clear(s.toFlush)
	s.toFlush = s.toFlush[:0]
	return s.batch.Flush()
}

func (s *Server) handle(event netchan.Event) {
	c := s.clients[event.Peer]
	switch {
	case event.Kind == netchan.EventRequest:
		s.admit(event.Request)
	case event.Kind == netchan.EventDisconnected && c != nil:
		// Its game stays listed, since the host may be on its way to another node.
		s.unseat(c)
		s.dropQuestion(c)
		delete(s.clients, event.Peer)
	case event.Kind == netchan.EventMessage && c != nil && c.limit.AllowN(s.now, 1):
		s.serve(c, parse(event.Opcode, event.Data, toLobby))
	case event.Kind != netchan.EventConnected && event.Kind != netchan.EventMigrated:
		s.dropped++
	}
}

func (s *Server) admit(request *netchan.Request) {
	if !bytes.HasPrefix(request.Hello, hello()) {
		request.Reject(fmt.Sprintf("%s%d of its protocol.", versionRefusal, protocolVersion))
		return
	}
	peer, err := request.Accept(encode(nil, &features{welcome{uint32(s.config.Heartbeat.Milliseconds()), request.Addr}, true}))
	if err == nil { // otherwise the client has been told
		s.clients[peer] = &client{peer: peer, limit: rate.NewLimiter(requestRate, requestBurst)}
	}
}

func hello() []byte { return append([]byte(helloHeader), protocolVersion) }

func (s *Server) send(c *client, m message) {
	s.buffer = encode(s.buffer[:0], m)
	if c.peer.SendUnreliable(m.opcode(), s.buffer) != nil {
		s.dropped++
	} else if !c.toFlush {
		c.toFlush, s.toFlush = true, append(s.toFlush, c)
	}
}
