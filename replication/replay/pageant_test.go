package replay_test

import (
	"fmt"
	"math"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	v1 "github.com/tickwire/tickwire/codegen/testdata/v1"
	v2 "github.com/tickwire/tickwire/codegen/testdata/v2"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/events"
	"github.com/tickwire/tickwire/internal/frozen"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/kit/tiles"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/pvs"
	"github.com/tickwire/tickwire/replication"
)

// A pageant is a scripted game that makes a server write every kind of record. The samples of version 2 are its recordings.
type pageant struct {
	*simtest.Sim
	t      *testing.T
	w      *ecs.World
	client *simtest.Client
	signs  *ecs.Store[v2.Sign]
	// tick counts from the start of the script, and cues holds what happens before each tick.
	tick int
	cues map[int][]func()
	// truth holds the server's entities after each of its ticks.
	truth map[ecs.Tick]map[ecs.Entity]trueState
}

type trueState struct {
	parent ecs.Entity
	place  ecs.Transform3
	fields string
}

const (
	pageantTicks = 320
	positionStep = 1.0 / 64
	// firstCheckpoint is the script's tick at which the client's recording makes one.
	firstCheckpoint = 101
)

var pageantLink = link.Conditions{Lag: 200 * time.Millisecond}

func (p *pageant) at(tick int, cue func()) { p.cues[tick] = append(p.cues[tick], cue) }

func (p *pageant) during(first, last int, cue func()) {
	for tick := first; tick <= last; tick++ {
		p.at(tick, cue)
	}
}

func (p *pageant) spawn2(x, y float64) ecs.Entity {
	e := p.w.Spawn()
	p.place2(e, x, y, 0)
	return e
}

func (p *pageant) place2(e ecs.Entity, x, y, angle float64) {
	ecs.StoreOf[ecs.Transform](p.w).Set(e, ecs.Transform{Pos: ecs.Vec2{X: x, Y: y}, Angle: angle})
}

func (p *pageant) place3(e ecs.Entity, pos ecs.Vec3, angle float64) {
	ecs.StoreOf[ecs.Transform3](p.w).Set(e, ecs.Transform3{Pos: pos, Rot: ecs.AxisAngle(ecs.Vec3{X: 1, Y: 2, Z: 3}, angle)})
}

func (p *pageant) own(e ecs.Entity) {
	p.signs.Set(e, v2.Sign{Pin: 1234})
	p.client.Session().View().Own(e, true)
}

func (p *pageant) adopt(child, parent ecs.Entity) { require.NoError(p.t, p.w.SetParent(child, parent)) }

// cut loses everything between the server and the client for some ticks.
func (p *pageant) cut(first, last int) {
	p.at(first, func() {
		require.NoError(p.t, p.client.Link.Set(link.Conditions{Lag: pageantLink.Lag, Partition: true}))
	})
	p.at(last+1, func() { require.NoError(p.t, p.client.Link.Set(pageantLink)) })
}

// longText compresses well, and shares nothing with the text of another letter.
func longText(letter rune, size int) string { return strings.Repeat(string(letter), size) }

// addMovers adds an entity for each speed and each rate of turn, in 2D and in 3D.
func (p *pageant) addMovers() {
	move := func(steps, turn float64, spatial bool, first, last int) ecs.Entity {
		e := p.w.Spawn()
		place := func() {
			n := float64(max(p.tick-first, 0))
			far := math.Abs(math.Mod(n*steps*positionStep+10, 40)-20) - 10 // it goes back and forth, to stay in view
			if spatial {
				p.place3(e, ecs.Vec3{X: far, Y: -far / 2, Z: far / 3}, n*turn)
			} else {
				p.place2(e, far, -far/2, n*turn)
			}
		}
		place()
		p.during(first, last, place)
		return e
	}
	for _, turn := range []float64{0, 0.01, 1} {
		for _, steps := range []float64{1, 9, 30, 110} {
			move(steps, turn, true, 30, 50)
			move(steps, turn, false, 30, 50)
		}
		ecs.StoreOf[pvs.Visibility](p.w).Set(move(2, turn, false, 30, 130), pvs.Visibility{Interval: 20})
	}
	// An entity that moves seldom has short moves, whose ages depend on how long it has been near.
	for _, pause := range []int{6, 7, 8, 9, 12} {
		for _, steps := range []float64{1, 20} {
			e := p.spawn2(0, 0)
			for n := 1; n <= 12; n++ {
				p.at(n*pause, func() { p.place2(e, float64(n)*steps*positionStep, -float64(n)*positionStep, 0) })
			}
		}
	}
	move(0.3, 0, false, 5, 120)
	p.own(move(9, 0.01, false, 200, 230))
	p.own(move(9, 0.01, true, 200, 230))
}

// addChanges patches, edits and reparents an entity that is public, and one that the client owns.
func (p *pageant) addChanges(grid ecs.Entity) {
	for _, owned := range []bool{false, true} {
		e := p.spawn2(1, 1)
		p.signs.Set(e, v2.Sign{})
		if owned {
			p.own(e)
		}
		p.signs.Mut(e).Text = longText('a', 300)
		for i, change := range []func(){
			func() { p.signs.Mut(e).Host = netip.MustParseAddr("192.0.2.1") },
			func() { p.signs.Mut(e).Text += "é"; p.signs.Mut(e).Pin++ },
			func() { p.place2(e, 2, 3, 1) },
			func() { p.adopt(e, grid); p.signs.Mut(e).Text += " moved" },
			func() { p.place3(e, ecs.Vec3{Z: 1}, 1) },
			func() { p.place3(e, ecs.Vec3{Z: 2}, 1) },
			func() { p.place3(e, ecs.Vec3{Z: 3}, 2) },
			func() { ecs.StoreOf[ecs.Transform3](p.w).Remove(e) },
			func() { ecs.StoreOf[v2.Gun](p.w).Set(e, v2.Gun{ReadyAt: 500}); p.signs.Mut(e).Target = grid },
			func() { ecs.StoreOf[v2.Gun](p.w).Remove(e) },
		} {
			p.at(20+15*i, func() { change(); p.signs.Mut(e).Count++ })
		}
	}
	mural := ecs.NewPrototype("mural")
	ecs.Provide(mural, v2.Sign{Text: longText('f', 2000)})
	p.at(15, func() { p.w.SpawnFrom(mural) })
	large := p.spawn2(2, 2)
	p.at(10, func() { p.signs.Set(large, v2.Sign{Text: longText('b', 3000)}) })
	p.at(60, func() { p.signs.Mut(large).Text = longText('c', 3000); p.adopt(large, grid) })
}

// addScenery fills a distant place with entities at rest, and has the player visit it three times.
func (p *pageant) addScenery(player ecs.Entity) {
	wall := ecs.NewPrototype("wall")
	ecs.Provide(wall, v2.Sign{Text: "Keep out", Count: 7})
	ecs.Provide(wall, v2.Beacon{})
	p.w.Delete(p.w.Spawn()) // so that a member has a second generation
	var walls []ecs.Entity
	p.at(2, func() {
		for i := range 20 {
			e, x, y, angle := p.w.SpawnFrom(wall), 1001+float64(i%10%4), 1+float64(i%10/4), 0.0
			if i%10 == 9 {
				x, angle = x+3*positionStep, 1
				p.signs.Mut(e).Count = i
			}
			if i < 10 {
				p.place2(e, x, y, angle)
			} else {
				p.place3(e, ecs.Vec3{X: x + 8, Y: y, Z: float64(i % 2)}, angle)
			}
			walls = append(walls, e)
		}
	})
	for _, tick := range []int{170, 235, 265} {
		p.at(tick, func() { p.place2(player, 1000, 0, 0) })
		p.during(tick+8, tick+22, func() { p.place2(player, 1000-4*float64(p.tick-tick-8), 0, 0) })
		p.at(tick+23, func() { p.place2(player, 0, 0, 0) })
	}
	p.at(260, func() { p.w.Delete(walls[3]) })
}

// addLooseEnds leaves the client, at a given tick, with all that a snapshot holds only for a moment: a parent that has been
// deleted and one that has left, each waiting for its child; a state whose parent has gone; and part of a large record.
func (p *pageant) addLooseEnds(tick int) {
	deleted, left, foster := p.spawn2(3, 3), p.spawn2(4, 4), p.spawn2(5, 5)
	for _, parent := range []ecs.Entity{deleted, left} {
		child := p.spawn2(0, 0)
		p.adopt(child, parent)
		p.at(tick-5, func() { p.adopt(child, ecs.Entity{}) })
	}
	p.cut(tick-5, tick-5)
	p.at(tick-4, func() { p.w.Delete(deleted); p.place2(left, -1000, 0, 0) })

	var orphan ecs.Entity
	p.at(tick-8, func() {
		orphan = p.spawn2(0, 1)
		p.adopt(orphan, foster)
		p.signs.Set(orphan, v2.Sign{Text: longText('d', 6000)})
	})
	p.cut(tick-8, tick-8)
	p.at(tick-7, func() { p.adopt(orphan, ecs.Entity{}); p.w.Delete(foster) })
	p.at(tick, func() { p.signs.Set(p.spawn2(6, 6), v2.Sign{Text: longText('e', 30_000)}) })
}

// addTheRest adds tiles, a pause, events, a resync, and hidden entities that widen the indices. It returns a grid.
func (p *pageant) addTheRest() ecs.Entity {
	grid, drone, board := p.spawn2(0.5, 0.5), p.spawn2(0, 2), p.w.Spawn()
	ecs.StoreOf[ecs.Grid](p.w).Set(grid, ecs.Grid{})
	ecs.StoreOf[ecs.Map](p.w).Set(p.w.Spawn(), ecs.Map{})
	ecs.StoreOf[v1.Crate](p.w).Set(board, v1.Crate{Values: v1.Values{String: "unknown"}, Level: 2})
	turn := ecs.Quat{Z: 0.6, W: 0.8}
	ecs.StoreOf[v2.Drone](p.w).Set(drone, v2.Drone{
		Velocity: ecs.Vec3{X: 1, Y: 2, Z: 3}, Facing: turn, Dish: v2.Heading(turn),
		Arm: ecs.Transform3{Pos: ecs.Vec3{Z: 0.5}, Rot: ecs.Quat{X: 0.5, Y: 0.5, Z: 0.5, W: 0.5}},
	})
	p.adopt(drone, grid)
	p.at(70, func() { ecs.StoreOf[ecs.Paused](p.w).Set(grid, ecs.Paused{}) })
	p.at(110, func() { ecs.StoreOf[ecs.Paused](p.w).Remove(grid) })
	p.at(310, func() { ecs.StoreOf[ecs.Paused](p.w).Set(grid, ecs.Paused{}) })
	for tick := 15; tick < pageantTicks; tick += 25 {
		p.at(tick, func() {
			bus, floor := p.Server().Bus(), tiles.Of[v2.Terrain](p.w).Layer(grid, "floor")
			require.NoError(p.t, floor.Set(tiles.Cell{X: tick%10 - 4, Y: tick / 50}, v2.Tile{Kind: 1, Variant: uint8(tick)}))
			require.NoError(p.t, events.Send(bus, events.Everyone(), v2.News{Text: fmt.Sprint("№ ", tick), About: drone}))
			require.NoError(p.t, events.Send(bus, events.Everyone(), v1.Parcel{Values: v1.Values{Int: tick}}))
			place := ecs.Transform3{Pos: ecs.Vec3{Z: float64(tick)}, Rot: turn}
			require.NoError(p.t, events.Send(bus, events.Everyone(), v2.Survey{Space: v2.Space{Place: place}}))
		})
	}
	p.at(295, func() { p.client.Replica().Resync() })
	for tick, crowd := range map[int]int{160: 1 << 8, 305: 1 << 16} {
		p.at(tick, func() {
			for range crowd {
				ecs.StoreOf[pvs.Visibility](p.w).Set(p.w.Spawn(), pvs.Visibility{ServerOnly: true})
			}
			last := p.spawn2(0, 0)
			p.during(tick+1, tick+10, func() { p.place2(last, float64(p.tick-tick)/8, 0, 0) })
		})
	}
	return grid
}

func stateOf(w *ecs.World, e ecs.Entity, remote func(ecs.Entity) ecs.Entity) trueState {
	state := trueState{parent: remote(w.Parent(e)), fields: fieldsOf(w, e, remote), place: ecs.Transform3{Rot: ecs.Quat{W: 1}}}
	if at := ecs.StoreOf[ecs.Transform3](w).Get(e); at != nil {
		state.place = *at
	}
	if at := ecs.StoreOf[ecs.Transform](w).Get(e); at != nil {
		state.place = ecs.Transform3{Pos: ecs.Vec3{X: at.Pos.X, Y: at.Pos.Y}, Rot: ecs.AxisAngle(ecs.Vec3{Z: 1}, at.Angle)}
	}
	return state
}

func (p *pageant) noteTruth() {
	states := map[ecs.Entity]trueState{}
	for e := range p.w.Entities() {
		if v := ecs.StoreOf[pvs.Visibility](p.w).Get(e); v == nil || !v.ServerOnly {
			states[e] = stateOf(p.w, e, func(e ecs.Entity) ecs.Entity { return e })
		}
	}
	p.truth[p.w.Tick()] = states
}

// checkTruth requires each entity, at each tick of a file, to be as the server had it at that entity's version.
func (p *pageant) checkTruth(file []byte) {
	player := openV2(p.t, file)
	for player.Tick() < player.Info().Last {
		require.NoError(p.t, player.Step())
		replica := player.Replica()
		for e := range player.World().Entities() {
			where := fmt.Sprint(replica.Remote(e), " at tick ", player.Tick())
			want, ok := p.truth[replica.Version(e)][replica.Remote(e)]
			require.True(p.t, ok, where)
			got := stateOf(player.World(), e, replica.Remote)
			require.Equal(p.t, []any{want.parent, want.fields}, []any{got.parent, got.fields}, where)
			require.Less(p.t, want.place.Pos.Sub(got.place.Pos).Len(), positionStep, where)
			a, b := want.place.Rot, got.place.Rot
			require.InDelta(p.t, 1, math.Abs(a.X*b.X+a.Y*b.Y+a.Z*b.Z+a.W*b.W), 1e-5, where)
		}
	}
}

// playPageant returns the pageant with its two recordings.
func playPageant(t *testing.T) (p *pageant, server, client []byte) {
	cfg := tickwire.ServerConfig{Game: "Pageant", Map: "stage", TickRate: 10, AllowOtherBuilds: true}
	sim, err := simtest.New(simtest.Config{Seed: 1, Server: cfg, NoAudit: true}, v1.Register, v2.Register)
	require.NoError(t, err)
	w := sim.Server().World()
	p = &pageant{
		Sim: sim, t: t, w: w, signs: ecs.StoreOf[v2.Sign](w),
		cues: map[int][]func(){}, truth: map[ecs.Tick]map[ecs.Entity]trueState{},
	}
	pvs.IndexOf(w).BeforeSend(p.noteTruth)
	otherBuild, err := replication.NewSchema(v2.Register)
	require.NoError(t, err)
	p.client, err = sim.Join(tickwire.ClientConfig{Link: pageantLink, Schema: otherBuild})
	require.NoError(t, err)
	require.NoError(t, sim.Await(func() bool { return p.client.Session() != nil }))

	player := p.spawn2(0, 0)
	p.client.Session().Attach(player)
	p.addMovers()
	p.addChanges(p.addTheRest())
	p.addLooseEnds(firstCheckpoint)
	p.addScenery(player)
	endServer, endClient := record(t, sim.Server().Record), record(t, p.client.Record)
	for p.tick = range pageantTicks {
		for _, cue := range p.cues[p.tick] {
			cue()
		}
		require.NoError(t, sim.Step())
	}
	return p, endServer(), endClient()
}

// writeSamplesV2 writes nothing unless the recordings are true to the server, and hold every kind of record.
func writeSamplesV2(t *testing.T) {
	p, server, client := playPageant(t)
	require.Empty(t, missingKinds(t, server, client))
	p.checkTruth(server)
	p.checkTruth(client)
	for path, file := range map[string][]byte{serverSampleV2: server, clientSampleV2: client} {
		text, _ := transcript(t, file)
		require.NoError(t, frozen.Write(path, file))
		require.NoError(t, frozen.Write(path+".txt", []byte(text)))
	}
}
