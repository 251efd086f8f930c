package buildpairs

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

var (
	seeds     = flag.Int("seeds", testsize.Choose(3, 15), "how many pairs of builds to play")
	firstSeed = flag.Uint64("seed", 1, "the first of them")
)

// Each pair is played both ways round, with a client of the server's own build beside the other.
func TestRandomPairsOfBuilds(t *testing.T) {
	for n := range uint64(*seeds) {
		seed := *firstSeed + n
		d := &designer{Rand: rand.New(rand.NewPCG(seed, 0))}
		older := d.firstBuild()
		newer := d.nextBuild(older)
		t.Run(fmt.Sprintf("seed %d, old client", seed), func(t *testing.T) { play(t, seed, newer, older) })
		t.Run(fmt.Sprintf("seed %d, new client", seed), func(t *testing.T) { play(t, seed, older, newer) })
	}
}

// A match is a server and its players.
type match struct {
	*testing.T
	*simtest.Sim
	rand    *rand.Rand
	build   *build
	world   *ecs.World
	spatial bool // the game is in 3D
	players []*player
	// The anchors are always in view, so values may name them. The props come and go.
	anchors, props []ecs.Entity
	crate, diary   ecs.Entity
	prototypes     []*ecs.Prototype
	// replies has the value that both ends give to the request of each name.
	replies  map[*build]map[string]value
	awaiting int
}

// A player is a client, and what the model expects of it.
type player struct {
	*simtest.Client
	build  *build
	entity ecs.Entity // the server's
	// These are by the name of a type: what it should hear and has heard, and the same for the server of what it sends.
	toHear, heard, toSay, said map[string][]string
	// These have the input of each type that the server should hold, and holds.
	wantInputs, inputs map[string]string
}

func same(e ecs.Entity) ecs.Entity { return e }

func play(t *testing.T, seed uint64, server, client *build) {
	m := newMatch(t, seed, server)
	other := m.join(client)
	m.join(server)
	var file bytes.Buffer
	recording, err := other.Record(&file)
	require.NoError(t, err)
	m.await(func() bool {
		return !slices.ContainsFunc(m.players, func(p *player) bool { return p.Entity().IsZero() })
	})
	m.run(30, func() {})
	m.checkShares(other)

	// On a clean link, nothing that differs between the builds is a reason to correct, or even to replay.
	before := predict.StatsOf(other.World())
	other.FailOnMisprediction(true)
	m.run(30, func() { m.steer(); m.churn(m.props) })
	after := predict.StatsOf(other.World())
	require.Equal(t, before.ReplayedTicks, after.ReplayedTicks)
	require.Greater(t, after.PredictedTicks, before.PredictedTicks)
	m.run(40, func() {
		m.steer()
		m.shove(other)
		if m.crateIsOnATie() {
			other.FailOnMisprediction(false)
		}
	})
	other.FailOnMisprediction(false)

	for _, p := range m.players {
		require.NoError(t, p.Link.Set(link.Conditions{Lag: 80 * time.Millisecond, Jitter: 20 * time.Millisecond, Loss: 15, Reorder: 3, Duplicate: 3}))
	}
	m.run(60, func() {
		m.steer()
		m.shove(pick(m.rand, m.players...))
		m.churn(append([]ecs.Entity{m.crate, m.players[0].entity, m.players[1].entity}, m.props...))
		m.talk(pick(m.rand, m.players...))
	})
	for _, p := range m.players {
		require.NoError(t, predict.SetInput(p.World(), body{}))
	}
	m.run(20, func() {})
	m.settle()
	for _, p := range m.players {
		require.Equal(t, p.toHear, p.heard)
		require.Equal(t, p.toSay, p.said)
		require.Equal(t, p.wantInputs, p.inputs)
		require.Zero(t, p.Session().Peer().Stats().Resyncs)
		m.checkWorld(p, p.build, p.World(), p.Replica())
	}

	// The recording has the bytes that the client was sent. So the server's build must find nothing private in it either.
	require.NoError(t, recording.Close(t.Context()))
	for _, b := range []*build{server, client} {
		played, err := replay.Open(bytes.NewReader(file.Bytes()), b.register)
		require.NoError(t, err)
		for played.Tick() < played.Info().Last {
			require.NoError(t, played.Step())
		}
		m.checkWorld(other, b, played.World(), played.Replica())
	}
}

func newMatch(t *testing.T, seed uint64, b *build) *match {
	sim, err := simtest.New(simtest.Config{Seed: seed, NoAudit: true, Server: tickwire.ServerConfig{AllowOtherBuilds: true}}, b.register)
	require.NoError(t, err)
	m := &match{T: t, Sim: sim, rand: sim.Rand(), build: b, spatial: seed%4 == 0, world: sim.Server().World(), replies: map[*build]map[string]value{}}
	m.crate, m.diary = m.spawn(ecs.NewPrototype("crate"), 0), m.spawn(ecs.NewPrototype("diary"), 0)
	m.anchors = []ecs.Entity{{}, m.crate, m.diary}
	ecs.StoreOf[body](m.world).Set(m.crate, body{})
	lines := b.find(logName).typ.member(driving).typ
	count := cmp.Or(lines.max, pick(m.rand, 12, 12, 12, 12, 12, 12, 12, 300))
	b.find(logName).carrier.set(m.world, m.diary, value{}.with(driving, value{items: m.filler().values(lines.elem, count)}))
	for i := range 2 {
		p := ecs.NewPrototype(fmt.Sprint("kind ", i))
		for _, c := range b.all(componentRole) {
			c.carrier.provide(p, m.filler().value(c.typ))
		}
		m.prototypes = append(m.prototypes, p)
	}
	for range 40 {
		m.props = append(m.props, m.spawn(pick(m.rand, m.prototypes...), pick(m.rand, 2.0, 30)))
	}
	require.NoError(t, b.addSystem(m.world, func() ecs.Entity { return m.crate }))
	m.listenOnServer()
	sim.Server().OnJoin(func(s *tickwire.Session) {
		p := m.players[s.Build().Number]
		p.entity = m.spawn(m.prototypes[0], 0)
		ecs.StoreOf[body](m.world).Set(p.entity, body{})
		s.Attach(p.entity)
	})
	return m
}

func (m *match) filler() filler { return filler{m.rand, m.anchors} }

func (m *match) spawn(p *ecs.Prototype, y float64) ecs.Entity {
	e := m.world.SpawnFrom(p)
	if x := m.rand.Float64(); m.spatial {
		ecs.StoreOf[ecs.Transform3](m.world).Set(e, ecs.Transform3{Pos: ecs.Vec3{X: x, Y: y, Z: x}})
	} else {
		ecs.StoreOf[ecs.Transform](m.world).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}})
	}
	return e
}

func (m *match) run(ticks int, each func()) {
	for range ticks {
		each()
		require.NoError(m, m.Step())
	}
}

func (m *match) await(done func() bool) { require.NoError(m, m.Await(done)) }

// settle waits for all that was sent, and for the worlds to agree.
func (m *match) settle() {
	count := func(lists map[string][]string) (n int) {
		for _, list := range lists {
			n += len(list)
		}
		return n
	}
	m.await(func() bool {
		return m.awaiting == 0 && !slices.ContainsFunc(m.players, func(p *player) bool {
			return count(p.heard) < count(p.toHear) || count(p.said) < count(p.toSay) || predict.IsPredicted(p.World(), p.Replica().Local(m.crate))
		})
	})
	require.NoError(m, m.Converge())
	// What only the server's build has may still be on its way to the recording.
	for _, p := range m.players {
		require.NoError(m, p.Link.Set(link.Conditions{Lag: 80 * time.Millisecond}))
	}
	m.run(40, func() {})
	require.NoError(m, m.Compare())
}

func (m *match) join(b *build) *player {
	schema, err := replication.NewSchema(b.register)
	require.NoError(m, err)
	client, err := m.Join(tickwire.ClientConfig{Schema: schema, BuildNumber: uint32(len(m.players)), Link: link.Conditions{Lag: 80 * time.Millisecond}})
	require.NoError(m, err)
	p := &player{
		Client: client, build: b, wantInputs: map[string]string{}, inputs: map[string]string{},
		toHear: map[string][]string{}, heard: map[string][]string{}, toSay: map[string][]string{}, said: map[string][]string{},
	}
	m.players = append(m.players, p)
	require.NoError(m, b.addSystem(p.World(), func() ecs.Entity { return p.Replica().Local(m.crate) }))
	for _, t := range m.build.all(inputRole) {
		p.wantInputs[t.name] = t.typ.describe(value{}, same)
	}
	m.listen(b, p.Bus(), func(_ events.SessionID, t declared, v value) {
		p.heard[t.name] = append(p.heard[t.name], t.typ.describe(v, p.Replica().Remote))
	})
	return p
}

// listen subscribes to a build's events and requests.
func (m *match) listen(b *build, bus *events.Bus, hear func(events.SessionID, declared, value)) {
	if m.replies[b] == nil {
		m.replies[b] = map[string]value{}
		for _, t := range b.all(requestRole) {
			m.replies[b][t.name] = filler{m.rand, []ecs.Entity{{}}}.value(t.reply)
		}
	}
	for _, t := range b.all(eventRole) {
		t.carrier.receive(bus, func(from events.SessionID, v value) { hear(from, t, v) })
	}
	for _, t := range b.all(requestRole) {
		t.carrier.answer(bus, func(from events.SessionID, v value) value {
			hear(from, t, v)
			return m.replies[b][t.name]
		})
	}
}

func (m *match) listenOnServer() {
	note := func(e ecs.Entity, t declared, v value) {
		p := m.playerOf(e)
		p.said[t.name] = append(p.said[t.name], t.typ.describe(v, same))
	}
	m.listen(m.build, m.Server().Bus(), func(from events.SessionID, t declared, v value) { note(m.Server().Session(from).Entity(), t, v) })
	commands, inputs := m.build.all(commandRole), m.build.all(inputRole)
	require.NoError(m, m.world.AddSystem(ecs.System{Name: "listen", Run: func(w *ecs.World) {
		for _, t := range commands {
			for e, v := range t.carrier.commands(w) {
				note(e, t, v)
			}
		}
		for _, t := range inputs {
			for e, v := range t.carrier.inputs(w) {
				m.playerOf(e).inputs[t.name] = t.typ.describe(v, same)
			}
		}
	}}))
}

func (m *match) playerOf(e ecs.Entity) *player {
	return m.players[slices.IndexFunc(m.players, func(p *player) bool { return p.entity == e })]
}

func (m *match) steering(p *player) (in body) {
	for _, n := range p.build.steer.numbers() {
		in.numbers[n.slot] = m.rand.Float64()*2 - 1
		if n.kind != floatKind {
			in.numbers[n.slot] = float64(m.rand.IntN(2))
		}
	}
	return in
}

func (m *match) steer() {
	for _, p := range m.players {
		if m.rand.IntN(3) == 0 {
			require.NoError(m, predict.SetInput(p.World(), m.steering(p)))
		}
	}
}

func (m *match) shove(p *player) {
	if m.rand.IntN(3) == 0 {
		require.NoError(m, predict.Issue(p.World(), m.steering(p)))
	}
}

// crateIsOnATie reports whether one of the crate's numbers is half way between two steps. A client
// of any build knows it only to a 65,536th of a step, and so may round it the other way.
func (m *match) crateIsOnATie() bool {
	state := ecs.StoreOf[body](m.world).Get(m.crate)
	return slices.ContainsFunc(m.build.body.numbers(), func(n *node) bool {
		return n.step != 0 && math.Abs(math.Remainder(state.numbers[n.slot]/n.step, 1)) > 0.5-1e-4
	})
}

// churn changes the components of some entities, moves props into and out of view, and edits the log.
func (m *match) churn(entities []ecs.Entity) {
	for range 2 {
		e, t := pick(m.rand, entities...), pick(m.rand, m.build.all(componentRole)...)
		switch old, has := t.carrier.get(m.world, e); {
		case has && m.rand.IntN(5) == 0:
			t.carrier.remove(m.world, e)
		case has && len(t.typ.members) > 0:
			field := pick(m.rand, t.typ.members...)
			t.carrier.set(m.world, e, old.with(field.name, m.filler().value(field.typ)))
		default:
			t.carrier.set(m.world, e, m.filler().value(t.typ))
		}
	}
	if m.rand.IntN(15) == 0 {
		// The props that rest out there then enter or leave by the bundle.
		for _, p := range m.players {
			require.NoError(m, p.Session().View().AddViewer(m.diary, pick(m.rand, 1.0, 48)))
		}
	}
	if i := m.rand.IntN(8 * len(m.props)); i < len(m.props) {
		m.world.Delete(m.props[i])
		m.props[i] = m.spawn(pick(m.rand, m.prototypes...), pick(m.rand, 2.0, 30))
	}
	if log := m.build.find(logName); m.rand.IntN(4) == 0 {
		old, _ := log.carrier.get(m.world, m.diary)
		lines := slices.Clone(old.fields[driving].items)
		lines[m.rand.IntN(len(lines))] = m.filler().value(log.typ.member(driving).typ.elem)
		log.carrier.set(m.world, m.diary, old.with(driving, value{items: lines}))
	}
}

// talk sends something other than state from the server, and something from a player.
func (m *match) talk(p *player) {
	switch t := pick(m.rand, m.build.types...); t.role {
	case eventRole:
		m.broadcast(t, p)
	case requestRole:
		m.askClient(t, p, m.filler().value(t.typ))
	default:
	}
	if t := pick(m.rand, p.build.types...); t.role != componentRole {
		m.sendFrom(p, t)
	}
}

func (m *match) broadcast(t declared, one *player) {
	v := m.filler().value(t.typ)
	if one.build.find(t.name) == nil {
		require.ErrorIs(m, t.carrier.send(m.Server().Bus(), one.ID(), v), events.ErrOtherBuild)
	}
	require.NoError(m, t.carrier.send(m.Server().Bus(), events.Everyone(), v))
	for _, p := range m.players {
		if theirs := p.build.find(t.name); theirs != nil {
			p.toHear[t.name] = append(p.toHear[t.name], theirs.typ.describe(new(model).arrives(v, t.typ, theirs.typ), same))
		}
	}
}

// askClient asks a player, unless its reply would not fit. That is an error of the client's, which would fail the run.
func (m *match) askClient(t declared, p *player, v value) {
	theirs, back := p.build.find(t.name), model{toServer: true}
	var want value
	if theirs != nil {
		want = back.arrives(m.replies[p.build][t.name], theirs.reply, t.reply)
	}
	if back.misfit {
		return
	}
	if theirs != nil {
		p.toHear[t.name] = append(p.toHear[t.name], theirs.typ.describe(new(model).arrives(v, t.typ, theirs.typ), same))
	}
	m.awaiting++
	t.carrier.ask(m.Server().Bus(), p.ID(), v, func(got value, err error) {
		m.awaiting--
		if theirs == nil {
			require.ErrorIs(m, err, events.ErrOtherBuild)
			return
		}
		require.NoError(m, err)
		require.Equal(m, t.reply.describe(want, same), t.reply.describe(got, same))
	})
}

func (m *match) sendFrom(p *player, t declared) {
	v := filler{m.rand, []ecs.Entity{{}, p.Replica().Local(m.crate), p.Entity()}}.value(t.typ)
	theirs, there := m.build.find(t.name), model{toServer: true}
	var want string
	var wantErr error
	if theirs != nil {
		want = theirs.typ.describe(there.arrives(v, t.typ, theirs.typ), p.Replica().Remote)
	}
	switch {
	case theirs == nil:
		wantErr = events.ErrOtherBuild
	case t.role == inputRole:
		p.wantInputs[t.name] = want
	case there.misfit:
		wantErr = events.ErrTooLarge
	default:
		p.toSay[t.name] = append(p.toSay[t.name], want)
	}
	check := func(err error) { require.True(m, errors.Is(err, wantErr), "%s: want %v, got %v", t.name, wantErr, err) }
	switch t.role {
	case eventRole:
		check(t.carrier.sendToServer(p.Bus(), v))
	case inputRole:
		check(t.carrier.setInput(p.World(), v))
	case commandRole:
		check(t.carrier.issue(p.World(), v))
	default:
		m.awaiting++
		t.carrier.ask(p.Bus(), events.Server, v, func(got value, err error) {
			m.awaiting--
			check(err)
			if err == nil {
				reply := new(model).arrives(m.replies[m.build][t.name], theirs.reply, t.reply)
				require.Equal(m, t.reply.describe(reply, same), t.reply.describe(got, same))
			}
		})
	}
}

func (m *match) checkShares(p *player) {
	for side, pair := range [][2]*build{{m.build, p.build}, {p.build, m.build}} {
		for _, t := range pair[0].types {
			shares := func(fields ...string) bool {
				onServer, onClient := t.carrier.shares(p.Session(), p.Client.Client, fields...)
				return []bool{onServer, onClient}[side]
			}
			theirs := pair[1].find(t.name)
			require.Equal(m, theirs != nil, shares(), t.name)
			for _, field := range t.typ.members {
				require.Equal(m, theirs != nil && theirs.typ.member(field.name) != nil, shares(field.name), "%s.%s", t.name, field.name)
			}
		}
	}
}

// checkWorld compares a world of some build with what the model says that it should hold of a player's view.
func (m *match) checkWorld(p *player, b *build, w *ecs.World, replica *replication.Replica) {
	seen := 0
	for e := range m.world.Entities() {
		if !p.Session().View().Sees(e) {
			continue
		}
		seen++
		local := replica.Local(e)
		require.True(m, w.Alive(local), "entity %v", e)
		there, here := m.world.WorldTransform3(e), w.WorldTransform3(local)
		require.InDeltaSlice(m, []float64{there.Pos.X, there.Pos.Z}, []float64{here.Pos.X, here.Pos.Z}, m.build.step/2+1e-9, "entity %v", e)
		for _, t := range b.all(componentRole) {
			want, wantHas := m.sent(e, t, e == p.entity)
			got, has := t.carrier.get(w, local)
			require.Equal(m, wantHas, has, "entity %v, %s", e, t.name)
			require.Equal(m, t.typ.describe(want, same), t.typ.describe(got, replica.Remote), "entity %v, %s", e, t.name)
		}
		if state := ecs.StoreOf[body](m.world).Get(e); state != nil {
			m.checkBody(state, ecs.StoreOf[body](w).Get(local), b, e == p.entity)
		}
	}
	require.Equal(m, seen, w.Len())
}

// sent returns what a client should hold of one of its components. Only the server's build says what is private.
func (m *match) sent(e ecs.Entity, t declared, owns bool) (value, bool) {
	ours := m.build.find(t.name)
	if ours == nil || ours.owner && !owns {
		return value{}, false
	}
	v, has := ours.carrier.get(m.world, e)
	for _, field := range ours.typ.members {
		if field.owner && !owns {
			v = v.with(field.name, value{})
		}
	}
	return new(model).arrives(v, ours.typ, t.typ), has
}

func (m *match) checkBody(server, client *body, b *build, owns bool) {
	for _, field := range m.build.body.members {
		for _, n := range field.typ.numbers() {
			if !slices.ContainsFunc(b.body.numbers(), func(o *node) bool { return o.slot == n.slot }) {
				continue
			}
			want := roundTo(server.numbers[n.slot], n.step)
			if field.owner && !owns {
				want = 0
			}
			require.InDelta(m, want, client.numbers[n.slot], 1e-9, "Body.%s", field.name)
		}
	}
}
