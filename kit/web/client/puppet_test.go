package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/kit/rooms"
	"github.com/tickwire/tickwire/kit/web/client/internal/ferry"
	"github.com/tickwire/tickwire/netchan"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication/predict"
)

// TestPlay runs test/play.test.ts, which plays against a real server in simulated time. The script
// writes an order on a line of its descriptor 3, and reads what came of it from its standard input.
func TestPlay(t *testing.T) {
	needPackages(t)
	t.Parallel()
	orders, ordersEnd, err := os.Pipe()
	require.NoError(t, err)
	var output strings.Builder
	node := exec.CommandContext(t.Context(), "node", "scripts/test.js", "play")
	node.ExtraFiles, node.Stdout, node.Stderr = []*os.File{ordersEnd}, &output, &output
	outcomes, err := node.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())
	require.NoError(t, ordersEnd.Close())

	p := &puppet{t: t}
	for decoder := json.NewDecoder(orders); ; {
		var o order
		if err := decoder.Decode(&o); err != nil {
			require.ErrorIs(t, err, io.EOF)
			break
		}
		require.NoError(t, json.NewEncoder(outcomes).Encode(p.obey(o)))
	}
	err = node.Wait()
	t.Log(output.String())
	require.NoError(t, err)
	require.NoError(t, orders.Close())
}

// An order starts a server, or ticks it.
type order struct {
	Start *struct {
		OtherBuilds, Rooms, Resume bool
		Password                   string
	}
	// Do lists what the game is to do before the tick; see act.
	Do           []string
	Milliseconds float64
	Datagrams    []datagram
}

type datagram struct {
	Port uint16
	Data []byte
}

type outcome struct {
	Datagrams []datagram
	Tick      ecs.Tick
	// Places has each entity's world position, by its id.
	Places map[string][3]float64
	Log    []string
	Key    string
}

// A puppet is a server that a script works.
type puppet struct {
	t       *testing.T
	mailbox *mailbox
	tick    func(time.Time) error
	// server is the last to have been opened.
	server *tickwire.Server
	key    netchan.Key
	log    []string
}

func (p *puppet) obey(o order) (result outcome) {
	if o.Start != nil {
		p.start(o)
		return outcome{Key: p.key.Public().String()}
	}
	for _, d := range o.Datagrams {
		p.mailbox.in = append(p.mailbox.in, socket.Packet{Addr: loopback(d.Port), Data: d.Data})
	}
	for _, line := range o.Do {
		p.act(line)
	}
	if p.server != nil {
		result.Tick = p.server.World().Tick()
	}
	require.NoError(p.t, p.tick(time.Unix(1e9, 0).Add(time.Duration(o.Milliseconds*float64(time.Millisecond)))))
	for _, sent := range p.mailbox.takeSent() {
		result.Datagrams = append(result.Datagrams, datagram{sent.Addr.Port(), sent.Data})
	}
	result.Places, result.Log, p.log = p.places(), p.log, nil
	return result
}

func (p *puppet) places() map[string][3]float64 {
	places := map[string][3]float64{}
	if p.server != nil {
		for e := range p.server.World().Entities() {
			pos := p.server.World().WorldTransform3(e).Pos
			places[idOf(e)] = [3]float64{pos.X, pos.Y, pos.Z}
		}
	}
	return places
}

func idOf(e ecs.Entity) string { return fmt.Sprintf("%dv%d", e.Index(), e.Generation()) }

func (p *puppet) logf(format string, args ...any) {
	p.log = append(p.log, fmt.Sprintf(format, args...))
}

func (p *puppet) start(o order) {
	var err error
	p.key, err = netchan.NewKey(strings.NewReader(strings.Repeat("k", 32)))
	require.NoError(p.t, err)
	p.mailbox, p.server = &mailbox{}, nil
	cfg := tickwire.ServerConfig{Socket: p.mailbox, AllowOtherBuilds: o.Start.OtherBuilds, NoLoadShedding: true}
	cfg.Net.Key, cfg.Net.Password = p.key, o.Start.Password
	if o.Start.Resume {
		cfg.ResumeWindow = 10 * time.Minute
	}
	if !o.Start.Rooms {
		_, err = p.open(cfg, "")
		require.NoError(p.t, err)
		p.tick = p.server.Tick
		return
	}
	host, err := rooms.New(rooms.Config{Server: cfg, Open: func(_ context.Context, room *rooms.Room, cfg tickwire.ServerConfig) (*tickwire.Server, error) {
		return p.open(cfg, room.Name())
	}})
	require.NoError(p.t, err)
	p.tick = host.Tick
}

func (p *puppet) open(cfg tickwire.ServerConfig, room string) (*tickwire.Server, error) {
	cfg.OnError = func(err error) { p.logf("error: %v", err) }
	srv, err := newFerryServer(cfg)
	if err != nil {
		return nil, err
	}
	p.server = srv
	p.t.Cleanup(func() { _ = srv.Close("") })
	srv.OnJoin(func(s *tickwire.Session) {
		p.logf("join %s room=%s build=%d door=%t", s.Name(), room, s.Build().Number, tickwire.Shares[ferry.Door](s, "Uses"))
	})
	srv.OnLeave(func(s *tickwire.Session, reason error) {
		p.logf("leave %s goodbye=%t", s.Name(), errors.Is(reason, netchan.ErrGoodbye))
	})
	srv.OnJoinFailed(func(_ *tickwire.Applicant, reason error) { p.logf("abandon: %v", reason) })
	srv.OnRaw(func(e netchan.Event) {
		if e.Kind == netchan.EventMessage {
			require.NoError(p.t, e.Peer.Send(e.Opcode, e.Data))
		}
	})
	return srv, nil
}

// act does something to each session, or to the world.
func (p *puppet) act(line string) {
	w, bus := p.server.World(), p.server.Bus()
	verb, rest, _ := strings.Cut(line, " ")
	if verb == "shutdown" {
		require.NoError(p.t, p.server.Shutdown(rest))
	}
	if verb == "watch" {
		history := predict.NewHistory(w, predict.HistoryConfig{})
		require.NoError(p.t, w.AddSystem(ecs.System{Name: "watch", Run: func(w *ecs.World) {
			for player := range predict.Inputs[ferry.Move](w) {
				p.logf("seen %g", history.Tick(player))
			}
		}}))
	}
	if verb == "ferry" {
		ecs.StoreOf[ferry.Ferry](w).Set(spawnAt(w, ferry.CircleRadius, 0), ferry.Ferry{Fuel: 100})
	}
	for s := range p.server.Sessions() {
		switch verb {
		case "kick":
			s.Kick(rest)
		case "redirect":
			require.NoError(p.t, s.Redirect(rest, netchan.PublicKey{}, []byte("ticket")))
		case "trip":
			require.NoError(p.t, s.StartTrip(tickwire.Trip{Addr: rest, Token: []byte("out"), ReturnToken: []byte("back"), Timeout: time.Minute}))
		case "tell":
			p.logf("token=%s arrived=%t", s.Token(), s.Arrived())
		case "shove":
			ecs.StoreOf[ecs.Transform](w).Mut(s.Entity()).Pos.Y++
		case "interval":
			ecs.StoreOf[pvs.Visibility](w).Set(s.Entity(), pvs.Visibility{Interval: map[string]int{"long": 6, "short": 1}[rest]})
		case "file":
			require.NoError(p.t, s.Conn().SendFile("big", make([]byte, 200_000)))
		case "break":
			require.NoError(p.t, s.Conn().SendUnreliable(64, []byte{8, 0, 0, byte(w.Tick()), byte(w.Tick() >> 8), 0, 0, 239}))
		case "farewell":
			for door := range ecs.StoreOf[ferry.Door](w).All() {
				require.NoError(p.t, events.Send(bus, s.ID(), ferry.Said{Text: strings.Repeat("x", 50_000)}))
				require.NoError(p.t, events.Send(bus, s.ID(), ferry.Said{Who: door, Text: "farewell"}))
				w.QueueDelete(door)
			}
		case "ask":
			events.AskClient(bus, s.ID(), ferry.Echo{Value: ferry.Everything{Int64: -1 << 63}, Refuse: rest}, func(reply *ferry.Everything, err error) {
				if err != nil {
					p.logf("no reply: refused=%t unhandled=%t", errors.Is(err, events.RefusalError(rest)), errors.Is(err, events.ErrNoHandler))
				} else {
					p.logf("reply %d", reply.Int64)
				}
			})
		}
	}
}
