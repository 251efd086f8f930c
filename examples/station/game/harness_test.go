package game_test

import (
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/netchan/socket"
)

// A rig is a server and its clients on a network in memory, with a made-up clock.
type rig struct {
	t       *testing.T
	network socket.Network
	now     time.Time
	server  *tickwire.Server
	world   *ecs.World
	station *game.Station
	clients []*tickwire.Client
}

// newRig fails the test if the game ever forgets to dirty what it changes.
func newRig(t *testing.T, m *prototype.Map) *rig {
	r := &rig{t: t, now: time.Unix(1e9, 0)}
	cfg := tickwire.ServerConfig{Socket: r.socket(), ViewRange: game.ViewRange, OnError: func(err error) { t.Error(err) }}
	cfg.Replication.Audit = true
	var err error
	r.server, err = tickwire.NewServer(cfg, game.Register)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, r.server.Close("")) })
	r.world = r.server.World()
	r.station, err = game.New(r.world, 1)
	require.NoError(t, err)
	if m != nil {
		require.NoError(t, r.station.LoadMap(m))
	}
	r.station.Host(r.server)
	r.station.WelcomeGuests(r.server)
	return r
}

func (r *rig) socket() socket.Socket {
	sock, err := r.network.Listen(netip.AddrPort{})
	require.NoError(r.t, err)
	return sock
}

// join returns a client that has its whole view, and its player on the server.
func (r *rig) join(name string) (*tickwire.Client, ecs.Entity) {
	cfg := tickwire.ClientConfig{Addr: r.server.Addr().String(), Socket: r.socket()}
	cfg.Net.Name = name
	c, err := tickwire.NewClient(cfg, game.Register)
	require.NoError(r.t, err)
	r.clients = append(r.clients, c)
	r.step(20)
	require.False(r.t, c.Entity().IsZero())
	return c, r.server.Session(c.ID()).Entity()
}

func (r *rig) step(ticks int) {
	for range ticks {
		r.now = r.now.Add(time.Second / game.TickRate)
		for _, c := range r.clients {
			require.NoError(r.t, c.Tick(r.now))
		}
		require.NoError(r.t, r.server.Tick(r.now))
	}
}

// ask sends an event, and waits for its effects to come back.
func ask[E any](r *rig, c *tickwire.Client, event E) {
	require.NoError(r.t, events.SendToServer(c.Bus(), event))
	r.step(5)
}

// drawn makes a map from a picture, whose top left tile is at -2,-2 so that tests cross zero.
func drawn(picture ...string) *prototype.Map {
	names := map[rune]string{
		'#': "Wall", '+': "Airlock", 'X': "BoltedDoor", '*': "Item", '@': "SpawnPoint", 'b': "Bed",
		'H': "CargoCrate", 'S': "Shuttle",
	}
	m := &prototype.Map{Rows: []prototype.Row{{UID: 1}, {UID: 2, Parent: 1, Pos: ecs.Vec2{X: 100.25}}}}
	for y, line := range picture {
		for x, glyph := range line {
			if name, ok := names[glyph]; ok {
				pos := ecs.Vec2{X: float64(x) - 1.5, Y: float64(y) - 1.5}
				m.Rows = append(m.Rows, prototype.Row{UID: prototype.UID(len(m.Rows) + 1), Proto: name, Parent: 2, Pos: pos})
			}
		}
	}
	return m
}

// named returns the entities of a prototype that are not being carried.
func named(w *ecs.World, name string) []ecs.Entity {
	var found []ecs.Entity
	for e := range w.Entities() {
		if p := w.PrototypeOf(e); p != nil && p.Name() == name && !ecs.StoreOf[game.Player](w).Has(w.Parent(e)) {
			found = append(found, e)
		}
	}
	return found
}

func position(w *ecs.World, e ecs.Entity) ecs.Vec2 { return ecs.StoreOf[ecs.Transform](w).Get(e).Pos }

func walk(w *ecs.World, e ecs.Entity, in game.Input, ticks int) ecs.Vec2 {
	for range ticks {
		game.Move(w, e, in)
	}
	return position(w, e)
}

func box(t *testing.T) *prototype.Map {
	dir := os.Getenv("TICKWIRE_TESTDATA")
	if dir == "" {
		t.Skip("TICKWIRE_TESTDATA does not name the folder with ss14-box.csv")
	}
	m, err := prototype.ReadMapFile(filepath.Join(dir, "ss14-box.csv"))
	require.NoError(t, err)
	return m
}
