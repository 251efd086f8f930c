package client_test

import (
	"bytes"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/web/client/internal/ferry"
	"github.com/tickwire/tickwire/netchan/socket"
)

// needPackages skips a test unless node is here and the package's dependencies are installed.
func needPackages(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	if _, err := os.Stat("node_modules"); err != nil {
		t.Skip("run npm install in kit/web/client")
	}
}

// newFerryServer returns a server with a door, in which each player is named after the session. The player "flier" is in 3D.
func newFerryServer(cfg tickwire.ServerConfig) (*tickwire.Server, error) {
	cfg.ViewRange = 200
	srv, err := tickwire.NewServer(cfg, ferry.Register)
	if err != nil {
		return nil, err
	}
	w, bus := srv.World(), srv.Bus()
	door := spawnAt(w, 1, -5)
	ecs.StoreOf[ferry.Door](w).Set(door, ferry.Door{})
	srv.OnJoin(func(s *tickwire.Session) {
		player := spawnAt(w, 0, 0)
		ecs.StoreOf[ferry.Player](w).Set(player, ferry.Player{Name: s.Name()})
		if s.Name() == "flier" {
			ecs.StoreOf[ecs.Transform3](w).Set(player, ecs.Transform3{})
		}
		s.Attach(player)
	})
	srv.OnLeave(func(s *tickwire.Session, _ error) { w.Delete(s.Entity()) })
	events.Receive(bus, func(from events.SessionID, say *ferry.Say) {
		_ = events.Send(bus, events.Everyone(), ferry.Said{Who: srv.Session(from).Entity(), Text: say.Text}) // the tests wait for it
	})
	events.Receive(bus, func(from events.SessionID, ping *ferry.Ping) { _ = events.Send(bus, from, *ping) })
	events.Answer(bus, echo)
	return srv, ferry.Setup(w)
}

func echo(_ events.SessionID, request *ferry.Echo) (ferry.Everything, error) {
	if request.Refuse != "" {
		return ferry.Everything{}, errors.New(request.Refuse)
	}
	return request.Value, nil
}

func spawnAt(w *ecs.World, x, y float64) ecs.Entity {
	e := w.Spawn()
	ecs.StoreOf[ecs.Transform](w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
	return e
}

func loopback(port uint16) netip.AddrPort {
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port)
}

// A mailbox is a socket whose datagrams a test moves by hand.
type mailbox struct {
	mu      sync.Mutex
	in, out []socket.Packet
}

func (m *mailbox) Receive(time.Time) ([]socket.Packet, bool, error) {
	packets := m.in
	m.in = nil
	return packets, false, nil
}

func (m *mailbox) Send(_ time.Time, packets []socket.Packet) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range packets {
		m.out = append(m.out, socket.Packet{Addr: p.Addr, Data: bytes.Clone(p.Data)})
	}
	return nil
}

func (m *mailbox) LocalAddr() netip.AddrPort { return loopback(socket.DefaultPort) }
func (m *mailbox) Close() error              { return nil }

func (m *mailbox) takeSent() []socket.Packet {
	packets := m.out
	m.out = nil
	return packets
}

// run runs a program in a folder, and returns its output.
func run(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s %v:\n%s", name, args, output)
	return string(output)
}
