package replay_test

import (
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/replayfile"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/internal/duel"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

// A match is a server with one player, and props that come, go and change.
type match struct {
	*simtest.Sim
	t      testing.TB
	world  *ecs.World
	client *simtest.Client
	props  []ecs.Entity
	kinds  []*ecs.Prototype
	// spatial is set if props also take 3D transforms, and fly while they have one.
	spatial bool
}

func newMatch(t testing.TB, seed uint64, conditions link.Conditions) *match {
	sim, err := simtest.New(simtest.Config{Seed: seed, Server: tickwire.ServerConfig{Game: "Duel", Map: "void"}}, duel.Register)
	require.NoError(t, err)
	m := &match{Sim: sim, t: t, world: sim.Server().World()}
	sim.Server().OnJoin(func(s *tickwire.Session) { s.Attach(duel.SpawnShip(m.world)) })
	m.client, err = sim.Join(tickwire.ClientConfig{Link: conditions})
	require.NoError(t, err)
	require.NoError(t, duel.Setup(m.world))
	require.NoError(t, duel.Setup(m.client.World()))
	for i := range 20 {
		kind := ecs.NewPrototype(fmt.Sprint("kind ", i))
		ecs.Provide(kind, duel.Gauge{Level: float64(i), Log: []string{"made"}})
		m.kinds = append(m.kinds, kind)
	}
	return m
}

func (m *match) step() {
	m.t.Helper()
	require.NoError(m.t, m.Step())
}

func (m *match) play(ticks int) {
	for range ticks {
		m.meddle()
		m.step()
	}
}

func (m *match) meddle() {
	random, w := m.Rand(), m.world
	m.props = slices.DeleteFunc(m.props, func(e ecs.Entity) bool { return !w.Alive(e) })
	if len(m.props) < 12 {
		m.props = append(m.props, w.SpawnFrom(m.kinds[random.IntN(len(m.kinds))]))
	}
	pick := func() ecs.Entity { return m.props[random.IntN(len(m.props))] }
	ecs.StoreOf[ecs.Transform](w).Set(pick(), ecs.Transform{Pos: ecs.Vec2{X: random.Float64() * 50}, Angle: random.Float64()})
	if m.spatial {
		flying := ecs.StoreOf[ecs.Transform3](w)
		flying.Set(pick(), ecs.Transform3{Pos: ecs.Vec3{X: random.Float64() * 30, Z: random.Float64() * 30}})
		for _, e := range m.props {
			if flying.Has(e) && random.IntN(2) == 0 {
				at := flying.Mut(e)
				at.Pos.Z -= random.Float64()
				at.Rot = at.Rot.Mul(ecs.AxisAngle(ecs.Vec3{X: 1, Y: random.Float64()}, float64(random.IntN(3))/4))
			}
		}
	}
	gauges, e := ecs.StoreOf[duel.Gauge](w), pick()
	switch choice := random.IntN(100); {
	case choice < 6:
		w.Delete(e)
	case choice < 12:
		_ = w.SetParent(e, pick()) // a cycle is refused
	case choice < 16:
		gauges.Remove(e)
	case choice < 17:
		gauges.Set(e, duel.Gauge{Log: []string{strings.Repeat("too long for a packet ", 200)}})
	case choice < 50 && gauges.Has(e):
		gauge := gauges.Mut(e)
		gauge.Log = append(gauge.Log, fmt.Sprint("a line of the log, at tick ", w.Tick()))
	case choice < 60:
		require.NoError(m.t, events.Send(m.Server().Bus(), events.Everyone(), duel.Notice{Text: fmt.Sprint(w.Tick()), About: e}))
	case choice < 70:
		in := duel.Control{Thrust: ecs.Vec2{X: random.Float64()/2 - 0.25}, Fire: random.IntN(2) == 0}
		require.NoError(m.t, predict.SetInput(m.client.World(), in))
	}
}

// record returns a function that ends the recording and gives its file.
func record(t testing.TB, start func(io.Writer) (*tickwire.Recording, error)) func() []byte {
	var file bytes.Buffer
	recording, err := start(&file)
	require.NoError(t, err)
	return func() []byte {
		require.NoError(t, recording.Close(t.Context()))
		return file.Bytes()
	}
}

func open(t testing.TB, file []byte) *replay.Player {
	p, err := replay.Open(bytes.NewReader(file), duel.Register)
	require.NoError(t, err)
	return p
}

// describe prints a player's world, with the server's names for its entities.
func describe(p *replay.Player) string {
	w, remote := p.World(), p.Replica().Remote
	var lines []string
	for e := range w.Entities() {
		line := fmt.Sprint(remote(e), " in ", remote(w.Parent(e)), " version ", p.Replica().Version(e), p.Replica().Owns(e))
		if kind := w.PrototypeOf(e); kind != nil {
			line += " " + kind.Name()
		}
		for typ := range w.ComponentsOf(e) {
			line += fmt.Sprintf(" %s%v", typ.Name(), typ.Get(e))
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return fmt.Sprintln("tick", p.Tick(), "as", remote(p.Entity())) + strings.Join(lines, "\n")
}

// playAll describes the world after each tick.
func playAll(t testing.TB, p *replay.Player) map[ecs.Tick]string {
	states := map[ecs.Tick]string{}
	for err := p.Step(); !errors.Is(err, io.EOF); err = p.Step() {
		require.NoError(t, err)
		states[p.Tick()] = describe(p)
	}
	return states
}

func notices(p *replay.Player) *[]string {
	var heard []string
	events.Receive(p.Bus(), func(_ events.SessionID, n *duel.Notice) { heard = append(heard, n.Text) })
	return &heard
}

// A block is one of a file's, with its items inflated.
type block struct {
	replayfile.BlockHead
	start int
	items []byte
}

func blocksOf(t testing.TB, file []byte) []block {
	_, at, err := replayfile.ReadHeader(bytes.NewReader(file))
	require.NoError(t, err)
	var blocks []block
	for start := int(at); start < len(file); {
		head, ok := replayfile.ParseBlockHead((*[replayfile.BlockHeadLen]byte)(file[start:]))
		require.True(t, ok)
		items, err := io.ReadAll(flate.NewReader(bytes.NewReader(file[start+replayfile.BlockHeadLen:])))
		require.NoError(t, err)
		blocks, start = append(blocks, block{head, start, items}), start+replayfile.BlockHeadLen+int(head.Stored)
	}
	return blocks
}
