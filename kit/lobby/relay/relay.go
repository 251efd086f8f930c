package relay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pion/logging"
	"github.com/pion/stun/v4"
	"github.com/pion/turn/v5"
	"golang.org/x/time/rate"

	"github.com/tickwire/tickwire/netchan/nat"
)

const (
	realm = "tickwire"

	defaultAllocations = 4096
	defaultPerUser     = 128
	defaultBandwidth   = 1 << 20
	kernelBuffer       = 4 << 20
	// maxSenders is for how many of the latest senders the relay knows the address to answer from.
	maxSenders = 1 << 17
)

// ErrInvalid means that a field of [Config] can't be used.
var ErrInvalid = errors.New("relay: invalid config")

// Config configures a [Server]. The zero value works.
type Config struct {
	// Addr is the UDP address to listen on. Default "127.0.0.1:3478".
	Addr string
	// PublicIP is the address at which players reach this machine. Default: the IP address in Addr. If Addr means every
	// interface, the default is a public address of this machine, or else its first address.
	PublicIP netip.Addr
	// Secret is shared with the lobby. Default: a new one.
	Secret string
	// MinPort and MaxPort bound the relayed ports, for a firewall. Default: any free port.
	MinPort, MaxPort uint16
	// AllowPrivate also relays to private, loopback and link-local addresses,
	// which lets players into the network that the relay stands in.
	AllowPrivate bool

	// MaxAllocations bounds the players who are relayed. Default 4,096.
	MaxAllocations int
	// MaxPerUser bounds those of one user, which for a lobby is one public address. Default 128.
	MaxPerUser int
	// Bandwidth bounds each allocation's bytes per second, each way. Default 1 MiB.
	Bandwidth int

	// Logger reports failed reads, at most once a minute. Default [slog.Default].
	Logger *slog.Logger
}

// A Server is a running TURN server.
type Server struct {
	config Config
	addr   netip.AddrPort
	turn   *turn.Server

	mu     sync.Mutex
	total  int
	byUser map[string]int
}

// NewServer starts to listen and to relay. A field that can't be used is [ErrInvalid].
func NewServer(cfg Config) (*Server, error) {
	return newServer(cfg, func(sock net.PacketConn) net.PacketConn { return sock })
}

func newServer(cfg Config, wrap func(net.PacketConn) net.PacketConn) (*Server, error) {
	if min(cfg.MaxAllocations, cfg.MaxPerUser, cfg.Bandwidth) < 0 {
		return nil, fmt.Errorf("%w: a limit is negative", ErrInvalid)
	}
	if cfg.MinPort > cfg.MaxPort || cfg.MinPort == 0 && cfg.MaxPort != 0 {
		return nil, fmt.Errorf("%w: %d to %d is no range of ports", ErrInvalid, cfg.MinPort, cfg.MaxPort)
	}
	cfg.Secret, cfg.Bandwidth = cmp.Or(cfg.Secret, rand.Text()), cmp.Or(cfg.Bandwidth, defaultBandwidth)
	cfg.MaxAllocations, cfg.MaxPerUser = cmp.Or(cfg.MaxAllocations, defaultAllocations), cmp.Or(cfg.MaxPerUser, defaultPerUser)
	local, err := net.ResolveUDPAddr("udp", cmp.Or(cfg.Addr, "127.0.0.1:3478"))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	bound, _ := netip.AddrFromSlice(local.IP)
	public, err := publicIP(cmp.Or(cfg.PublicIP, bound).Unmap())
	if err != nil {
		return nil, err
	}
	sockets := &sockets{
		network: "udp6", bound: local.IP, zone: local.Zone, wrap: wrap,
		log: cmp.Or(cfg.Logger, slog.Default()), reports: rate.Sometimes{Interval: logInterval},
	}
	if public.Is4() {
		sockets.network = "udp4"
	}
	if local.IP.IsUnspecified() {
		sockets.bound = nil
	}
	conn, err := sockets.open(local.Port, maxSenders, kernelBuffer)
	if err != nil {
		return nil, fmt.Errorf("relay: %w", err)
	}
	ports := &ports{config: cfg, sockets: sockets, public: public}
	s := &Server{config: cfg, addr: netip.AddrPortFrom(public, conn.port()), byUser: map[string]int{}}
	s.turn, err = turn.NewServer(turn.ServerConfig{
		Realm: realm, AuthHandler: s.authenticate, QuotaHandler: s.hasRoom,
		// Whatever pion would log, a stranger could have it log without end.
		LoggerFactory: &logging.DefaultLoggerFactory{Writer: io.Discard, DefaultLogLevel: logging.LogLevelDisabled},
		EventHandler: turn.EventHandler{
			OnAllocationCreated: func(_, _ net.Addr, _, user, _ string, _ net.Addr, _ int) { s.count(user, 1) },
			OnAllocationDeleted: func(_, _ net.Addr, _, user, _ string) { s.count(user, -1) },
		},
		PacketConnConfigs: []turn.PacketConnConfig{{
			PacketConn: conn, RelayAddressGenerator: ports, PermissionHandler: s.permits,
		}},
	})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("relay: %w", err), conn.Close())
	}
	return s, nil
}

func publicIP(given netip.Addr) (netip.Addr, error) {
	if given.IsValid() && !given.IsUnspecified() {
		return given, nil
	}
	subnets, err := nat.Subnets()
	if err != nil || len(subnets) == 0 {
		return given, errors.Join(fmt.Errorf("%w: found no address to offer; name the public one", ErrInvalid), err)
	}
	for _, subnet := range subnets {
		if isPublic(subnet.Addr()) {
			return subnet.Addr(), nil
		}
	}
	return subnets[0].Addr(), nil
}

// Addr returns the address for the lobby to hand out.
func (s *Server) Addr() netip.AddrPort { return s.addr }

// Secret returns what the lobby makes credentials from.
func (s *Server) Secret() string { return s.config.Secret }

// Allocations returns how many players are being relayed.
func (s *Server) Allocations() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

// Close ends every allocation.
func (s *Server) Close() error { return s.turn.Close() }

func (s *Server) authenticate(request *turn.RequestAttributes) (user string, key []byte, ok bool) {
	stamp, user, _ := strings.Cut(request.Username, ":")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	expires := time.Unix(seconds, 0)
	// A game outlasts its credentials. Every other request needs an allocation that they made in time.
	if err != nil || request.Method == stun.MethodAllocate && time.Now().After(expires) {
		return "", nil, false
	}
	password := nat.NewCredentials(s.addr, s.config.Secret, user, expires).Password
	return user, turn.GenerateAuthKey(request.Username, realm, password), true
}

func (s *Server) hasRoom(user, _ string, _ net.Addr) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total < s.config.MaxAllocations && s.byUser[user] < s.config.MaxPerUser
}

func (s *Server) count(user string, change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total += change
	s.byUser[user] += change
	if s.byUser[user] == 0 {
		delete(s.byUser, user)
	}
}

func (s *Server) permits(_ net.Addr, peer net.IP) bool {
	ip, _ := netip.AddrFromSlice(peer)
	ip = ip.Unmap()
	local := ip.IsGlobalUnicast() || ip.IsLoopback() || ip.IsLinkLocalUnicast()
	return isPublic(ip) || s.config.AllowPrivate && local
}

func isPublic(ip netip.Addr) bool {
	for _, inside := range [...]string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "fec0::/10",
		// These hold an IPv4 address, which could be a private one.
		"::/96", "64:ff9b::/32", "2001::/32", "2002::/16",
	} {
		if netip.MustParsePrefix(inside).Contains(ip) {
			return false
		}
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate()
}
