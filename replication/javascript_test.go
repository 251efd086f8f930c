package replication_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/internal/testgame"
	"github.com/tickwire/tickwire/internal/testsize"
	"github.com/tickwire/tickwire/internal/vectors"
)

const javaScriptClient = "../kit/web/client"

var (
	javaScriptSeeds = flag.Int("js-seeds", testsize.Choose(3, 12), "how many seeds of the property test the JavaScript client decodes")
	javaScriptEvery = flag.Int("js-every", 10, "after how many packets its world is compared")
)

// In the game of this seed, one packet has a patch and then an older full state of the same entity.
const overtakenSeed = 484

// TestJavaScriptClient gives the JavaScript client the packets that reach each client in the games of TestGuarantees.
// It must give the same acknowledgement after each, and hold the same world after every tenth, by default, and the last. Then it is given damaged ones.
func TestJavaScriptClient(t *testing.T) {
	if _, err := exec.LookPath("node"); err != nil {
		t.Skip("node is not on PATH")
	}
	if _, err := os.Stat(javaScriptClient + "/node_modules"); err != nil {
		t.Skip("run npm install in kit/web/client")
	}
	t.Parallel()
	var output strings.Builder
	node := exec.CommandContext(t.Context(), "node", javaScriptClient+"/scripts/test.js", "seeds")
	node.Stdout, node.Stderr = &output, &output
	input, err := node.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, node.Start())

	encoder := json.NewEncoder(input)
	for n := 0; n <= *javaScriptSeeds && err == nil; n++ {
		seed := n
		if n == *javaScriptSeeds {
			seed = overtakenSeed
		}
		for _, s := range recordGame(t, seed) {
			err = cmp.Or(err, encoder.Encode(s)) // the script stops reading once it has failed
		}
	}
	err = cmp.Or(err, input.Close())
	err = cmp.Or(node.Wait(), err)
	t.Log(output.String())
	require.NoError(t, err)
}

// A stream is the state packets that reach one client, and what the Go client makes of them.
type stream struct {
	Name   string          `json:"name"`
	Seed   int             `json:"seed,omitempty"`
	Schema json.RawMessage `json:"schema"`
	Steps  []streamStep    `json:"steps"`
}

type streamStep struct {
	// Resync is set if the client had asked for one before the packet came.
	Resync bool        `json:"resync,omitempty"`
	Packet vectors.Hex `json:"packet"`
	Fails  bool        `json:"fails,omitempty"`
	Ack    vectors.Hex `json:"ack"`
	World  worldDump   `json:"world,omitzero"`
}

func recordGame(t *testing.T, seed int) []*stream {
	g, streams := newGame(t, uint64(seed)), map[*client]*stream{}
	schema, err := json.Marshal(g.schema)
	require.NoError(t, err)
	g.deliver = func(c *client, packet []byte) error {
		if streams[c] == nil {
			streams[c] = &stream{Name: "client " + string(rune('a'+c.id)), Seed: seed, Schema: schema}
		}
		before := c.replica.AppendAck(nil)
		err := c.replica.Apply(packet)
		step := streamStep{Resync: len(before) > 0 && before[0]&1 != 0, Packet: bytes.Clone(packet), Ack: c.replica.AppendAck(nil)}
		if len(streams[c].Steps)%*javaScriptEvery == *javaScriptEvery-1 {
			step.World = dumpWorld(c)
		}
		streams[c].Steps = append(streams[c].Steps, step)
		return err
	}
	g.play()
	for c, s := range streams {
		s.Steps[len(s.Steps)-1].World = dumpWorld(c)
	}
	return slices.SortedFunc(maps.Values(streams), func(a, b *stream) int { return cmp.Compare(a.Name, b.Name) })
}

// A worldDump has a client's entities by the server's names for them.
type worldDump map[string]entityDump

type entityDump struct {
	Parent     vectors.Plain            `json:"parent,omitempty"`
	Prototype  string                   `json:"prototype,omitempty"`
	Owned      bool                     `json:"owned,omitempty"`
	Transform  []float64                `json:"transform,omitempty"`
	Components map[string]vectors.Plain `json:"components,omitempty"`
}

func dumpWorld(c *client) worldDump {
	world := worldDump{}
	for e := range c.world.Entities() {
		d := entityDump{
			Parent: vectors.ID(c.replica.Remote(c.world.Parent(e))), Owned: c.replica.Owns(e),
			Transform: dumpTransform(c.world, e), Components: map[string]vectors.Plain{},
		}
		if prototype := c.world.PrototypeOf(e); prototype != nil {
			d.Prototype = prototype.Name()
		}
		for name, dump := range componentDumpers {
			if fields := dump(c, e); fields != nil {
				d.Components[name] = fields
			}
		}
		id, _ := vectors.ID(c.replica.Remote(e)).(string)
		world[id] = d
	}
	return world
}

func dumpTransform(w *ecs.World, e ecs.Entity) (parts []float64) {
	if t := ecs.StoreOf[ecs.Transform](w).Get(e); t != nil {
		parts = []float64{t.Pos.X, t.Pos.Y, t.Angle}
	}
	if t := ecs.StoreOf[ecs.Transform3](w).Get(e); t != nil {
		parts = []float64{t.Pos.X, t.Pos.Y, t.Pos.Z, t.Rot.X, t.Rot.Y, t.Rot.Z, t.Rot.W}
	}
	for i, part := range parts {
		parts[i] = math.Round(part*1e9) / 1e9 // processors differ in the last bits
	}
	return parts
}

var componentDumpers = map[string]func(*client, ecs.Entity) vectors.Plain{
	"Bag": dumpWhole[testgame.Bag], "Blob": dumpWhole[testgame.Blob], "Diary": dumpWhole[testgame.Diary], "Glowing": dumpWhole[testgame.Glowing],
	"Links": dumpWhole[testgame.Links], "Orders": dumpWhole[testgame.Orders], "Timed": dumpWhole[testgame.Timed], "Whisper": dumpWhole[testgame.Whisper],
	"Grid": dumpWhole[ecs.Grid], "Map": dumpWhole[ecs.Map], "Paused": dumpWhole[ecs.Paused],
	"Body": func(c *client, e ecs.Entity) vectors.Plain {
		body := dumpWhole[testgame.Body](c, e)
		fields, _ := body.(map[string]vectors.Plain)
		delete(fields, "Plans") // it is not sent
		return body
	},
}

func dumpWhole[T any](c *client, e ecs.Entity) vectors.Plain {
	return vectors.PlainOf(ecs.StoreOf[T](c.world).Get(e), c.replica.Remote)
}
