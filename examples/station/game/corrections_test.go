package game_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/tickwire/tickwire"
	"github.com/tickwire/tickwire/ecs"
	"github.com/tickwire/tickwire/examples/station/game"
	"github.com/tickwire/tickwire/kit/simtest"
	"github.com/tickwire/tickwire/netchan/link"
	"github.com/tickwire/tickwire/replication/predict"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestEveryCorrectionHasACause")
	seeds     = flag.Uint64("seeds", 1, "how many runs it makes")
)

// A cause is something that a client could not have foreseen. A correction is put down to the first that has lately happened.
type cause int

const (
	squeezedCrate cause = iota
	sharedCrate
	lateInput
	changedDoor
	takenItem
	incompleteView
	noCause
)

func (c cause) String() string {
	return [...]string{
		"a crate between two players", "another player at a crate", "a late input or command", "a door that changed",
		"an item that another took", "a view that was still arriving", "no cause",
	}[c]
}

// causeTicks is how long after a cause a correction may be put down to it: a round trip, and the repair of a loss.
const causeTicks = 15

// doorTicks is the same for a door. A door changes only once, so if its repair is lost too, the client waits for another.
const doorTicks = 22

const (
	// A player and a crate touch at 0.625, and a step is 0.15.
	touching, nearby = 0.8, 2.5
	// doorRange is how far off a player may be and still walk into a door within doorTicks. They touch at 0.8125.
	doorRange = 0.8125 + 0.15*doorTicks
)

// A suspect is one bot, with the ticks on which the server saw each cause near it.
type suspect struct {
	*simtest.Client
	inputs    map[ecs.Tick]game.Input
	commands  map[ecs.Tick]int
	causes    [noCause][]ecs.Tick
	corrected []ecs.Tick
}

func joinSuspect(t *testing.T, sim *simtest.Sim, random *rand.Rand) *suspect {
	client, err := sim.Join(tickwire.ClientConfig{Link: link.Conditions{Lag: 150 * time.Millisecond, Loss: 5}})
	require.NoError(t, err)
	s := &suspect{Client: client, inputs: map[ecs.Tick]game.Input{}, commands: map[ecs.Tick]int{}}
	require.NoError(t, game.WanderInSim(client.Client, random))
	require.NoError(t, client.World().AddSystem(ecs.System{Name: "note", Run: func(w *ecs.World) {
		for _, in := range predict.Inputs[game.Input](w) {
			s.inputs[predict.Tick(w)] = *in
		}
		if !predict.Replaying(w) {
			s.commands[predict.Tick(w)] = countCommands(w)[client.Entity()]
		}
		if seesPlayerAtCrate(w, client.Entity()) {
			s.note(sharedCrate, predict.Tick(w))
		}
		if !client.Replica().Complete() {
			s.note(incompleteView, predict.Tick(w))
		}
	}}))
	var counted uint64
	predict.OnMisprediction(client.World(), func(m predict.Misprediction) {
		if count := predict.StatsOf(client.World()).MispredictedTicks; count > counted {
			counted, s.corrected = count, append(s.corrected, m.Tick)
		}
	})
	return s
}

// countCommands returns how many commands each player runs on this tick.
func countCommands(w *ecs.World) map[ecs.Entity]int {
	counts := map[ecs.Entity]int{}
	for player := range predict.Commands[game.Drop](w) {
		counts[player]++
	}
	for player := range predict.Commands[game.Use](w) {
		counts[player]++
	}
	return counts
}

// seesPlayerAtCrate reports whether a client has another player at a crate that its own player touches.
// It has them where they were a round trip ago, so they can stop a crate that they never meet on the server.
func seesPlayerAtCrate(w *ecs.World, me ecs.Entity) bool {
	for crate := range ecs.StoreOf[game.Crate](w).All() {
		if me.IsZero() || !within(w, me, crate, touching) {
			continue
		}
		for other := range ecs.StoreOf[game.Player](w).All() {
			if other != me && within(w, other, crate, touching) {
				return true
			}
		}
	}
	return false
}

func (s *suspect) note(c cause, tick ecs.Tick) { s.causes[c] = append(s.causes[c], tick) }

func (s *suspect) causeAt(tick ecs.Tick) cause {
	for c, ticks := range s.causes {
		window := ecs.Tick(causeTicks)
		if cause(c) == changedDoor {
			window = doorTicks
		}
		if slices.ContainsFunc(ticks, func(at ecs.Tick) bool { return at <= tick && tick <= at+window }) {
			return cause(c)
		}
	}
	return noCause
}

// A witness is a system of the server's that notes the causes.
type witness struct {
	suspects []*suspect
	open     map[ecs.Entity]bool
}

// within reports whether two entities are at most so far apart along each axis.
func within(w *ecs.World, a, b ecs.Entity, distance float64) bool {
	gap := w.WorldTransform(a).Pos.Sub(w.WorldTransform(b).Pos)
	return max(math.Abs(gap.X), math.Abs(gap.Y)) <= distance
}

func (wit *witness) run(w *ecs.World) {
	players := map[ecs.Entity]*suspect{}
	for _, s := range wit.suspects {
		if session := s.Session(); session != nil {
			players[session.Entity()] = s
		}
	}
	noteNear := func(c cause, e, culprit ecs.Entity, distance float64) {
		for player, s := range players {
			if player != culprit && within(w, player, e, distance) {
				s.note(c, w.Tick())
			}
		}
	}
	for player, in := range predict.Inputs[game.Input](w) {
		if predicted, ok := players[player].inputs[w.Tick()]; ok && predicted != *in {
			players[player].note(lateInput, w.Tick())
		}
	}
	commands := countCommands(w)
	for player, s := range players {
		if commands[player] != s.commands[w.Tick()] {
			s.note(lateInput, w.Tick())
		}
	}
	for crate := range ecs.StoreOf[game.Crate](w).All() {
		var sides []ecs.Vec2
		for player := range players {
			if gap := position(w, player).Sub(position(w, crate)); max(math.Abs(gap.X), math.Abs(gap.Y)) <= touching {
				noteNear(sharedCrate, crate, player, nearby)
				sides = append(sides, sideOf(gap))
			}
		}
		if slices.ContainsFunc(sides, func(side ecs.Vec2) bool { return slices.Contains(sides, side.Scale(-1)) }) {
			noteNear(squeezedCrate, crate, ecs.Entity{}, touching)
		}
	}
	for e, door := range ecs.StoreOf[game.Door](w).Changed() {
		if door.Open != wit.open[e] {
			noteNear(changedDoor, e, ecs.Entity{}, doorRange)
		}
		wit.open[e] = door.Open
	}
	for e := range ecs.StoreOf[ecs.Transform](w).Changed() {
		if holder := w.Parent(e); ecs.StoreOf[game.Item](w).Has(e) && players[holder] != nil {
			noteNear(takenItem, e, holder, 2*game.Reach)
		}
	}
}

// sideOf returns the direction along an axis that is nearest to an offset.
func sideOf(offset ecs.Vec2) ecs.Vec2 {
	if math.Abs(offset.X) > math.Abs(offset.Y) {
		return ecs.Vec2{X: math.Copysign(1, offset.X)}
	}
	return ecs.Vec2{Y: math.Copysign(1, offset.Y)}
}

// This is `station -bots 50 -lag 150ms -loss 5` in simulated time. With -v it gives the count of corrections by their cause.
func TestEveryCorrectionHasACause(t *testing.T) {
	var counts [noCause + 1]int
	var predicted, corrected uint64
	var byRun []int
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		sim, err := simtest.New(simtest.Config{Seed: seed, NoAudit: true, Server: tickwire.ServerConfig{ViewRange: game.ViewRange}}, game.Register)
		require.NoError(t, err)
		station, err := game.New(sim.Server().World(), seed)
		require.NoError(t, err)
		require.NoError(t, station.LoadMap(game.GenerateMapWithHangar(seed)))
		station.Host(sim.Server())
		station.WelcomeGuests(sim.Server())
		wit := &witness{open: map[ecs.Entity]bool{}}
		require.NoError(t, sim.Server().World().AddSystem(ecs.System{Name: "witness", Side: ecs.ServerSide, Run: wit.run}))
		for bot := range uint64(50) {
			wit.suspects = append(wit.suspects, joinSuspect(t, sim, rand.New(rand.NewPCG(seed, bot))))
		}
		require.NoError(t, sim.Run(17*time.Second))

		before := corrected
		for bot, s := range wit.suspects {
			stats := predict.StatsOf(s.World())
			predicted, corrected = predicted+stats.PredictedTicks, corrected+stats.MispredictedTicks
			for _, tick := range s.corrected {
				counts[s.causeAt(tick)]++
				assert.NotEqual(t, noCause, s.causeAt(tick), "seed %d: bot %d is corrected on tick %d", seed, bot, tick)
			}
		}
		byRun = append(byRun, int(corrected-before))
	}
	t.Logf("%d of %d ticks are corrected, or %.3f%%; by run: %v", corrected, predicted, 100*float64(corrected)/float64(predicted), byRun)
	for c, count := range counts {
		t.Logf("%6d for %v", count, cause(c))
	}
}
