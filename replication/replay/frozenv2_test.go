package replay_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/tickwire/tickwire/codegen/testdata/v1"
	v2 "github.com/tickwire/tickwire/codegen/testdata/v2"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/replication/replay"
)

// The samples of version 2 hold only frozen types. The server had those of both v1 and v2, and the client only v2's.
const (
	serverSampleV2 = "testdata/v2.replay"
	clientSampleV2 = "testdata/v2-client.replay"
)

func openV2(t testing.TB, file []byte) *replay.Player {
	p, err := replay.Open(bytes.NewReader(file), v1.Register, v2.Register)
	require.NoError(t, err)
	return p
}

// rounded drops the last bits of some numbers, in which processors may differ.
func rounded(numbers ...float64) []float64 {
	for i, x := range numbers {
		numbers[i] = float64(int64(math.Round(x*1e6))) / 1e6 // an integer has no -0
	}
	return numbers
}

func roundedPose(at ecs.Transform3) []float64 {
	return rounded(at.Pos.X, at.Pos.Y, at.Pos.Z, at.Rot.X, at.Rot.Y, at.Rot.Z, at.Rot.W)
}

// nameOf spells an entity's handle without the help of its String method, which a release may reword.
func nameOf(e ecs.Entity) string { return fmt.Sprintf("%dv%d", e.Index(), e.Generation()) }

// fieldsOf describes all that the samples hold of an entity, apart from its place and its owner-only data.
// It names each field, so that a field that a release adds to one of its own structs changes nothing.
func fieldsOf(w *ecs.World, e ecs.Entity, remote func(ecs.Entity) ecs.Entity) string {
	var line strings.Builder
	if kind := w.PrototypeOf(e); kind != nil {
		fmt.Fprintf(&line, " from %q", kind.Name())
	}
	if s := ecs.StoreOf[v2.Sign](w).Get(e); s != nil {
		text := fmt.Sprintf("%q", s.Text)
		if len(text) > 40 {
			text = fmt.Sprintf("(%d bytes, %.6x)", len(s.Text), sha256.Sum256([]byte(s.Text)))
		}
		fmt.Fprintf(&line, " Sign{%s %d %s %q}", text, s.Count, nameOf(remote(s.Target)), s.Host.AsSlice())
	}
	if d := ecs.StoreOf[v2.Drone](w).Get(e); d != nil {
		fmt.Fprint(&line, " Drone", roundedPose(ecs.Transform3{Pos: d.Velocity, Rot: d.Facing}), roundedPose(d.Arm), d.Dish)
	}
	if g := ecs.StoreOf[v2.Gun](w).Get(e); g != nil {
		fmt.Fprintf(&line, " Gun{%d}", g.ReadyAt)
	}
	if c := ecs.StoreOf[v2.Terrain](w).Get(e); c != nil {
		fmt.Fprintf(&line, " Terrain{%s %d %d %x %v}", c.Layer, c.Corner.X, c.Corner.Y, c.Filled, c.Tiles)
	}
	if c := ecs.StoreOf[v1.Crate](w).Get(e); c != nil {
		fmt.Fprintf(&line, " Crate{%q %v}", c.Values.String, c.Level)
	}
	line.WriteString(either(ecs.StoreOf[v2.Beacon](w).Has(e), " Beacon", ""))
	line.WriteString(either(ecs.StoreOf[ecs.Map](w).Has(e), " Map", ""))
	line.WriteString(either(ecs.StoreOf[ecs.Grid](w).Has(e), " Grid", ""))
	line.WriteString(either(ecs.StoreOf[ecs.Paused](w).Has(e), " Paused", ""))
	return line.String()
}

// describeV2 returns a line for each entity, in the server's names.
func describeV2(p *replay.Player) string {
	w, replica := p.World(), p.Replica()
	var lines []string
	for e := range w.Entities() {
		line := fmt.Sprintf("  %s in %s version %d", nameOf(replica.Remote(e)), nameOf(replica.Remote(w.Parent(e))), replica.Version(e))
		if at := ecs.StoreOf[ecs.Transform](w).Get(e); at != nil {
			line += fmt.Sprint(" at ", rounded(at.Pos.X, at.Pos.Y, at.Angle))
		}
		if at := ecs.StoreOf[ecs.Transform3](w).Get(e); at != nil {
			line += fmt.Sprint(" at ", roundedPose(*at))
		}
		line += fieldsOf(w, e, replica.Remote) + either(w.IsPaused(e), " still", "")
		line += either(replica.Owns(e), " owned", "") + either(e == p.Entity(), " attached", "")
		if s := ecs.StoreOf[v2.Sign](w).Get(e); s != nil && s.Pin != 0 {
			line += fmt.Sprint(" pin ", s.Pin)
		}
		lines = append(lines, line+"\n")
	}
	slices.Sort(lines)
	return strings.Join(lines, "")
}

// transcript plays a file. It returns the header, each event, a digest of the world at each tick, and the last world in
// full. It also returns each tick's world.
func transcript(t testing.TB, file []byte) (string, map[ecs.Tick]string) {
	p, worlds := openV2(t, file), map[ecs.Tick]string{}
	var text strings.Builder
	info := p.Info()
	fmt.Fprintf(&text, "version %d, game %q, map %q, started %d, ticks %d to %d at %d a second, %d checkpoints, complete %v\n",
		info.Version, info.Game, info.Map, info.Started.UnixMilli(), info.First, info.Last, info.TickRate, info.Checkpoints, info.Complete)
	events.Receive(p.Bus(), func(_ events.SessionID, n *v2.News) {
		fmt.Fprintf(&text, "news %q about %s\n", n.Text, nameOf(p.Replica().Remote(n.About)))
	})
	events.Receive(p.Bus(), func(_ events.SessionID, s *v2.Survey) { fmt.Fprintln(&text, "survey", roundedPose(s.Space.Place)) })
	events.Receive(p.Bus(), func(_ events.SessionID, parcel *v1.Parcel) { fmt.Fprintln(&text, "parcel", parcel.Values.Int) })
	for p.Tick() < info.Last {
		require.NoError(t, p.Step())
		worlds[p.Tick()] = describeV2(p)
		fmt.Fprintf(&text, "%d: %d %.4x\n", p.Tick(), p.World().Len(), sha256.Sum256([]byte(worlds[p.Tick()])))
	}
	return text.String() + worlds[info.Last], worlds
}

// If this fails, so would users' files. Keep the old rules for them, and do not freeze a released sample again.
func TestTheSamplesOfVersion2StillPlayAndSeek(t *testing.T) {
	if frozen.Wanted(serverSampleV2) {
		writeSamplesV2(t)
	}
	for _, path := range []string{serverSampleV2, clientSampleV2} {
		file := readFile(t, path)
		text, worlds := transcript(t, file)
		require.Equal(t, frozen.Text(t, path+".txt"), text, path)

		// Going backwards makes each seek load a checkpoint, and playing on shows that it held all that later packets need.
		p := openV2(t, file)
		require.Greater(t, p.Info().Checkpoints, 1, path)
		for _, b := range slices.Backward(blocksOf(t, file)) {
			require.NoError(t, p.Seek(b.Last))
			require.Equal(t, worlds[b.Last], describeV2(p), "%s at tick %d", path, b.Last)
		}
	}
}

func TestTheSamplesOfVersion2HoldEveryKindOfRecord(t *testing.T) {
	server, client := readFile(t, serverSampleV2), readFile(t, clientSampleV2)
	assert.Empty(t, missingKinds(t, server, client))
	counts := censusOf(t, server, client)
	for _, kind := range kindsOfVersion2() {
		t.Logf("%5d %s", counts[kind], kind)
	}
	assert.Contains(t, openV2(t, client).Info().Types, `"name":"Crate"`, "the client's file has the types that only its server had")
}
