package prototype_test

import (
	"bytes"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/codegen/wire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/ecs/save"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication"
	"github.com/tickwire/tickwire/replication/predict"
	"github.com/tickwire/tickwire/replication/replay"
)

var reloadSeeds = flag.Uint64("seeds", testsize.Choose[uint64](2, 8), "how many seeds TestReloadAgainstModel plays")

type stride struct{ Forward bool }

func registerStride(r *replication.Registry) {
	replication.RegisterInput(r, replication.Input[stride]{
		Name: "stride", Shape: "bool",
		Write: func(s *stride, w *wire.Writer) { w.Bool(s.Forward) },
		Read:  func(s *stride, r *wire.Reader) { s.Forward = r.Bool() },
	})
}

// pace is a shared system whose result depends on reloaded fields.
func pace(w *ecs.World) {
	for player, in := range predict.Inputs[stride](w) {
		if body := ecs.StoreOf[testgame.Body](w).Get(player); body != nil && in.Forward {
			ecs.StoreOf[ecs.Transform](w).Mut(player).Pos.X += float64(1+body.Health) / 256
		}
	}
}

// A reloadGame plays the same moves on a server and on the model.
type reloadGame struct {
	*testing.T
	sim     *simtest.Sim
	w       *ecs.World
	library *prototype.Library
	kept    map[string]*ecs.Prototype // looked up before the first reload

	prototypes map[string]sheet
	entities   map[ecs.Entity]*modelEntity
	things     []ecs.Entity // those that are not players
	saves      []savedThing
	history    map[ecs.Tick]map[ecs.Entity]sheet
}

type savedThing struct {
	data      []byte
	prototype string
	sheet     sheet
	without   []string
}

var (
	reloadNames     = []string{"A", "B", "C"}
	savedComponents = []string{"Body", "Glowing"}
)

func filesOf(prototypes map[string]sheet) fstest.MapFS {
	files := fstest.MapFS{}
	for name, s := range prototypes {
		files[name+".yml"] = &fstest.MapFile{Data: fmt.Appendf(nil,
			"- {id: Base%s, abstract: true, components: %s}\n- {id: %[1]s, parent: Base%[1]s, components: {Transform: }}\n", name, s.yaml())}
	}
	return files
}

func newReloadGame(t *testing.T, seed uint64) *reloadGame {
	server := tickwire.ServerConfig{ResumeWindow: time.Minute, Logger: slog.New(slog.DiscardHandler)}
	sim, err := simtest.New(simtest.Config{Seed: seed, Server: server}, testgame.Register, registerStride)
	require.NoError(t, err)
	g := &reloadGame{
		T: t, sim: sim, w: sim.Server().World(), kept: map[string]*ecs.Prototype{},
		prototypes: map[string]sheet{}, entities: map[ecs.Entity]*modelEntity{}, history: map[ecs.Tick]map[ecs.Entity]sheet{},
	}
	require.NoError(t, ecs.Register[testgame.Body](g.w, "Body", ecs.TypeOptions{Save: true}))
	require.NoError(t, ecs.Register[testgame.Glowing](g.w, "Glowing", ecs.TypeOptions{Save: true}))
	require.NoError(t, g.w.AddSystem(ecs.System{Name: "pace", Run: pace}))
	for _, name := range reloadNames {
		g.prototypes[name] = sheet{"Body": {"Health": 1}, "Bag": {"Items": 2}}
	}
	g.library, err = prototype.Load(g.w, filesOf(g.prototypes))
	require.NoError(t, err)
	for p := range g.library.All() {
		g.kept[p.Name()] = p
	}
	sim.Server().OnJoin(func(s *tickwire.Session) {
		player := g.w.SpawnFrom(g.kept["A"])
		g.entities[player] = &modelEntity{"A", g.prototypes["A"].clone(), map[string]bool{}}
		s.Attach(player)
	})
	return g
}

func (g *reloadGame) join() *simtest.Client {
	c, err := g.sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 120 * time.Millisecond, Jitter: 30 * time.Millisecond, Loss: 15}})
	require.NoError(g, err)
	require.NoError(g, c.World().AddSystem(ecs.System{Name: "pace", Run: pace}))
	require.NoError(g, predict.SetInput(c.World(), stride{Forward: true}))
	return c
}

func (g *reloadGame) anyName() string { return reloadNames[g.sim.Rand().IntN(len(reloadNames))] }

func (g *reloadGame) add(e ecs.Entity, name string, s sheet) {
	g.entities[e], g.things = &modelEntity{name, s, map[string]bool{}}, append(g.things, e)
}

func (g *reloadGame) spawn() {
	name := g.anyName()
	g.add(g.w.SpawnFrom(g.kept[name]), name, g.prototypes[name].clone())
}

func (g *reloadGame) spawnFromMap() {
	name := g.anyName()
	s := g.prototypes[name].clone()
	s.scribble(g.sim.Rand())
	without := slices.DeleteFunc(slices.Clone(sheetComponents), func(c string) bool { return s[c] != nil })
	text := fmt.Sprintf("entities: [{uid: 1, proto: %s, pos: [1, 2], without: [%s], components: %s}]", name, strings.Join(without, ", "), s.yaml())
	m, err := prototype.ReadMap("map.yml", strings.NewReader(text))
	require.NoError(g, err)
	spawned, err := m.Spawn(g.w, g.library.Lookup)
	require.NoError(g, err)
	g.add(spawned[1], name, s)
}

func (g *reloadGame) save(e ecs.Entity) {
	data, err := save.Subtree(g.w, e)
	require.NoError(g, err)
	m := g.entities[e]
	without := slices.DeleteFunc(slices.Clone(savedComponents), func(c string) bool { return m.sheet[c] != nil || g.prototypes[m.prototype][c] == nil })
	g.saves = append(g.saves, savedThing{data, m.prototype, m.sheet.clone(), without})
}

// load expects what was saved, over the prototype as it is now.
func (g *reloadGame) load(saved savedThing) {
	loaded, err := save.Load(g.w, saved.data, save.Options{Prototypes: g.library.Lookup, Strict: true})
	require.NoError(g, err)
	s := g.prototypes[saved.prototype].clone()
	for _, c := range savedComponents {
		if saved.sheet[c] != nil {
			s[c] = maps.Clone(saved.sheet[c])
		} else if slices.Contains(saved.without, c) {
			delete(s, c)
		}
	}
	g.add(loaded.Roots[0], saved.prototype, s)
}

func (g *reloadGame) reload(bad bool) {
	next := map[string]sheet{}
	for _, name := range reloadNames {
		next[name] = g.prototypes[name].clone()
		for range g.sim.Rand().IntN(4) {
			next[name].scribble(g.sim.Rand())
		}
	}
	files := filesOf(next)
	if bad {
		files["last.yml"] = &fstest.MapFile{Data: []byte("- {id: Z, components: {Body: {helth: 3}}}")}
		_, err := g.library.Reload(g.w, files)
		require.ErrorContains(g, err, "last.yml:1")
		return
	}
	reloaded, err := g.library.Reload(g.w, files)
	require.NoError(g, err)
	changed := 0
	for _, m := range g.entities {
		before := m.sheet.yaml()
		m.reload(g.prototypes[m.prototype], next[m.prototype])
		if m.sheet.yaml() != before {
			changed++
		}
	}
	require.Equal(g, changed, reloaded.Entities)
	g.prototypes = next
}

func (g *reloadGame) move() {
	random := g.sim.Rand()
	at := random.IntN(len(g.things))
	switch e, choice := g.things[at], random.IntN(16); {
	case choice < 4:
		g.reload(choice == 0)
	case choice < 9:
		g.entities[e].sheet.scribble(random)
		g.entities[e].sheet.writeTo(g.w, e)
	case choice == 9:
		g.spawn()
	case choice == 10:
		g.spawnFromMap()
	case choice == 11:
		g.save(e)
	case choice == 12 && len(g.saves) > 0:
		g.load(g.saves[random.IntN(len(g.saves))])
	case choice == 13: // out of everyone's view, or back into it
		place := ecs.StoreOf[ecs.Transform](g.w).Mut(e)
		place.Pos.Y = 1000 - place.Pos.Y
	case choice == 14 && len(g.things) > 5:
		g.w.Delete(e)
		delete(g.entities, e)
		g.things = slices.Delete(g.things, at, at+1)
	}
}

// play makes a move on some of the ticks, and holds the server to the model after each.
func (g *reloadGame) play(ticks int) {
	for range ticks {
		if g.sim.Rand().IntN(3) > 0 {
			g.move()
		}
		tick := g.w.Tick()
		require.NoError(g, g.sim.Step())
		g.history[tick] = map[ecs.Entity]sheet{}
		for e, m := range g.entities {
			if got := sheetOf(g.w, e); !maps.EqualFunc(m.sheet, got, maps.Equal) {
				require.Equal(g, m.sheet, got, "entity %v at tick %d", e, tick)
			}
			g.history[tick][e] = m.sheet.public()
		}
	}
}

func (g *reloadGame) checkRecording(file []byte) {
	player, err := replay.Open(bytes.NewReader(file), testgame.Register, registerStride)
	require.NoError(g, err)
	last := slices.Max(slices.Collect(maps.Keys(g.history)))
	check := func() {
		got := map[ecs.Entity]sheet{}
		for e := range player.World().Entities() {
			got[player.Replica().Remote(e)] = sheetOf(player.World(), e)
		}
		require.Equal(g, g.history[player.Tick()], got, "tick %d", player.Tick())
	}
	for player.Tick() < last {
		require.NoError(g, player.Step())
		check()
	}
	for _, tick := range []ecs.Tick{last / 3, last - 1} {
		require.NoError(g, player.Seek(tick))
		check()
	}
}

func TestReloadAgainstModel(t *testing.T) {
	for seed := range *reloadSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newReloadGame(t, seed)
			var file bytes.Buffer
			recording, err := g.sim.Server().Record(&file)
			require.NoError(t, err)
			for range 10 {
				g.spawn()
			}
			steady, away := g.join(), g.join()
			g.play(120)
			// The model follows every tick, so a slow handshake is played through as well.
			for away.Session() == nil || steady.Session() == nil {
				require.Less(t, g.w.Tick(), ecs.Tick(1000), "a client has not joined")
				g.play(1)
			}
			away.Block(simtest.BothWays)
			g.play(120)
			require.True(t, away.Session().Away())
			g.join()
			away.Block(0)
			g.play(120)
			require.NoError(t, recording.Close(t.Context()))

			require.NotZero(t, predict.StatsOf(steady.World()).PredictedTicks)
			for _, c := range g.sim.Clients() {
				predict.ClearInputs(c.World())
			}
			require.NoError(t, g.sim.Converge())
			g.checkRecording(file.Bytes())
		})
	}
}
