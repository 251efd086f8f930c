package prediction_test

import (
	"math/rand/v2"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/internal/prediction"
	"github.com/tickwire/tickwire/replication/predict"
)

const (
	nominal   = time.Second / 30
	roundTrip = 150 * time.Millisecond
)

// hosts runs a server and a client in simulated time, each in a loop of its own.
type hosts struct {
	t      testing.TB
	server *tickwire.Server
	client *tickwire.Client
	link   *link.Link
	now    time.Time

	serverLoop, clientLoop hostLoop
	// drive is the client's Tick or Frame.
	drive func(time.Time) error
	// These run around each call of drive.
	before, after func()
	// applied has the input of each of the server's ticks.
	applied []duel.Control
}

type hostLoop struct {
	next     time.Time
	interval time.Duration
}

// hostsConfig describes the client's loop, which calls Tick at the tick rate if fps is zero, and otherwise Frame.
type hostsConfig struct {
	fps  int
	link link.Conditions
	seed uint64
	// game registers other types in place of the duel's.
	game func(*replication.Registry)
}

func newHosts(t testing.TB, cfg hostsConfig) *hosts {
	var network socket.Network
	listen := func() socket.Socket {
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		return sock
	}
	register := cfg.game
	if register == nil {
		register = duel.Register
	}
	h := &hosts{t: t, now: time.Unix(1e9, 0), before: func() {}, after: func() {}}
	entropy := rand.NewChaCha8([32]byte{})
	server := tickwire.ServerConfig{Socket: listen(), OnError: func(err error) { t.Error(err) }}
	server.Net.Rand, server.Replication.Workers = entropy, 1
	var err error
	h.server, err = tickwire.NewServer(server, register)
	require.NoError(t, err)
	h.link, err = link.New(listen(), cfg.link, cfg.seed)
	require.NoError(t, err)
	client := tickwire.ClientConfig{Socket: h.link, Addr: h.server.Addr().String(), OnError: server.OnError}
	client.Net.Rand = entropy
	h.client, err = tickwire.NewClient(client, register)
	require.NoError(t, err)

	phase := time.Duration(rand.New(rand.NewPCG(cfg.seed, 1)).Int64N(int64(nominal)))
	h.serverLoop, h.clientLoop, h.drive = hostLoop{h.now, nominal}, hostLoop{h.now.Add(phase), nominal}, h.client.Tick
	if cfg.fps > 0 {
		h.clientLoop.interval, h.drive = time.Second/time.Duration(cfg.fps), h.client.Frame
	}
	if cfg.game == nil {
		h.addDuel()
	}
	return h
}

func (h *hosts) addDuel() {
	w := h.server.World()
	require.NoError(h.t, duel.Setup(w))
	require.NoError(h.t, duel.Setup(h.client.World()))
	h.server.OnJoin(func(s *tickwire.Session) { s.Attach(duel.SpawnShip(w)) })
	require.NoError(h.t, w.AddSystem(ecs.System{Name: "note", Run: func(*ecs.World) {
		for _, in := range predict.Inputs[duel.Control](w) {
			h.applied = append(h.applied, *in)
		}
	}}))
}

// settledHosts returns once the client is connected and its clock has settled.
func settledHosts(t testing.TB, cfg hostsConfig) *hosts {
	h := newHosts(t, cfg)
	for i := 0; h.client.Replica().Tick() == 0; i++ {
		require.Less(t, i, 30, "the client connects")
		h.run(time.Second)
	}
	h.run(4 * time.Second)
	h.applied = nil
	return h
}

func (h *hosts) run(d time.Duration) {
	end := h.now.Add(d)
	for {
		loop := &h.serverLoop
		if h.clientLoop.next.Before(loop.next) {
			loop = &h.clientLoop
		}
		if loop.next.After(end) {
			break
		}
		h.now, loop.next = loop.next, loop.next.Add(loop.interval)
		if loop == &h.serverLoop {
			h.must(h.server.Tick(h.now))
			continue
		}
		h.before()
		h.must(h.drive(h.now))
		h.after()
	}
	h.now = end
}

func (h *hosts) must(err error) {
	if err != nil {
		h.t.Fatal(err)
	}
}

// hitch holds up one loop, and runs the other meanwhile.
func (h *hosts) hitch(loop *hostLoop, d time.Duration) {
	loop.next = loop.next.Add(d)
	h.run(d)
}

func (h *hosts) setRate(rate float64) { h.serverLoop.interval = time.Duration(float64(nominal) / rate) }

func (h *hosts) set(in duel.Control) { h.must(predict.SetInput(h.client.World(), in)) }

func (h *hosts) stats() predict.Stats { return predict.StatsOf(h.client.World()) }

func (h *hosts) predictor() *prediction.Client { return prediction.Of(h.client.World()).Client }

// worstDelay runs, and returns the longest time from an input to its state.
func (h *hosts) worstDelay(d time.Duration) (worst time.Duration) {
	for end := h.now.Add(d); h.now.Before(end); {
		h.run(nominal)
		worst = max(worst, h.stats().InputDelay)
	}
	return worst
}

// weave changes the thrust on every frame, so that any late input is a correction.
func (h *hosts) weave() {
	n := 0
	h.before = func() {
		n++
		h.set(thrust(float64(n%41-20)/100 + 0.005))
	}
}

// presses counts the times that the server saw Shield go down.
func (h *hosts) presses() (n int) {
	down := false
	for _, in := range h.applied {
		if in.Shield && !down {
			n++
		}
		down = in.Shield
	}
	return n
}

func thrust(x float64) duel.Control { return duel.Control{Thrust: ecs.Vec2{X: x}} }
