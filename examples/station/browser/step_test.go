package browser_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/ecs/prototype"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/netchan/socket"
	"github.com/tickwire/tickwire/replication/predict"
)

var (
	seeds     = flag.Uint64("seeds", 3, "how many walks of a bot the page's step function is compared on")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first walk")
)

const (
	ticksPerWalk = 1500
	walksPerRun  = 10 // of node, which takes longer to warm up than to follow a walk
)

// A state is an entity as testdata/steps.js takes and returns it.
type state struct {
	ID, Parent  string
	X, Y, Angle float64
	Components  struct {
		Grid     *ecs.Grid       `json:",omitempty"`
		Player   *game.Player    `json:",omitempty"`
		Door     *game.Door      `json:",omitempty"`
		Item     *game.Item      `json:",omitempty"`
		Crate    *game.Crate     `json:",omitempty"`
		Shuttle  *game.Shuttle   `json:",omitempty"`
		Collider *tiles.Collider `json:",omitempty"`
	}
}

// A tick is what the server's shared systems were given, and what they made of it.
type tick struct {
	before, after []state
	Changes       changes // to before, since the previous tick
	Walls         []tiles.Cell
	Player        string
	Input         game.Input
	Commands      map[string][]map[string]string
}

// changes holds the states that differ in a list, by their index. Little moves in one tick, so this keeps the JSON small.
type changes map[int]state

func changesBetween(old, now []state) changes {
	found := changes{}
	for i := range now {
		if i >= len(old) || !reflect.DeepEqual(&old[i], &now[i]) {
			found[i] = now[i]
		}
	}
	return found
}

func copyOf[T any](w *ecs.World, e ecs.Entity) *T {
	if c := ecs.StoreOf[T](w).Get(e); c != nil {
		return new(*c)
	}
	return nil
}

func statesOf(w *ecs.World) (states []state) {
	for e, at := range ecs.StoreOf[ecs.Transform](w).All() {
		s := state{X: at.Pos.X, Y: at.Pos.Y, Angle: at.Angle}
		c := &s.Components
		c.Grid, c.Player, c.Door, c.Item = copyOf[ecs.Grid](w, e), copyOf[game.Player](w, e), copyOf[game.Door](w, e), copyOf[game.Item](w, e)
		c.Crate, c.Shuttle, c.Collider = copyOf[game.Crate](w, e), copyOf[game.Shuttle](w, e), copyOf[tiles.Collider](w, e)
		if *c != (state{}).Components {
			s.ID, s.Parent = e.String(), w.Parent(e).String()
			states = append(states, s)
		}
	}
	return states
}

// crampedMap has everything close together, on both sides of zero. The shuttle flies over its walls.
func crampedMap() *prototype.Map {
	names := map[rune]string{'#': "Wall", '+': "Airlock", 'X': "BoltedDoor", '*': "Item", '@': "SpawnPoint", 'H': "CargoCrate", 'S': "Shuttle"}
	m := &prototype.Map{Rows: []prototype.Row{{UID: 1}, {UID: 2, Parent: 1}}}
	for y, line := range []string{
		"#################",
		"#               #",
		"# ##+####+###   #",
		"# #   H  *  #   #",
		"# + H  #  H +   #",
		"# #  * @ HH #   #",
		"# X H   S   +   #",
		"# #   H  #  #   #",
		"# ###+###+###   #",
		"#               #",
		"#################",
	} {
		for x, glyph := range line {
			if name, ok := names[glyph]; ok {
				pos := ecs.Vec2{X: float64(x) - 7.5, Y: float64(y) - 4.5}
				m.Rows = append(m.Rows, prototype.Row{UID: prototype.UID(len(m.Rows) + 1), Proto: name, Parent: 2, Pos: pos})
			}
		}
	}
	return m
}

// meddle returns a client's system that uses doors and items at random. The bot alone never asks for what is refused.
func meddle(t *testing.T, random *rand.Rand) ecs.System {
	return ecs.System{Name: "meddle", Side: ecs.ClientSide, Before: []string{"loiter"}, Run: func(w *ecs.World) {
		var targets []ecs.Entity
		for e := range ecs.StoreOf[game.Door](w).All() {
			targets = append(targets, e)
		}
		for e := range ecs.StoreOf[game.Item](w).All() {
			targets = append(targets, e)
		}
		if len(targets) > 0 && random.IntN(4) == 0 {
			require.NoError(t, predict.Issue(w, game.Use{Target: targets[random.IntN(len(targets))]}))
		}
	}}
}

// recordWalk has a bot play on a server, and returns each of the server's ticks.
func recordWalk(t *testing.T, seed uint64) (ticks []tick) {
	var network socket.Network
	listen := func() socket.Socket {
		sock, err := network.Listen(netip.AddrPort{})
		require.NoError(t, err)
		return sock
	}
	server, err := tickwire.NewServer(tickwire.ServerConfig{Socket: listen(), ViewRange: game.ViewRange}, game.Register)
	require.NoError(t, err)
	defer func() { require.NoError(t, server.Close("")) }()
	station, err := game.New(server.World(), seed)
	require.NoError(t, err)
	require.NoError(t, station.LoadMap(crampedMap()))
	station.WelcomeGuests(server)

	var previous, now tick
	require.NoError(t, server.World().AddSystem(ecs.System{Name: "before", Before: []string{"fly"}, Run: func(w *ecs.World) {
		now = tick{before: statesOf(w), Walls: []tiles.Cell{}, Commands: map[string][]map[string]string{}}
		for player, in := range predict.Inputs[game.Input](w) {
			now.Player, now.Input = player.String(), *in
			grid, pos := game.Ground(w, player)
			for i := range 49 {
				if near := pos.Add(ecs.Vec2{X: float64(i%7 - 3), Y: float64(i/7 - 3)}); game.IsWall(w, grid, near) {
					now.Walls = append(now.Walls, tiles.CellAt(near))
				}
			}
		}
		for _, use := range predict.Commands[game.Use](w) {
			now.Commands["Use"] = append(now.Commands["Use"], map[string]string{"Target": use.Target.String()})
		}
		for _, drop := range predict.Commands[game.Drop](w) {
			now.Commands["Drop"] = append(now.Commands["Drop"], map[string]string{"Item": drop.Item.String()})
		}
	}}))
	require.NoError(t, server.World().AddSystem(ecs.System{Name: "after", After: []string{"walk"}, Before: []string{"doors"}, Run: func(w *ecs.World) {
		if now.after = statesOf(w); now.Player != "" {
			now.Changes = changesBetween(previous.before, now.before)
			previous, ticks = now, append(ticks, now)
		}
	}}))

	client, err := tickwire.NewClient(tickwire.ClientConfig{Addr: server.Addr().String(), Socket: listen()}, game.Register)
	require.NoError(t, err)
	require.NoError(t, game.Loiter(client, rand.New(rand.NewPCG(seed, 0))))
	require.NoError(t, client.World().AddSystem(meddle(t, rand.New(rand.NewPCG(seed, 1)))))
	for i := range ticksPerWalk {
		at := time.Unix(1e9, 0).Add(time.Duration(i) * time.Second / game.TickRate)
		require.NoError(t, client.Tick(at))
		require.NoError(t, server.Tick(at))
	}
	return ticks
}

// pageForNode returns a script that runs the page's step function, in a folder with the modules that a browser would be served.
func pageForNode(t *testing.T) string {
	dir, page := t.TempDir(), newPage(t)
	script, err := os.ReadFile(filepath.Join("testdata", "steps.js"))
	require.NoError(t, err)
	files := map[string]string{"steps.js": string(script), "package.json": `{"type": "module"}`}
	for _, name := range []string{"step.js", "rules.js", "collision.js", "vectors.js", "tickwire.js"} {
		files[name] = get(page, "http://localhost/"+name).Body.String()
	}
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return filepath.Join(dir, "steps.js")
}

// deedOf names the change to an entity, if it is one that the walks must include.
func deedOf(before, after state) string {
	switch c := before.Components; {
	case c.Crate != nil && (before.X != after.X || before.Y != after.Y):
		return "push"
	case c.Door != nil && *c.Door != *after.Components.Door:
		return "open"
	case c.Item != nil && before.Parent != after.Parent:
		return "pick up or drop"
	case c.Player != nil && before.Parent != after.Parent:
		return "board or alight"
	}
	return ""
}

// stepInNode returns what the page's step function changes in each tick of each walk.
func stepInNode(t *testing.T, script string, walks [][]tick) (results [][]changes) {
	input, err := json.Marshal(walks)
	require.NoError(t, err)
	node := exec.CommandContext(t.Context(), "node", script)
	node.Stdin, node.Stderr = bytes.NewReader(input), t.Output()
	output, err := node.Output()
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(output, &results))
	require.Len(t, results, len(walks))
	return results
}

// compareWalk checks the page's results against the server's, and counts the deeds.
func compareWalk(t *testing.T, seed uint64, ticks []tick, results []changes, deeds map[string]int) {
	require.Len(t, results, len(ticks))
	for i, tick := range ticks {
		for j, want := range tick.after {
			got, edited := results[i][j]
			if !edited {
				got = tick.before[j]
			}
			if max(got.X-want.X, want.X-got.X, got.Y-want.Y, want.Y-got.Y, got.Angle-want.Angle, want.Angle-got.Angle) < 1e-9 {
				got.X, got.Y, got.Angle = want.X, want.Y, want.Angle
			}
			if !assert.ObjectsAreEqual(want, got) {
				require.Equal(t, want, got, fmt.Sprintf("seed %d, tick %d, from %+v with %+v", seed, i, tick.before[j], tick.Input))
			}
			deeds[deedOf(tick.before[j], want)]++
		}
	}
}

func TestThePagesStepGetsTheServersResult(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("there is no node on PATH")
	}
	script, deeds := pageForNode(t), map[string]int{}
	for first, end := *firstSeed, *firstSeed+*seeds; first < end; first += walksPerRun {
		var walks [][]tick
		for seed := first; seed < min(first+walksPerRun, end); seed++ {
			walks = append(walks, recordWalk(t, seed))
		}
		for i, results := range stepInNode(t, script, walks) {
			compareWalk(t, first+uint64(i), walks[i], results, deeds)
		}
	}
	t.Log(deeds)
	for _, deed := range []string{"push", "open", "pick up or drop", "board or alight"} {
		assert.Positive(t, deeds[deed], deed)
	}
}
